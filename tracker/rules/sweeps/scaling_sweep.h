// Finds the sweeps among measurements: cases that differ only in their threads and ranks.
#pragma once

#include "tracker/rules/verdict/evidence.h"
#include "variants/config/config.h"

// CPU time over elapsed time that one CPU can account for, given how coarsely it is counted.
#define ONE_CPU_AT_MOST 1.05

// The Evidence is borrowed.
typedef struct {
    int threads; // 0 if the case has none, as with `ranks`
    int ranks;
    double count;            // whichever of the two the sweep varies, or their product
    const Evidence *value;   // of the sweep's metric; for a run that failed, its failure
    const Evidence *elapsed; // NULL if it has none, as with `cpu`
    const Evidence *cpu;
} SweepPoint;

typedef struct {
    char *key; // equal for the same sweep at two commits
    ScalingSpec spec;
    bool varies_threads;
    bool varies_ranks;
    GArray *points; // two or more SweepPoints, by count and then by ranks
} ScalingSweep;

// What flags say in place of the config's `scaling`.
typedef struct {
    const bool *weak;       // or NULL
    int reference;          // or 0
    const char *metric;     // or NULL
    const GPtrArray *cases; // only the points of these Cases; NULL for all
} ScalingChoice;

// An array that frees its ScalingSweeps, in the order of `evidence`. `choice` may be NULL.
// `spec.metric` is always set: if none is named and there is no elapsed time, the first that gates.
GPtrArray *scaling_sweeps_find(const GPtrArray *evidence, const Config *config,
                               const ScalingChoice *choice);

const SweepPoint *sweep_point(const ScalingSweep *sweep, guint position);
// The first point with the count that the spec names, else the lowest.
const SweepPoint *sweep_reference(const ScalingSweep *sweep);
// Whether the i-th samples of the two were taken in one round.
bool sweep_points_interleaved(const SweepPoint *left, const SweepPoint *right);
// What the gain over the reference (a ratio of times, or of rates) is multiplied by to give the
// speed-up: more than 1 where the work grew.
double sweep_work_factor(const ScalingSweep *sweep, const SweepPoint *point,
                         const SweepPoint *reference);

// Identifies a case but for its threads and ranks.
char *scaling_case_key(const char *benchmark, const char *variant, char *const *params);
// Identifies a point of the case with that key.
char *scaling_point_key(const char *case_key, int threads, int ranks);
// The metric that a spec names, else elapsed.
const char *scaling_metric(const ScalingSpec *spec);
