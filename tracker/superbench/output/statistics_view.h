// A fleet's statistics and baselines, for the terminal and for --json.
#pragma once

#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"
#include "tracker/superbench/analysis/baselines.h"
#include "tracker/superbench/analysis/statistics.h"

// The terminal gets the first rows; JSON gets all, as `statistics`, and not rounded.
void statistics_view_render(const FleetStatistics *statistics, int decimals,
                            const Terminal *terminal, GString *out);
void statistics_view_put_json(const FleetStatistics *statistics, json_object *object);

// The terminal gets those that lost outliers; JSON gets all, as `baselines`.
void baselines_view_render(const FleetBaselines *baselines, const Terminal *terminal, GString *out);
void baselines_view_put_json(const FleetBaselines *baselines, json_object *object);
