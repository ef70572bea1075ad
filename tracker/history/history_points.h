// Turns the results of a series into its points. For loader.c.
#pragma once

#include "tracker/history/history.h"

// Sorts and folds `series->results`, and fills `series->points`. `profile` is the one in force, and
// is interned like the results' texts.
void history_points_build(HistorySeries *series, const char *profile);
