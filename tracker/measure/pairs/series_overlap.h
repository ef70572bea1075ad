// Whether overlapped pairs may speak for one series, going by all that has been seen of it.
#pragma once

#include "tracker/measure/pairs/driver.h"

// After each solo pair.
void series_overlap_review(PairDriver *driver, guint series);
// After each pair of either kind: whether both sides cost about as much CPU time overlapped as
// alone.
void series_overlap_review_cost(const PairDriver *driver, SeriesState *state);

// The CPU time that stopping and continuing added to each side of a pair in slices. It would make
// any change look smaller.
double series_overlap_switching_s(const SeriesState *state, const SeriesPair *pair);
// For good. `objection` is a static phrase, or NULL if the test itself has the reason.
void series_overlap_rule_out(SeriesState *state, const char *objection);

// Whether it takes an overlapped pair that has been run, and whether it asks for one.
bool series_overlap_takes(const SeriesState *state);
bool series_overlap_is_wanted(const SeriesState *state);

// The method that the whole program allows just now. With OVERLAP_NONE, `*objection` says why.
OverlapMethod series_overlap_method(const PairDriver *driver, const char **objection);
