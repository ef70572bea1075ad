// What one of a bisection's comparisons showed about one series.
#pragma once

#include "tracker/analysis/bisect/probe.h"
#include "tracker/measure/pairs/sampler.h"

// Text is never NULL.
typedef struct {
    char *name;   // of the series
    guint item;   // its case, as a position in the plan
    char *metric; // within that case
    char *unit;
    Better better;
    double threshold;
    Status statuses[SIDE_COUNT];
    bool ran[SIDE_COUNT];       // false for a base that was not tried
    char *failures[SIDE_COUNT]; // why a side has no value
    // If one side timed out, it is between the other's elapsed time and the limit, with no
    // interval.
    Comparison comparison;
    GPtrArray *notes;  // sentences on the comparison
    GPtrArray *others; // sentences on the series that it was chosen among
} Trial;

Trial *trial_new(const char *name, guint item, const char *metric, const char *unit);
void trial_free(Trial *trial);

// It borrows the trial as its `source`.
Probe trial_probe(const Trial *trial);
bool trial_timed_out(const Trial *trial);
// A time-out is a regression, and the end of one an improvement. `failed` if it has no comparison.
Verdict trial_verdict(const Trial *trial);
// Which way it points, whatever its size.
bool trial_is_worse(const Trial *trial);

// A floating value, and back again: NULL if it is of another type.
GVariant *trial_to_variant(const Trial *trial);
Trial *trial_from_variant(GVariant *value);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trial, trial_free)
