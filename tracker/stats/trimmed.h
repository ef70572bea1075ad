// The difference between paired values, by a mean that leaves out the most extreme pairs.
// Tukey and McLaughlin, Sankhya A 25, 1963. Unlike medians, such means add up to about the whole.
#pragma once

#include "tracker/stats/paired.h"
#include <stddef.h>

typedef struct {
    double base; // means over the pairs that were kept
    double head;
    double margin; // of head - base; INFINITY for one pair
} TrimmedShift;

// From eight pairs on, a fifth is left out at each end. Once each layout has two pairs, that is
// done within each, and the result is their mean. `alpha` is for one side. There must be a pair.
TrimmedShift trimmed_shift(const Paired *pairs, double alpha);
