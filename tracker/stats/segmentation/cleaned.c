#include "tracker/stats/segmentation/cleaned.h"

#include <math.h>

enum {
    TRANSIT_POINTS = 3,
    NEARBY_POINTS = 20,
};
// Less noise than this nearby, in units of the typical, may be chance.
static const double PLAINLY_NOISIER = 2;
// On a stair with fewer of its points near its level, being far from it is no mark of an outlier.
static const double LEAST_NEAR_SHARE = 0.35;

// On a slope that is steep for its noise, points lie far from their stair, towards the next or the
// last one, and are no outliers.
static bool is_in_transit(const Scaled *scaled, const Staircase *staircase, guint position,
                          size_t point) {
    const Stair *stair = staircase_stair(staircase, position);
    int cell = scaled->cells[point];
    bool arriving = position > 0 && point < stair->first + TRANSIT_POINTS &&
                    (cell > stair->cell) == (cell < stair[-1].cell);
    bool leaving = position + 1 < staircase->stairs->len && point + TRANSIT_POINTS >= stair->end &&
                   (cell > stair->cell) == (cell < stair[1].cell);
    return arriving || leaving;
}

// The mean of the points near the stair's cell, which is finer than the grid; NAN if few are.
static double level_of(const Scaled *scaled, const Stair *stair) {
    double rough = (double)stair->cell / CELLS_A_UNIT;
    double sum = 0;
    double count = 0;
    for (size_t i = stair->first; i < stair->end; i++) {
        if (fabs(scaled->values[i] - rough) <= OUTLIER_DISTANCE) {
            sum += scaled->values[i];
            count++;
        }
    }
    return count >= LEAST_NEAR_SHARE * (double)(stair->end - stair->first) ? sum / count : NAN;
}

Cleaned cleaned_new(const Scaled *scaled, const Staircase *staircase) {
    Cleaned cleaned = {.scaled = scaled,
                       .sums = g_new0(double, scaled->count + 1),
                       .moments = g_new0(double, scaled->count + 1),
                       .squares = g_new0(double, scaled->count + 1)};
    double squares = 0;
    double near_count = 0;
    for (guint s = 0; s < staircase->stairs->len; s++) {
        const Stair *stair = staircase_stair(staircase, s);
        double level = level_of(scaled, stair);
        for (size_t i = stair->first; i < stair->end; i++) {
            double residual = scaled->values[i] - level;
            bool near = fabs(residual) <= OUTLIER_DISTANCE;
            bool kept = near || isnan(level) || is_in_transit(scaled, staircase, s, i);
            double value = kept ? scaled->values[i] : level;
            squares += near ? residual * residual : 0;
            near_count += near;
            cleaned.sums[i + 1] = cleaned.sums[i] + value;
            cleaned.moments[i + 1] = cleaned.moments[i] + value * (double)i;
            cleaned.squares[i + 1] = cleaned.squares[i] + value * value;
        }
    }
    cleaned.variance = squares / MAX(near_count - staircase->stairs->len, 1);
    return cleaned;
}

void cleaned_clear(Cleaned *cleaned) {
    g_free(cleaned->sums);
    g_free(cleaned->moments);
    g_free(cleaned->squares);
}

double cleaned_noise_around(const Cleaned *cleaned, size_t point) {
    size_t first = point - MIN(point, NEARBY_POINTS);
    size_t end = MIN(cleaned->scaled->count, point + NEARBY_POINTS);
    return noise_between_neighbours(cleaned->scaled->values + first, end - first);
}

double cleaned_variance_around(const Cleaned *cleaned, size_t point) {
    double noise = cleaned_noise_around(cleaned, point);
    return noise > PLAINLY_NOISIER ? noise * noise : cleaned->variance;
}

double cleaned_mean(const Cleaned *cleaned, size_t first, size_t end) {
    return (cleaned->sums[end] - cleaned->sums[first]) / (double)(end - first);
}

// A regression on the share of the way that the ramp has gone, which is 0 before it and 1 after.
RampFit cleaned_fit(const Cleaned *cleaned, size_t first, Ramp ramp, size_t end) {
    double count = (double)(end - first);
    double length = (double)(ramp.last - ramp.first + 1);
    double after_count = (double)(end - ramp.last);
    double shares = (length - 1) / 2 + after_count;
    double squared_shares = (length - 1) * (2 * length - 1) / (6 * length) + after_count;
    double on_ramp = cleaned->sums[ramp.last] - cleaned->sums[ramp.first];
    double moment = cleaned->moments[ramp.last] - cleaned->moments[ramp.first];
    double products = (moment - ((double)ramp.first - 1) * on_ramp) / length +
                      (cleaned->sums[end] - cleaned->sums[ramp.last]);

    double mean = cleaned_mean(cleaned, first, end);
    double leverage = 1 / (squared_shares - shares * shares / count);
    double size = (products - shares * mean) * leverage;
    double before = mean - size * shares / count;
    return (RampFit){.before = before,
                     .after = before + size,
                     .explained = count * mean * mean + size * size / leverage,
                     .leverage = leverage};
}
