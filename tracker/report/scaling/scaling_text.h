// The results of `paceline scaling`, for people.
#pragma once

#include "tracker/analysis/scaling/scaling_study.h"
#include "tracker/report/text/terminal.h"

// For each curve a table, a plot and the findings.
void scaling_render(const ScalingStudy *study, const Terminal *terminal, GString *out);

// "strong scaling of elapsed from 1 thread, on MACHINE".
char *scaling_describe_kind(const ScalingCurve *curve);
// Sentences on the best count, on where efficiency falls under half, and on the Amdahl fit.
GPtrArray *scaling_findings(const ScalingCurve *curve);
