// The level of a measurement and the ratio of two, with intervals that leave out what code layouts
// add.
#pragma once

#include "store/records.h"
#include "tracker/stats/scaling.h"

Estimate measured_level(const Measurement *measurement);

// `rounds`: their i-th samples were taken together.
Estimate measured_ratio(const Measurement *above, const Measurement *below, bool rounds);
