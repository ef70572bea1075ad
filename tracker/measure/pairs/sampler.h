// Where the driver gets its pairs: real programs, a profiler, or a simulation.
#pragma once

#include "tracker/measure/pairs/overlap_policy.h"
#include "tracker/stats/known_noise.h"

enum {
    BASE,
    HEAD,
    SIDE_COUNT
};

// The first series of every sampler that has any.
#define ELAPSED_SERIES 0

typedef struct {
    OverlapMethod method;
    int layout; // 0: as built
    bool base_first;

    // For each series, whether it is needed, if all of those are cases of a harness; else NULL.
    const bool *wanted;
    guint wanted_count;
} PairOrder;

// One series in one pair. A number that the pair did not give is NAN.
typedef struct {
    double values[SIDE_COUNT];
    double cpu[SIDE_COUNT]; // the same as CPU time tells it, which overlap does not disturb
} SeriesPair;

typedef enum {
    PAIR_DONE,
    PAIR_HEAD_ALONE, // there is no base, or no longer
    PAIR_HEAD_FAILED,
    PAIR_LAYOUT_LOST, // it does not work, and all samples so far are dropped with it
    PAIR_TROUBLE,     // it went wrong only for being overlapped
} PairOutcome;

typedef struct {
    PairOutcome outcome;
    const char *trouble; // a static phrase
    Usage usages[SIDE_COUNT];
    GArray *series; // of SeriesPair; it comes empty
    double spent_s;
    bool is_whole;   // no case of a harness was left out or cut short
    bool is_starved; // threads did not get the CPUs that they asked for
} PairResult;

typedef struct Sampler Sampler;
struct Sampler {
    // Runs the warm-ups, and sets the facts below. Both are false only with an error that is no
    // fault of either side. `open` may be NULL.
    bool (*open)(Sampler *sampler, PairResult *result, GError **error);
    bool (*run)(Sampler *sampler, const PairOrder *order, PairResult *result, GError **error);
    KnownNoise (*known_noise)(Sampler *sampler, guint series); // may be NULL

    unsigned layouts;      // bit N is set if both sides have layout N
    const char *objection; // why the sides can never be overlapped, as a static phrase; or NULL
    int threads;           // as configured, or 0
    double available_bytes;
    int lone_runs;         // how many a head without a base should have
    bool has_lost_threads; // the head was seen to start fewer than the base
    bool is_identical;     // the sides run the same bytes on the same input, so no pair is needed
    bool base_must_lead;   // in the first pair, since its time sets the head's limit
};
