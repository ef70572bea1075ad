// A scaling curve, drawn in text.
#pragma once

#include "tracker/analysis/scaling/scaling_curve.h"
#include "tracker/report/text/terminal.h"

// Speed-up, or for weak scaling efficiency, beside the ideal. The curve must have a reference.
void scaling_plot(const ScalingCurve *curve, const Terminal *terminal, GString *out);
