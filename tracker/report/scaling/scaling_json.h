// The results of `paceline scaling`, for programs. docs/scaling.md lists the fields.
#pragma once

#include "tracker/analysis/scaling/scaling_study.h"
#include "tracker/report/text/json.h"

json_object *scaling_to_json(const ScalingStudy *study);
