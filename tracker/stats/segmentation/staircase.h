// The likeliest sequence of flat levels, fitted in turn with the noise about them.
#pragma once

#include "tracker/stats/segmentation/noise_shape.h"
#include "tracker/stats/segmentation/scaled.h"

typedef struct {
    size_t first;
    size_t end;
    int cell;
} Stair;

typedef struct {
    GArray *stairs; // of Stair, in order
    NoiseShape shape;
    double step_cost;   // the log likelihood that a step has to gain, were points independent
    double persistence; // how many points say as much as one independent point; at least 1
} Staircase;

Staircase staircase_fit(const Scaled *scaled);
void staircase_clear(Staircase *staircase);

const Stair *staircase_stair(const Staircase *staircase, size_t position);
// For points with this correlation to those one and two away, from 0 to 1.
double persistence_of(double correlation);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Staircase, staircase_clear)
