#include "tracker/stats/looks.h"

#include "tracker/stats/describe.h"
#include "tracker/stats/distributions.h"
#include "tracker/stats/ranks.h"

#include <glib.h>
#include <math.h>

// Each look has about this many times the pairs of the one before.
#define GROWTH 1.3
// The first k looks may spend INTERIM_SHARE * k / (k + pace). Unpaired looks are there to settle a
// large change at once, so they spend nearly half on the first; paired ones a quarter.
#define INTERIM_SHARE 0.65
#define UNPAIRED_PACE 0.35
#define PAIRED_PACE 1.6
// The largest third of the differences share one rank. Under plain ranks, three outliers on the
// wrong side of forty pairs would use up most of the room that a verdict has.
#define CAPPED_ONE_IN 3

// The chance that every pair, or every run, falls on one side when nothing differs.
static double smallest_paired_tail(size_t count) {
    return ldexp(1, -(int)MIN(count, 1000));
}

static double smallest_unpaired_tail(size_t count) {
    double n = (double)count;
    return exp(2 * lgamma(n + 1) - lgamma(2 * n + 1));
}

static size_t fewest_pairs(const Looks *looks, double alpha, size_t from) {
    size_t count = from;
    while ((looks->unpaired ? smallest_unpaired_tail(count) : smallest_paired_tail(count)) >
           alpha) {
        count++;
    }
    return count;
}

static double next_allowance(const Looks *looks) {
    double look = looks->taken + 1;
    double pace = looks->unpaired ? UNPAIRED_PACE : PAIRED_PACE;
    return looks->alpha * INTERIM_SHARE * look / (look + pace) - looks->spent;
}

Looks looks_plan(double alpha, bool unpaired) {
    Looks looks = {.alpha = alpha, .unpaired = unpaired};
    looks.next_count = fewest_pairs(&looks, next_allowance(&looks), 1);
    return looks;
}

size_t looks_fewest_pairs(const Looks *looks) {
    return fewest_pairs(looks, looks->alpha, 1);
}

// Ranks over all pairs would go by the majority of the layouts, but only from some dozens of pairs
// on. Before that they are merely wide.
static Shift shift_of(const Looks *looks, const Paired *pairs, const double *from, const double *to,
                      double alpha) {
    size_t count = pairs->count;
    g_autofree double *differences = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        differences[i] = to[i] - from[i];
    }
    if (paired_shows_layouts(pairs) && paired_layouts_differ(pairs, differences)) {
        return paired_layout_shift(pairs, differences, alpha);
    }
    Shift shift =
        looks->unpaired && smallest_paired_tail(count) > alpha
            ? ranks_unpaired_shift(from, count, to, count, alpha)
            : ranks_capped_shift(differences, count, count - count / CAPPED_ONE_IN, alpha);
    if (pairs->layouts > 1 && !paired_shows_layouts(pairs)) {
        shift.estimate =
            CLAMP(paired_level(pairs, differences, stats_median), shift.low, shift.high);
    }
    return shift;
}

static Change look(const Looks *looks, const Paired *pairs, double *alpha) {
    bool logarithmic = paired_is_positive(pairs);
    g_autofree double *from = g_new(double, pairs->count);
    g_autofree double *to = g_new(double, pairs->count);
    for (size_t i = 0; i < pairs->count; i++) {
        from[i] = logarithmic ? log(pairs->base[i]) : pairs->base[i];
        to[i] = logarithmic ? log(pairs->head[i]) : pairs->head[i];
    }
    Shift shift = shift_of(looks, pairs, from, to, *alpha);
    *alpha = shift.alpha;
    double level = paired_level(pairs, pairs->base, stats_median);
    double moved = logarithmic ? level * exp(shift.estimate) : level + shift.estimate;
    if (isinf(shift.low)) {
        return (Change){level, moved, relative_change(level, moved), -INFINITY, INFINITY};
    }
    return change_with_margins(level, moved, shift.estimate - shift.low,
                               shift.high - shift.estimate, logarithmic);
}

Change looks_take(Looks *looks, const Paired *pairs) {
    double alpha = next_allowance(looks);
    Change change = look(looks, pairs, &alpha);
    looks->spent += alpha;
    looks->taken++;
    size_t next = fewest_pairs(looks, next_allowance(looks),
                               MAX((size_t)((double)pairs->count * GROWTH), pairs->count + 1));
    // Whole rounds of the layouts, once there are some.
    looks->next_count = next + (next > 2 * pairs->layouts + 2
                                    ? (pairs->layouts - next % pairs->layouts) % pairs->layouts
                                    : 0);
    return change;
}

Change looks_take_last(const Looks *looks, const Paired *pairs) {
    double alpha = looks->alpha - looks->spent;
    return look(looks, pairs, &alpha);
}

size_t looks_quick_count(double alpha) {
    return MAX((size_t)ceil(log(alpha) / log(0.25)), 2);
}

Change looks_take_quick(const Paired *pairs, double alpha) {
    size_t count = pairs->count;
    g_autofree double *log_ratios = paired_log_ratios(pairs);
    double n = (double)count;
    double margin =
        student_critical(alpha, n - 1) * stats_standard_deviation(log_ratios, count) / sqrt(n);
    double level = stats_median(pairs->base, count);
    return change_with_margins(level, level * exp(paired_level(pairs, log_ratios, stats_mean)),
                               margin, margin, true);
}
