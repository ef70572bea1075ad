#include "tracker/stats/segmentation/scaled.h"

#include "tracker/stats/describe.h"

#include <float.h>
#include <math.h>

// The median and the lower quartile of the distance between two standard normal values.
static const double MEDIAN_DISTANCE = 0.954;
static const double QUARTILE_DISTANCE = 0.451;
// Two modes show as a lower quartile that is this small for the median, among so many distances.
static const double MODE_SHARE = 0.6;
static const size_t FEWEST_FOR_MODES = 100;
// Values that never vary still get this much noise, as a share of their size.
static const double LEAST_NOISE = 0.0005;
// These two bound the grid: the levels span so many units of noise, and spikes lie so many beyond.
static const double MOST_UNITS = 2000;
static const double FARTHEST_SPIKE = 100;
static const double DUST = 1e-6;
static const double LEAST_KNEE = 1e-12;
// Up to this share of lone zeros are spikes, and leave a series on the log scale.
static const double MOST_ZEROS = 0.05;
// Fewer differences among ties than this could all be steps.
static const size_t FEWEST_TICKS = 13;
static const double LEAST_TICK_SHARE = 0.25;
static const size_t LONG_STRETCH = 20;

// A coarse clock makes most neighbours tie. If they often differ all the same, that is noise.
static double noise_of_ticks(double *distances, size_t count) {
    size_t ticks = 0;
    for (size_t i = 0; i < count; i++) {
        distances[ticks] = distances[i];
        ticks += distances[i] > 0;
    }
    double share = (double)ticks / (double)count;
    bool often = ticks >= FEWEST_TICKS && share >= LEAST_TICK_SHARE;
    return often ? stats_median(distances, ticks) * sqrt(share / 2) : 0;
}

double noise_between_neighbours(const double *values, size_t count) {
    if (count < 2) {
        return 0;
    }
    g_autofree double *distances = g_new(double, 2 * count);
    size_t taken = 0;
    for (size_t lag = 1; lag <= 2; lag++) {
        for (size_t i = lag; i < count; i++) {
            distances[taken++] = fabs(values[i] - values[i - lag]);
        }
    }
    double median = stats_median(distances, taken);
    if (median == 0) {
        return noise_of_ticks(distances, taken);
    }
    // With two modes, up to half of the distances are leaps from one to the other.
    double within_a_mode = stats_quantile(distances, taken, 0.25) / QUARTILE_DISTANCE;
    bool two_modes =
        taken >= FEWEST_FOR_MODES && within_a_mode > 0 && within_a_mode < MODE_SHARE * median;
    return two_modes ? within_a_mode : median / MEDIAN_DISTANCE;
}

typedef struct {
    double low;
    double high;
} Range;

// Of the medians of three points in a row, which no lone spike reaches.
static Range range_of_levels(const double *values, size_t count) {
    Range range = {INFINITY, -INFINITY};
    for (size_t i = 2; i < count; i++) {
        double lower = MIN(values[i - 2], values[i - 1]);
        double upper = MAX(values[i - 2], values[i - 1]);
        double median = CLAMP(values[i], lower, upper);
        range = (Range){MIN(range.low, median), MAX(range.high, median)};
    }
    return count > 2 ? range : (Range){values[0], values[0]};
}

static void lay_grid(Scaled *scaled, Range levels) {
    double lowest = INFINITY;
    double reach = FARTHEST_SPIKE * scaled->unit;
    for (size_t i = 0; i < scaled->count; i++) {
        scaled->values[i] = CLAMP(scaled->values[i], levels.low - reach, levels.high + reach);
        lowest = MIN(lowest, scaled->values[i]);
    }
    scaled->origin = lowest;
    for (size_t i = 0; i < scaled->count; i++) {
        scaled->values[i] = (scaled->values[i] - lowest) / scaled->unit;
        scaled->cells[i] = (int)floor(scaled->values[i] * CELLS_A_UNIT + 0.5);
        scaled->cell_count = MAX(scaled->cell_count, scaled->cells[i] + 1);
    }
}

