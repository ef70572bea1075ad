// A History for the terminal and as JSON.
#pragma once

#include "tracker/history/history.h"
#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"

// With ":*" if it is folded.
char *history_series_name(const HistorySeries *series);
// Its short id and subject, cut to fit a column.
char *history_describe_commit(const Commit *commit);
// "2026-03-04", or "" for 0.
char *history_describe_date(int64_t date_s);

// Whether it is one series, on however many machines.
bool history_has_one_name(const History *history);

// A line for each series: a small plot, its latest value and that value's change.
void history_render_overview(const History *history, const Terminal *terminal, GString *out);

// A large plot, and a table of the runs behind the last `most_points` points.
void history_render_series(const HistorySeries *series, guint most_points, const Terminal *terminal,
                           GString *out);

json_object *history_series_to_json(const HistorySeries *series);
