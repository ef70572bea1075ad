// Turns the results of a series into its points. Private to history.c.
#pragma once

#include "tracker/history/history.h"

// Sorts and folds `series->results`, whose texts are interned, and fills `series->points`.
void history_points_build(HistorySeries *series);
