// The curves of a study as one SVG document: speed-up and efficiency, sweep under sweep.
#pragma once

#include "tracker/analysis/scaling/scaling_study.h"

char *scaling_to_svg(const ScalingStudy *study);
