// Which of a plan's cases `paceline scaling` has to time.
#pragma once

#include "tracker/analysis/scaling/scaling_study.h"
#include "variants/plan/plan.h"

// The Cases, borrowed and in the plan's order, of each sweep that `stored` lacks on every machine.
// With `every_point`, a sweep also counts as lacking if one of its points is. `stored` may be NULL.
GPtrArray *scaling_cases_to_time(const Plan *plan, const ScalingStudy *stored, bool every_point);
