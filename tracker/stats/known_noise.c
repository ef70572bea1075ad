#include "tracker/stats/known_noise.h"

#include <math.h>

#include "tracker/stats/describe.h"
#include "tracker/stats/distributions.h"

// How far placement alone may move a program whose runs do not show it.
#define UNSEEN_LAYOUT_RATIO 1.4
// Successive differences overlap, so each is worth less than one degree of freedom.
#define FREEDOM_OF_A_DIFFERENCE (2.0 / 3)
// Runs that scatter this many times as much as they did are of another machine.
#define NOISIER_RATIO 2.0
enum {
    FEWEST_DIFFERENCES = 2,
    ENOUGH_DIFFERENCES = 4,
    LAYOUTS_THAT_SHOW_REACH = 3
};

// From each sample to the next of its layout, or of any.
static void add_differences(const EarlierRun *run, bool within_layouts, GArray *sizes) {
    for (size_t i = 0; i + 1 < run->count; i++) {
        size_t next = i + 1;
        while (within_layouts && run->layouts != NULL && next < run->count &&
               run->layouts[next] != run->layouts[i]) {
            next++;
        }
        if (next < run->count) {
            g_array_append_vals(sizes, &(double){fabs(log(run->values[next] / run->values[i]))}, 1);
        }
    }
}

// The largest is left out, since it may be a step.
static void add_steps(const EarlierRun *runs, size_t count, GArray *sizes) {
    g_autofree double *steps = g_new(double, count);
    for (size_t i = 1; i < count; i++) {
        steps[i - 1] = fabs(log(runs[i].values[0] / runs[i - 1].values[0]));
    }
    g_autofree double *sorted = stats_sorted(steps, count - 1);
    g_array_append_vals(sizes, sorted, (guint)(count > 3 ? count - 2 : count - 1));
}

static double reach_of(const EarlierRun *run) {
    unsigned seen = 0;
    for (size_t i = 0; run->layouts != NULL && i < run->count; i++) {
        seen |= 1U << run->layouts[i];
    }
    return __builtin_popcount(seen) >= LAYOUTS_THAT_SHOW_REACH
               ? log(stats_quantile(run->values, run->count, 1) /
                     stats_quantile(run->values, run->count, 0))
               : NAN;
}

KnownNoise known_noise_of(const EarlierRun *runs, size_t count) {
    g_autoptr(GArray) sizes = g_array_new(FALSE, FALSE, sizeof(double));
    double reach = NAN;
    for (size_t i = 0; i < count; i++) {
        add_differences(&runs[i], true, sizes);
        reach = isnan(reach_of(&runs[i])) ? reach : reach_of(&runs[i]);
    }
    if (sizes->len < ENOUGH_DIFFERENCES && count > 0) {
        g_array_set_size(sizes, 0);
        for (size_t i = 0; i < count; i++) {
            add_differences(&runs[i], false, sizes);
        }
        if (sizes->len < ENOUGH_DIFFERENCES && count > 1) {
            add_steps(runs, count, sizes);
        }
    }
    double squares = 0;
    for (guint i = 0; i < sizes->len; i++) {
        squares += pow(g_array_index(sizes, double, i), 2);
    }
    return sizes->len < FEWEST_DIFFERENCES
               ? (KnownNoise){0}
               : (KnownNoise){sqrt(squares / sizes->len / 2),
                              fmax(FREEDOM_OF_A_DIFFERENCE * sizes->len, FEWEST_DIFFERENCES),
                              isnan(reach) ? log(UNSEEN_LAYOUT_RATIO) : reach};
}

static double log_deviation(const double *values, size_t count) {
    g_autofree double *logs = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        logs[i] = log(values[i]);
    }
    return stats_standard_deviation(logs, count);
}

Change known_noise_change(const Paired *pairs, const KnownNoise *known, double alpha) {
    g_autofree double *ratios = paired_log_ratios(pairs);
    double count = (double)pairs->count;
    // Layouts that lie apart would pass for noise in each side's own runs.
    bool by_sides = pairs->layouts == 1 || known->layout_reach < 2 * NOISIER_RATIO * known->spread;
    double seen = (by_sides ? hypot(log_deviation(pairs->base, pairs->count),
                                    log_deviation(pairs->head, pairs->count))
                            : stats_standard_deviation(ratios, pairs->count)) /
                  G_SQRT2;
    bool is_noisier = seen > NOISIER_RATIO * known->spread;
    double critical =
        student_critical(alpha, is_noisier ? (count - 1) * (by_sides ? 2 : 1) : known->freedom);
    double margin = critical * fmax(seen, known->spread) * sqrt(2 / count);
    // From the pair that is least far out, so that no stall of one run can make a verdict.
    double low = stats_quantile(ratios, pairs->count, 0) - margin;
    double high = stats_quantile(ratios, pairs->count, 1) + margin;
    double unseen = fmax(1 - count / (double)pairs->layouts, 0);
    low = fmin(low, (1 - unseen) * low - unseen * known->layout_reach);
    high = fmax(high, (1 - unseen) * high + unseen * known->layout_reach);
    double level = paired_level(pairs, pairs->base, stats_median);
    double change = expm1(paired_level(pairs, ratios, stats_median));
    return (Change){level, level * (1 + change), change, expm1(low), expm1(high)};
}