static bool suits_logarithms(const double *values, size_t count) {
    size_t zeros = 0;
    for (size_t i = 0; i < count; i++) {
        if (values[i] < 0) {
            return false;
        }
        zeros += values[i] == 0;
    }
    return (double)zeros <= MOST_ZEROS * (double)count && range_of_levels(values, count).low > 0;
}

// A long stretch of one exact value says nothing of the noise elsewhere, so the longest stretch
// between such ones counts too.
static double noise_of_series(const double *values, size_t count) {
    size_t busy_first = 0;
    size_t busy_count = 0;
    size_t since = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[end] == values[first]) {
            end++;
        }
        since = end - first >= LONG_STRETCH ? end : since;
        busy_first = end - since > busy_count ? since : busy_first;
        busy_count = MAX(busy_count, end - since);
    }
    double noise = noise_between_neighbours(values, count);
    return busy_count >= LONG_STRETCH && busy_count < count
               ? MAX(noise, noise_between_neighbours(values + busy_first, busy_count))
               : noise;
}

static double least_unit(const Scaled *scaled) {
    Range levels = range_of_levels(scaled->values, scaled->count);
    double size = scaled->logarithmic ? 1 : MAX(fabs(levels.low), fabs(levels.high));
    return MAX(MAX(LEAST_NOISE * size, (levels.high - levels.low) / MOST_UNITS), G_MINDOUBLE);
}

// In a series with next to no noise, such as a count, an even grid would be too coarse for the
// small levels beside a large one. This one is even up to a knee, and logarithmic beyond it.
static void bend(Scaled *scaled, double noise) {
    double smallest = 1;
    for (size_t i = 0; i < scaled->count; i++) {
        smallest = scaled->values[i] != 0 ? MIN(smallest, fabs(scaled->values[i])) : smallest;
    }
    scaled->knee = MAX(MAX(smallest, noise / LEAST_NOISE), LEAST_KNEE);
    for (size_t i = 0; i < scaled->count; i++) {
        scaled->values[i] = asinh(scaled->values[i] / scaled->knee);
    }
}

Scaled scaled_new(const double *values, size_t count) {
    Scaled scaled = {.count = count,
                     .values = g_new(double, count),
                     .cells = g_new(int, count),
                     .logarithmic = suits_logarithms(values, count),
                     .magnitude = G_MINDOUBLE};
    for (size_t i = 0; i < count; i++) {
        scaled.magnitude = MAX(scaled.magnitude, fabs(values[i]));
    }
    for (size_t i = 0; i < count; i++) {
        scaled.values[i] =
            scaled.logarithmic ? log(MAX(values[i], DBL_TRUE_MIN)) : values[i] / scaled.magnitude;
    }
    double noise = noise_of_series(scaled.values, count);
    if (!scaled.logarithmic && noise < least_unit(&scaled)) {
        bend(&scaled, noise);
        noise = noise_of_series(scaled.values, count);
    }
    scaled.unit = MAX(noise, least_unit(&scaled));
    lay_grid(&scaled, range_of_levels(scaled.values, count));
    return scaled;
}

void scaled_clear(Scaled *scaled) {
    g_free(scaled->values);
    g_free(scaled->cells);
}

// The round trip leaves dust in the last digits, and a level of exactly 3 or 0 should read so.
double scaled_restore(const Scaled *scaled, double level) {
    double value = scaled->origin + level * scaled->unit;
    if (!scaled->logarithmic && fabs(value) < DUST * scaled->unit) {
        return 0;
    }
    value = scaled->knee > 0 ? scaled->knee * sinh(value) : value;
    value = scaled->logarithmic ? exp(value) : value * scaled->magnitude;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    value = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.11g", value), NULL);
    return CLAMP(value, -G_MAXDOUBLE, G_MAXDOUBLE);
}

double scaled_noise_at(const Scaled *scaled, double level) {
    if (scaled->logarithmic) {
        return scaled->unit;
    }
    double slope =
        scaled->knee > 0 ? scaled->knee * cosh(scaled->origin + level * scaled->unit) : 1;
    return scaled->unit * slope * scaled->magnitude;
}
