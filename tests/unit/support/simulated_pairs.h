// The real driver for pairs, on programs that exist only as numbers.
#pragma once

#include "tracker/measure/pairs/conclusion.h"

typedef struct {
    // The time of the next run of that side, of which all is CPU time.
    double (*time_of)(void *data, int side, const PairOrder *order);
    void *data;
    SeriesGoal goal; // it is wanted; without `is_clear`, the threshold decides
    double pair_s;   // what each pair counts against the budget; 0: one second
    double budget_s; // 0: the default
    unsigned layouts;
    bool overlaps;
    KnownNoise known;
    guint32 seed;
} Simulation;

typedef struct {
    Comparison comparison;
    Verdict verdict;
    guint pairs; // of all kinds
} Simulated;

Simulated simulate_pairs(const Simulation *simulation);
