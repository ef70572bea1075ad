// The change of the mean in pairs of values above zero, for a program that is slow now and then.
#pragma once

#include "tracker/stats/change.h"
#include "tracker/stats/paired.h"

// The pairs that lie far off the typical one of their layout.
typedef struct {
    size_t above;
    size_t below;
    double chance; // that noise, which hits both sides alike, leans as far that way
} Outliers;

// `typical` is the estimated change.
Outliers mean_change_outliers(const Paired *pairs, double typical);

// For rates it is the harmonic mean, in which a slow run weighs as it does in a time.
double mean_change_estimate(const Paired *pairs, bool of_rates);

// If nothing changed, a coin gave each pair's difference its sign. The interval holds the changes
// that Chernoff's bound on that cannot rule out. `alpha` is for one side.
Change mean_change(const Paired *pairs, bool of_rates, double alpha);
