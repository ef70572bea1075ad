// The last points of a series, drawn in text.
#pragma once

#include "tracker/history/history.h"
#include "tracker/report/text/terminal.h"

// The short id of the run's commit, or its label.
char *history_commit_name(const HistoryRun *run);

// One character a point, and a divider where the workload changes. A commit with the latest
// workload shows only that.
char *history_sparkline(const HistorySeries *series, guint most_points);
// One character a value, on the given scale; a blank for NAN.
char *history_bars(const double *values, guint count, double middle, double half_span);

// Several lines with axes and a legend, as wide as the terminal allows.
void history_plot(const HistorySeries *series, const Terminal *terminal, GString *out);
