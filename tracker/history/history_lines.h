// Tells which results of a series did the same work. For history_points.c.
#pragma once

#include "tracker/history/history.h"

// Sets `line` in each of the results, which are in the order of history, and `line_count`.
void history_lines_assign(HistorySeries *series);
