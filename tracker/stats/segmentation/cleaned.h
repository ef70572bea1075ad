// A series without its outliers, as running sums from which a line is fitted in constant time.
#pragma once

#include "tracker/stats/segmentation/staircase.h"

typedef struct {
    const Scaled *scaled;
    double *sums;    // of the values before each point, and of all
    double *moments; // the same of each value times its position
    double *squares; // and of its square
    double variance; // of the values about the staircase
} Cleaned;

Cleaned cleaned_new(const Scaled *scaled, const Staircase *staircase);
void cleaned_clear(Cleaned *cleaned);

// Histories have quiet and noisy stretches, and the unit of noise is only the typical one.
double cleaned_noise_around(const Cleaned *cleaned, size_t point);
// `variance`, unless it is plainly noisier there.
double cleaned_variance_around(const Cleaned *cleaned, size_t point);

// The level leaves one flat stretch at `first` and is on the next at `last`. A step has them equal.
typedef struct {
    size_t first;
    size_t last;
} Ramp;

typedef struct {
    double before;
    double after;
    double explained; // of the sum of squares; more is a better fit to the same points
    double leverage;  // the variance of after - before, in units of one point's
} RampFit;

// By least squares: flat from `first`, then `ramp`, then flat until before `end`.
RampFit cleaned_fit(const Cleaned *cleaned, size_t first, Ramp ramp, size_t end);
double cleaned_mean(const Cleaned *cleaned, size_t first, size_t end);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cleaned, cleaned_clear)
