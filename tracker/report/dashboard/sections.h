// The parts of the page's data, one file each. For dashboard.c and for each other.
#pragma once

#include "tracker/analysis/status/series_status.h"
#include "tracker/report/text/json.h"

// `kinds`, `machines`, `texts`, `series`, `changes` and `fineness`. `open` is set for each series
// that has an open step.
void section_put_series(json_object *data, const StatusTable *status_table, bool *open);

// `verdicts` and `verdicts_left_out`. `open` is set for each series that regressed or failed, and
// the number of other broken rules is returned.
guint section_put_verdicts(json_object *data, const StatusTable *status_table, bool *open);

// `snapshots`: the variants and the sweeps, at as many commits as there is room for.
bool section_put_snapshots(json_object *data, const StatusTable *status_table,
                           const GPtrArray *detailed, GError **error);
// Appends to `groups` each set of variants that can be compared.
void section_add_variants(json_object *groups, const GPtrArray *evidence,
                          const StatusTable *status_table);

// `hardware`: the latest figures of every node, card and channel.
bool section_put_hardware(json_object *data, const StatusTable *status_table, GError **error);

// `base`, `head`, `change`, `low` and `high`, to the digits that the page shows.
void section_put_change(json_object *object, Change change);
