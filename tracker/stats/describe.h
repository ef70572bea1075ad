// Descriptions of one sample. None changes its input; all give NAN for an empty one.
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Interpolates linearly between order statistics (type 7 of Hyndman and Fan, 1996).
double stats_quantile(const double *values, size_t count, double probability);
double stats_median(const double *values, size_t count);
double stats_mean(const double *values, size_t count);
// With count - 1 degrees of freedom; NAN for one value.
double stats_standard_deviation(const double *values, size_t count);
// The median absolute deviation, scaled to match the standard deviation of a normal sample.
double stats_robust_deviation(const double *values, size_t count);

// Whether they can be taken on a logarithmic scale; true for none.
bool stats_all_positive(const double *values, size_t count);

// NAN in place of an infinity, which no report or store can hold.
double stats_finite_or_unknown(double number);

// A copy in ascending order, for g_free.
double *stats_sorted(const double *values, size_t count);

// The position of the median among the values of repeated runs, oldest first. Of the middle two it
// is the nearer to the latest, so that measuring again overrules an unlucky run. `count` is not 0.
size_t stats_typical_run(const double *values, size_t count);
