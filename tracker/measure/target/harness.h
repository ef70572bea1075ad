// The harnesses that can run some of their cases without the others.
#pragma once

#include "tracker/measure/target/readings.h"

// Whether the metric is of such a case.
bool harness_has_case(const Case *item, const char *metric);

// The command that runs only the cases which give `metrics`, and if `is_brief` each only for a
// moment. It may change `*envp` too. Where it cannot be done, more is run.
char *harness_narrow(const Case *item, const GPtrArray *metrics, bool is_brief, GStrv *envp);

// What the reading would be if its case had been timed by the CPU time that the harness reports,
// or NAN. `readings` are those of the same run, by metric.
double harness_cpu_value(const Case *item, const Reading *reading, GHashTable *readings);
