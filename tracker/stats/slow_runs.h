// A program that is slow now and then, which a median passes over.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// A value this far from the typical one is an outlier.
#define OUTLYING_RATIO 1.2

// The samples of runs in the order taken, counted.
typedef struct {
    size_t samples;
    size_t streaks; // of slow samples. A busy neighbour spoils several in a row, which count once
} SlowRuns;

// Adds the samples of one run, whose typical value is `level`.
void slow_runs_add(SlowRuns *runs, const double *samples, size_t count, double level,
                   bool higher_is_better);

// The chance that the head has as many of the streaks as it does, if the two are alike: Fisher's
// exact test, for one side.
double slow_runs_chance(SlowRuns earlier, SlowRuns head);

// How often a sample begins a streak at least and at most, each as a ratio to what was seen: the
// bounds of Clopper and Pearson (1934). `alpha` is for one side.
void slow_runs_bounds(SlowRuns runs, double alpha, double *least, double *most);

// The largest share of runs that could be slow, and yet all be missed by `count` runs one time in
// twenty.
double slow_runs_unseen_share(size_t count);
