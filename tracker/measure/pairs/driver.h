// The one driver for pairs, behind `compare`, `ci`, `bisect`, `explain` and `doctor`.
//
// What it runs next is a function of what it has seen. It does no input or output, and has no
// clock but the time that its sampler reports.
#pragma once

#include "tracker/measure/pairs/sampler.h"
#include "tracker/stats/sequential_test.h"

// What is to be found out about one series.
typedef struct {
    bool is_wanted; // measuring goes on for its sake
    bool is_muted;  // but then only while its estimate is over the threshold
    bool is_case;   // of a harness, which can be run without the others
    bool higher_is_better;
    double threshold; // the size of change that matters
    double alpha;     // its chance of a false alarm
    ClearTest is_clear;
    const void *context;
} SeriesGoal;

typedef struct PairDriver PairDriver;

// It has one of the two functions.
typedef struct {
    // Asked once for each series, after the first pair. Measuring ends when all that are wanted are
    // settled, or the budget is spent.
    SeriesGoal (*goal_of)(void *data, guint series);
    // Or it goes on, by `method`, for as long as this says.
    bool (*wants_pair)(void *data, const PairDriver *driver);
    OverlapMethod method;
    void *data;
    double budget_s; // 0: the default
} StoppingRule;

typedef struct {
    SeriesGoal goal;
    SequentialTest *test;
    GArray *solo;          // SeriesPairs
    GArray *overlapped;    // likewise
    GArray *as_built;      // the logarithm of each such pair's ratio
    bool is_void;          // one side lacks it, or has failed in it since
    const char *objection; // why it is not overlapped just now
    bool is_ruled_out;     // nor ever will be
} SeriesState;

struct PairDriver {
    Sampler *sampler;
    StoppingRule rule;
    GRand *random;
    bool is_open; // it has had its warm-ups and its first pair
    bool has_goals;
    PairOutcome state;               // PAIR_DONE while both sides work
    GArray *series;                  // of SeriesState, once it has goals
    GArray *first;                   // the SeriesPairs of the first pair, until then
    GArray *solo_usages[SIDE_COUNT]; // of whole pairs
    guint counts[PAIR_KIND_COUNT];
    guint as_built_count;
    guint starved_count;
    bool base_went_first[PAIR_KIND_COUNT];
    OverlapMethod method; // of the overlapped pairs so far
    double idle_s;        // as overlap_policy_idle_s gives it
    int overlapped_in_a_row;
    double spent_s;
    double solo_pair_s; // how long the latest whole one took
    double pair_s;      // and the latest of any kind
};

// Borrows the sampler. `seed` decides which side goes first.
PairDriver *pair_driver_new(Sampler *sampler, const StoppingRule *rule, guint32 seed);
void pair_driver_free(PairDriver *driver);

// The warm-ups and the first pair, which shows what series there are.
bool pair_driver_open(PairDriver *driver, GError **error);
// After that, and before anything below. Only the first call counts.
void pair_driver_set_goals(PairDriver *driver);
// One more pair.
bool pair_driver_step(PairDriver *driver, GError **error);
// All of these, to the end.
bool pair_driver_run(PairDriver *driver, GError **error);

// How many layouts its pairs go through: 1 for the binaries as built.
guint pair_driver_layouts(const PairDriver *driver);
SeriesState *pair_driver_series(const PairDriver *driver, guint series);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PairDriver, pair_driver_free)
