// One series of a comparison, from its first pair to its result. docs/verdicts.md has the reasons.
#pragma once

#include "tracker/stats/looks.h"

#include <glib.h>

typedef enum {
    PAIR_SOLO,       // one run after the other
    PAIR_OVERLAPPED, // both at once
    PAIR_KIND_COUNT,
} PairKind;

// Whether an interval is good enough to stop at.
typedef bool (*ClearTest)(const Change *change, const void *context);

typedef struct {
    GArray *base;
    GArray *head;
    Looks looks;
} PairStream;

typedef struct {
    PairStream streams[PAIR_KIND_COUNT];
    double quick_alpha;
    ClearTest is_clear;
    const void *context;
    bool settled;
    bool disagreed; // the overlapped pairs contradicted the solo ones, and were dropped
    bool lopsided;  // one side had the outliers, and the interval reaches to the change of the mean
    Change result;  // of the latest look; once settled, it and the next two stay as they are
    PairKind method; // which pairs gave it
    size_t pairs;
} SequentialTest;

// `alpha` is this series' chance of a false alarm. If it `may_overlap`, the kinds share it.
SequentialTest *sequential_test_new(double alpha, bool may_overlap, ClearTest is_clear,
                                    const void *context);
void sequential_test_free(SequentialTest *sequential_test);

void sequential_test_add(SequentialTest *sequential_test, PairKind kind, double base, double head);
// From now on only solo pairs count.
void sequential_test_drop_overlapped(SequentialTest *sequential_test);
// Settles it with what there is, which must be at least one solo pair.
void sequential_test_finish(SequentialTest *sequential_test);

// How many overlapped pairs should follow the latest solo one, so that most of the time goes to
// the kind that promises the narrower interval. For values above zero.
int sequential_test_overlapped_to_follow(const SequentialTest *sequential_test, double pairs_left);

// Whether the solo pairs so far hint at a large change that noise could keep them from proving.
// The first few overlapped pairs then settle it sooner.
bool sequential_test_wants_quick_look(const SequentialTest *sequential_test);

// The usual ClearTest: inside the threshold on both sides, or beyond it with room to spare.
bool sequential_test_is_clear(const Change *change, double threshold);
// About how many times the pairs so far a verdict would take.
double sequential_test_effort_needed(const SequentialTest *sequential_test, double threshold);

// Whether the base goes first in the pair of this number, from 0. `coin` is a fair random choice,
// and `previous` the answer for the pair before.
bool sequential_test_base_goes_first(size_t pair, bool previous, bool coin);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SequentialTest, sequential_test_free)
