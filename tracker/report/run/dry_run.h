// What `paceline run --dry-run` shows: the plan, with nothing built, run or stored.
#pragma once

#include "tracker/measure/session/source.h"
#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"

void dry_run_render(const Session *session, const GPtrArray *sources, const Terminal *terminal,
                    GString *out);
json_object *dry_run_to_json(const Session *session, const GPtrArray *sources);
