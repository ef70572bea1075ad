#include "tracker/stats/segmentation/noise_shape.h"

#include "tracker/stats/describe.h"
#include "tracker/stats/segmentation/scaled.h"

#include <math.h>
#include <stdlib.h>

enum {
    BLUR_REACH = 6 * CELLS_A_UNIT,
    // The cost of a fit is in proportion to the distances that gain.
    MOST_GAINING = 40 * CELLS_A_UNIT,
};
// The histogram is blurred by a narrow bell and a little of a wide one, in units of noise.
static const double NARROW_BLUR = 0.6;
static const double WIDE_BLUR = 1.8;
static const double WIDE_SHARE = 0.05;
static const double LEAST_GAIN = 0.05;

static double bell(int distance, double width) {
    double deviations = distance / (width * CELLS_A_UNIT);
    return exp(-deviations * deviations / 2);
}

static void find_spans(NoiseShape *shape) {
    shape->spans = g_array_new(false, false, sizeof(Span));
    for (int distance = -shape->reach; distance <= shape->reach; distance++) {
        Span span = {distance, distance};
        while (noise_shape_gain(shape, span.end) > 0) {
            distance = ++span.end;
        }
        if (span.end > span.first) {
            g_array_append_val(shape->spans, span);
        }
    }
}

NoiseShape noise_shape_normal(double most_gain) {
    NoiseShape shape = {.reach = (int)(sqrt(2 * most_gain) * CELLS_A_UNIT)};
    shape.gains = g_new(double, 2 * shape.reach + 1);
    for (int distance = -shape.reach; distance <= shape.reach; distance++) {
        shape.gains[distance + shape.reach] = most_gain + log(bell(distance, 1));
    }
    find_spans(&shape);
    return shape;
}

// For g_free; from -reach to reach.
static double *blurred_histogram(const int *distances, size_t count, int reach) {
    double blur[2 * BLUR_REACH + 1];
    for (int offset = -BLUR_REACH; offset <= BLUR_REACH; offset++) {
        blur[offset + BLUR_REACH] = bell(offset, NARROW_BLUR) +
                                    WIDE_SHARE * NARROW_BLUR / WIDE_BLUR * bell(offset, WIDE_BLUR);
    }
    int width = 2 * reach + 1;
    g_autofree double *counts = g_new0(double, width);
    for (size_t i = 0; i < count; i++) {
        counts[distances[i] + reach]++;
    }
    double *density = g_new0(double, width);
    for (int bin = 0; bin < width; bin++) {
        for (int tap = 0; counts[bin] > 0 && tap <= 2 * BLUR_REACH; tap++) {
            density[bin - BLUR_REACH + tap] += counts[bin] * blur[tap];
        }
    }
    return density;
}

NoiseShape noise_shape_learn(const int *distances, size_t count, double most_gain) {
    int farthest = 0;
    for (size_t i = 0; i < count; i++) {
        farthest = MAX(farthest, abs(distances[i]));
    }
    NoiseShape shape = {.reach = farthest + BLUR_REACH};
    size_t width = 2 * (size_t)shape.reach + 1;
    double *density = blurred_histogram(distances, count, shape.reach);
    double peak = 0;
    for (size_t i = 0; i < width; i++) {
        peak = MAX(peak, density[i]);
    }
    // Outliers that lie all over are more likely for it, wherever the next one falls.
    double background =
        width > MOST_GAINING ? stats_quantile(density, width, 1 - MOST_GAINING / (double)width) : 0;
    double outlier = peak * exp(-most_gain) + background;
    shape.gains = density;
    for (size_t i = 0; i < width; i++) {
        double odds = (density[i] - background) / outlier;
        shape.gains[i] = odds > LEAST_GAIN ? log1p(odds) : 0;
    }
    find_spans(&shape);
    return shape;
}

void noise_shape_clear(NoiseShape *shape) {
    g_free(shape->gains);
    g_array_unref(shape->spans);
}

double noise_shape_gain(const NoiseShape *shape, int distance) {
    return abs(distance) <= shape->reach ? shape->gains[distance + shape->reach] : 0;
}
