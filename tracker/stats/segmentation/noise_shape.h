// How well a point supports a level, by how far it lies from it.
#pragma once

#include <glib.h>

// Distances from `first` to before `end`.
typedef struct {
    int first;
    int end;
} Span;

// A gain is a log likelihood over that of an outlier, which can lie anywhere and gains nothing.
// A distance is the level's cell less the point's.
typedef struct {
    int reach;     // no distance beyond this gains anything
    double *gains; // from -reach to reach
    GArray *spans; // of Span: the distances that gain, a bounded number in all
} NoiseShape;

// In both, a point at its level gains about `most_gain`.
NoiseShape noise_shape_normal(double most_gain);
// The shape that these distances have, second mode and habitual outliers included.
NoiseShape noise_shape_learn(const int *distances, size_t count, double most_gain);
void noise_shape_clear(NoiseShape *shape);

double noise_shape_gain(const NoiseShape *shape, int distance);
