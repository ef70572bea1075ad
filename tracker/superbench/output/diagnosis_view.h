// Which nodes failed and why, for the terminal and for --json.
#pragma once

#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"
#include "tracker/superbench/analysis/diagnosis.h"

// Of a large fleet it shows the first defective nodes, and of each node the first findings.
void diagnosis_view_render(const Diagnosis *diagnosis, const Terminal *terminal, GString *out);
// Adds `node_count`, `defective_count` and `nodes`, which leaves nothing out.
void diagnosis_view_put_json(const Diagnosis *diagnosis, json_object *object);
