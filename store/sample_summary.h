// What a measurement's samples come to. Each code layout counts alike, however many runs it had.
#pragma once

#include "store/records.h"

// The numbers are NAN if there are no samples.
typedef struct {
    double level;  // the mean of the layouts' medians
    double mean;   // the mean of their means
    double lowest; // of the medians
    double highest;
    unsigned layouts; // bit N is set if layout N has a sample
} SampleSummary;

// `layouts` is NULL if every sample is of the binary as built.
SampleSummary sample_summary(const double *samples, const guint8 *layouts, size_t count);
SampleSummary measurement_summary(const Measurement *measurement);

// The samples with each layout's moved to the level, so that they scatter by noise alone.
GArray *measurement_aligned_samples(const Measurement *measurement);
