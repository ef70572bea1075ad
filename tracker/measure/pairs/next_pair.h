// Whether the driver runs another pair, and of which kind.
#pragma once

#include "tracker/measure/pairs/driver.h"

typedef struct {
    OverlapMethod method;
    bool is_as_built;
    bool *wanted; // as in PairOrder; for g_free
} NextPair;

// The driver goes on for at most so long; 0 once it is over.
double next_pair_seconds_left(const PairDriver *driver);
NextPair next_pair_choose(const PairDriver *driver);

// The change between the binaries as built, or NAN. `*differs`: clearly so from the layouts' mean.
double next_pair_as_built(const SeriesState *state, bool *differs);
