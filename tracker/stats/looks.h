// Looking at a growing run of pairs without inflating the chance of a false alarm.
//
// Looks come at counts that are fixed in advance, and each spends a part of the error rate, so the
// chance that any of their intervals misses is at most the sum (Lan and DeMets, 1983).
#pragma once

#include "tracker/stats/change.h"
#include "tracker/stats/paired.h"

typedef struct {
    double alpha;  // for each side, over all looks
    bool unpaired; // Mann-Whitney may stand in while the pairs are too few for Wilcoxon
    double spent;
    int taken;
    size_t next_count;
} Looks;

Looks looks_plan(double alpha, bool unpaired);

// The look that is due at `next_count` pairs.
Change looks_take(Looks *looks, const Paired *pairs);
// The last look, at any count, with all that is left of the error rate. With too few pairs for
// that, the interval is infinite.
Change looks_take_last(const Looks *looks, const Paired *pairs);

// One look by Student's t, for values above zero, which needs half the pairs that ranks do. It is
// fooled most easily by runs with two modes, where a pair is fast then slow one time in four; so
// it comes at the count where all pairs doing that is rarer than `alpha`.
size_t looks_quick_count(double alpha);
Change looks_take_quick(const Paired *pairs, double alpha);

// The fewest pairs with which a last look that is also the first has a finite interval.
size_t looks_fewest_pairs(const Looks *looks);
