// One series of a comparison, from its first pair to its result. docs/verdicts.md has the reasons.
#pragma once

#include "tracker/stats/known_noise.h"
#include "tracker/stats/looks.h"

#include <glib.h>

// A change is large from here on.
#define LARGE_CHANGE 0.15

typedef enum {
    PAIR_SOLO,       // one run after the other
    PAIR_OVERLAPPED, // both at once
    PAIR_KIND_COUNT,
} PairKind;

// Whether an interval is good enough to stop at.
typedef bool (*ClearTest)(const Change *change, const void *context);

typedef struct {
    double alpha;     // this series' chance of a false alarm
    bool may_overlap; // then the two kinds of pair share it
    bool higher_is_better;
    size_t layouts; // which the pairs of each kind go through in turn
    ClearTest is_clear;
    const void *context;
} TestPlan;

typedef struct {
    GArray *base;
    GArray *head;
    Looks looks;
    int mean_looks;
} PairStream;

typedef struct {
    TestPlan plan;
    PairStream streams[PAIR_KIND_COUNT];
    double quick_alpha;       // 0 once it is spent
    bool overlap_is_sound;    // the caller says whether overlapped pairs may decide just now
    bool overlap_is_doubtful; // or whether they may only bear out a small change
    bool settled;
    bool looks_unchanged; // and would be settled, were the pairs enough to have met a rare slow run
    bool leans;           // the outliers lie on one side, and keep it from being settled
    bool disagreed;       // the overlapped pairs contradicted the solo ones, and were dropped
    bool lopsided; // one side had the outliers, and the interval reaches to the change of the mean
    bool by_mean;  // the result is the change of the mean
    bool by_known_noise;
    Change result;   // of the latest look; once settled, it and the next two stay as they are
    PairKind method; // which pairs gave it
    size_t pairs;
} SequentialTest;

SequentialTest *sequential_test_new(const TestPlan *plan);
void sequential_test_free(SequentialTest *test);

void sequential_test_add(SequentialTest *test, PairKind kind, double base, double head);
// Settles one that looks unchanged, if it has enough pairs by now and still looks so.
void sequential_test_confirm(SequentialTest *test);
// One look by what is known of the noise, in place of the quick one. It needs two solo pairs.
void sequential_test_use_known_noise(SequentialTest *test, const KnownNoise *known);
// From now on only solo pairs count.
void sequential_test_drop_overlapped(SequentialTest *test);
// Whether the solo pairs are too few for any interval without known noise.
bool sequential_test_lacks_pairs(const SequentialTest *test);
// Settles it with what there is, which must be at least one solo pair. `known` may be NULL.
void sequential_test_finish(SequentialTest *test, const KnownNoise *known);
// Whether the head is worse by much in every solo pair, or else on average and lopsidedly so.
bool sequential_test_looks_far_worse(const SequentialTest *test, double threshold);

// How many overlapped pairs should follow the latest solo one, so that most of the time goes to
// the kind that promises the narrower interval. For values above zero.
int sequential_test_overlapped_to_follow(const SequentialTest *test, double pairs_left);

// Whether the solo pairs so far hint at a large change that noise could keep them from proving.
// The first few overlapped pairs then settle it sooner.
bool sequential_test_wants_quick_look(const SequentialTest *test);

// The usual ClearTest: inside the threshold on both sides, or beyond it with room to spare.
bool sequential_test_is_clear(const Change *change, double threshold);
// About how many times the pairs so far a verdict would take.
double sequential_test_effort_needed(const SequentialTest *test, double threshold);

// Whether the base goes first in the pair of this number, from 0. `coin` is a fair random choice,
// and `previous` the answer for the pair before.
bool sequential_test_base_goes_first(size_t pair, bool previous, bool coin);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SequentialTest, sequential_test_free)
