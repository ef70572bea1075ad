// A series in units of its own noise, so that one setting fits every series.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Levels are sought on a grid with this many cells to a unit of noise.
#define CELLS_A_UNIT 4
// A point is an outlier this many units of noise from its level.
#define OUTLIER_DISTANCE 3.5

typedef struct {
    size_t count;
    double *values;
    int *cells; // of each value, from 0; a spike far outside the others is in the outermost cell
    int cell_count;
    bool logarithmic;
    double magnitude; // what the values were divided by, unless `logarithmic`
    double knee;      // unless 0, they were then divided by this, and their asinh was taken
    double origin;    // after that, or after the logarithm
    double unit;
} Scaled;

// `count` is not 0.
Scaled scaled_new(const double *values, size_t count);
void scaled_clear(Scaled *scaled);
// A scaled level in the series' own unit.
double scaled_restore(const Scaled *scaled, double level);
// What a unit of noise comes to at that level: a share if `logarithmic`, else in the own unit.
double scaled_noise_at(const Scaled *scaled, double level);

// A standard deviation from the differences between points one and two apart. Unlike the spread of
// a whole stretch, it is not inflated by a step. 0 for fewer than two points.
double noise_between_neighbours(const double *values, size_t count);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scaled, scaled_clear)
