// A run of the GPU probe for people and for programs.
#pragma once

#include "tracker/report/text/json.h"
#include "tracker/report/text/terminal.h"
#include "tracker/rules/verdict/summary.h"

// The cards, a table with a column for each, and those verdicts that are not `unchanged`.
void gpu_report_render(const Run *run, const Summary *summary, const Terminal *terminal,
                       GString *out);

// One sentence on a card's speed and health.
char *gpu_report_describe_card(const Run *run, int card);

// Adds `machine`, `host`, `driver`, `run`, `cards` and `results`.
void gpu_report_add_json(const Run *run, json_object *object);

// One line of SuperBench raw data, with numbers only; a figure that failed is null.
char *gpu_report_raw_line(const Run *run);
