#include "tracker/stats/paired.h"

#include <math.h>

#include "tracker/stats/describe.h"
#include "tracker/stats/distributions.h"

enum {
    FEWEST_IN_A_LAYOUT = 3,
    TRIMMED_ONE_IN = 5
};

// The ratio of variances from which the layouts are taken to differ. By chance it is reached about
// one time in ten with three pairs in each, and one in thirty with many.
#define DIFFERING_RATIO 3.0

double *paired_of_layout(const Paired *pairs, const double *values, size_t layout, size_t *count) {
    double *own = g_new(double, pairs->count / pairs->layouts + 1);
    *count = 0;
    for (size_t i = layout; i < pairs->count; i += pairs->layouts) {
        own[(*count)++] = values[i];
    }
    return own;
}

double paired_level(const Paired *pairs, const double *values,
                    double (*typical)(const double *, size_t)) {
    size_t seen = MIN(pairs->layouts, pairs->count);
    double sum = 0;
    for (size_t layout = 0, count = 0; layout < seen; layout++) {
        g_autofree double *own = paired_of_layout(pairs, values, layout, &count);
        sum += typical(own, count);
    }
    return sum / (double)seen;
}

bool paired_is_positive(const Paired *pairs) {
    return stats_all_positive(pairs->base, pairs->count) &&
           stats_all_positive(pairs->head, pairs->count);
}

double *paired_log_ratios(const Paired *pairs) {
    double *ratios = g_new(double, pairs->count);
    for (size_t i = 0; i < pairs->count; i++) {
        ratios[i] = log(pairs->head[i] / pairs->base[i]);
    }
    return ratios;
}

bool paired_shows_layouts(const Paired *pairs) {
    return pairs->layouts > 1 && pairs->count >= FEWEST_IN_A_LAYOUT * pairs->layouts;
}

typedef struct {
    double mean;
    double variance; // of that
    double freedom;
} Trimmed;

static Trimmed trim_layout(const Paired *pairs, const double *differences, size_t layout) {
    size_t count = 0;
    g_autofree double *own = paired_of_layout(pairs, differences, layout, &count);
    g_autofree double *sorted = stats_sorted(own, count);
    size_t cut = count / TRIMMED_ONE_IN;
    double kept = (double)(count - 2 * cut);
    double mean = stats_mean(sorted + cut, count - 2 * cut);
    for (size_t i = 0; i < count; i++) {
        own[i] = sorted[CLAMP(i, cut, count - cut - 1)];
    }
    return (Trimmed){mean,
                     pow(stats_standard_deviation(own, count), 2) * (double)(count - 1) /
                         (kept * (kept - 1)),
                     kept - 1};
}

bool paired_layouts_differ(const Paired *pairs, const double *differences) {
    g_autofree double *means = g_new(double, pairs->layouts);
    double within = 0;
    for (size_t layout = 0; layout < pairs->layouts; layout++) {
        Trimmed trimmed = trim_layout(pairs, differences, layout);
        means[layout] = trimmed.mean;
        within += trimmed.variance / (double)pairs->layouts;
    }
    return pow(stats_standard_deviation(means, pairs->layouts), 2) > DIFFERING_RATIO * within;
}

Shift paired_layout_shift(const Paired *pairs, const double *differences, double alpha) {
    double layouts = (double)pairs->layouts;
    double mean = 0;
    double variance = 0;
    double squares = 0;
    for (size_t layout = 0; layout < pairs->layouts; layout++) {
        Trimmed trimmed = trim_layout(pairs, differences, layout);
        mean += trimmed.mean / layouts;
        variance += trimmed.variance;
        squares += trimmed.variance * trimmed.variance / trimmed.freedom;
    }
    // Welch and Satterthwaite's degrees of freedom.
    double margin = squares > 0 ? student_critical(alpha, variance * variance / squares) *
                                      sqrt(variance) / layouts
                                : 0;
    return (Shift){mean, mean - margin, mean + margin, alpha};
}
