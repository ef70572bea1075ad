// The groups of a Changes, for the terminal and as JSON.
#pragma once

#include "tracker/analysis/changes/changes.h"
#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"

// A table for each machine, or for the file with this name, and a line that sums them up.
// `series_count` is how many series were looked at.
void changes_render(const Changes *changes, const char *file_name, guint series_count,
                    const Terminal *terminal, GString *out);

json_object *change_to_json(const SeriesChange *change);
