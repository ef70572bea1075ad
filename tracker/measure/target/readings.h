// The numbers that one run of a program gives.
#pragma once

#include "store/records.h"
#include "tracker/measure/target/output.h"
#include "variants/plan/plan.h"

#define METRIC_ELAPSED "elapsed"
#define METRIC_CPU "cpu"
#define METRIC_MAX_RSS "max_rss"

// Those that every run gives, NULL-terminated.
extern const char *const readings_usage_metrics[];

// A pattern with a `name` group may give this many series at most, and a `format` this many cases.
#define READINGS_LIMIT 10000

typedef struct {
    char *metric;
    const char *unit; // static, or the config's
    Better better;
    bool gates;
    double value;
    Status status; // not ok for a case of a `format` that failed, which has no value
    char *cause;   // of that; may be NULL
} Reading;

void reading_clear(gpointer reading);

// An array of Reading: elapsed, cpu, user, system, max_rss and the counters, then the program's own
// metrics. If one of those is not in the output: NULL with the cause, or if `lenient` it is left
// out.
GArray *readings_take(const Case *item, const Output *output, bool lenient, GError **error);
