// A verdict from two or three pairs, by the noise that earlier runs of the series have shown.
#pragma once

#include "tracker/stats/change.h"
#include "tracker/stats/paired.h"

// All in logarithms.
typedef struct {
    double spread;       // of one run
    double freedom;      // of that; 0 if nothing is known
    double layout_reach; // how far one layout may lie from another
} KnownNoise;

// The samples of one earlier run, all above zero.
typedef struct {
    const double *values;
    const guint8 *layouts; // NULL if all are of one
    size_t count;
} EarlierRun;

// Oldest first.
KnownNoise known_noise_of(const EarlierRun *runs, size_t count);

// For two pairs or more of values above zero. `alpha` is for one side.
Change known_noise_change(const Paired *pairs, const KnownNoise *known, double alpha);
