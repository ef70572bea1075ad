// The series `speedup` and `efficiency`, which every point of a sweep has but its reference.
//
// Their units say what they were counted from, so another reference starts a new history.
#pragma once

#include "tracker/rules/verdict/evidence.h"
#include "variants/config/config.h"

#define METRIC_SPEEDUP "speedup"
#define METRIC_EFFICIENCY "efficiency"

// Adds them to the sweeps among the Runs of one commit, before those are stored. A name that a
// program gives one of its own metrics is left to it.
void scaling_derive(GPtrArray *runs, const Config *config);

// For runs that were timed in pairs, once each Evidence has its comparison: derives the series in
// the head's Runs and in the base's, which may be NULL, and appends Evidence for the head's.
void scaling_extend_evidence(GPtrArray *evidence, GPtrArray *head_runs, GPtrArray *base_runs,
                             const Config *config);

// Whether scaling_derive made it.
bool scaling_is_derived(const Measurement *measurement);
