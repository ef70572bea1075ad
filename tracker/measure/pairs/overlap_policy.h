// Whether two programs may be timed at once, and how, going by what their solo runs showed.
#pragma once

#include "runners/launcher.h"

typedef enum {
    OVERLAP_NONE,
    OVERLAP_ONE_CORE, // both on one CPU
    OVERLAP_SLICES,   // in turns on all their CPUs
} OverlapMethod;

// What one solo run did.
typedef struct {
    double elapsed_s;
    double cpu_s;
    double queued_s;
    double voluntary_switches;
    double max_rss_bytes;
} Usage;

Usage usage_of(const LaunchResult *result);

typedef struct {
    const GArray *usages[2]; // of Usage, for the base and the head
    int threads;             // as configured, or 0
    double threshold;
    double available_bytes;
} OverlapFacts;

// With OVERLAP_NONE, `*objection` is a static phrase that says why.
OverlapMethod overlap_policy_choose(const OverlapFacts *facts, const char **objection);

// The CPU time that the base leaves unused while it waits. Added to both sides' CPU times, it
// makes their ratio that of elapsed times.
double overlap_policy_idle_s(const OverlapFacts *facts);

// Why the runs are too short or too large to be overlapped, whatever they do; or NULL.
const char *overlap_policy_object_to_size(const OverlapFacts *facts);

// By what share the run queue may have lengthened any part of a run. 0 if the program itself waits,
// since that could not be told from it.
double overlap_policy_queueing(const OverlapFacts *facts);
