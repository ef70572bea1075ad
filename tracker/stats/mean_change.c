#include "tracker/stats/mean_change.h"

#include <math.h>

#include "tracker/stats/describe.h"
#include "tracker/stats/distributions.h"
#include "tracker/stats/slow_runs.h"

enum {
    HALVINGS = 14
};

Outliers mean_change_outliers(const Paired *pairs, double typical) {
    g_autofree double *ratios = paired_log_ratios(pairs);
    bool by_layout = paired_shows_layouts(pairs) && paired_layouts_differ(pairs, ratios);
    Outliers outliers = {0};
    for (size_t layout = 0, count = 0; layout < pairs->layouts; layout++) {
        g_autofree double *own = paired_of_layout(pairs, ratios, layout, &count);
        double centre = by_layout ? stats_median(own, count) : log1p(typical);
        for (size_t i = 0; i < count; i++) {
            outliers.above += own[i] - centre > log(OUTLYING_RATIO);
            outliers.below += centre - own[i] > log(OUTLYING_RATIO);
        }
    }
    outliers.chance = ranks_sign_cdf(outliers.above + outliers.below,
                                     (double)MIN(outliers.above, outliers.below));
    return outliers;
}

static double *costs_of(const double *values, size_t count, bool of_rates) {
    double *costs = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        costs[i] = of_rates ? 1 / values[i] : values[i];
    }
    return costs;
}

static double from_cost(double change, bool of_rates) {
    return of_rates ? 1 / fmax(1 + change, G_MINDOUBLE) - 1 : fmax(change, -1);
}

double mean_change_estimate(const Paired *pairs, bool of_rates) {
    g_autofree double *base = costs_of(pairs->base, pairs->count, of_rates);
    g_autofree double *head = costs_of(pairs->head, pairs->count, of_rates);
    return from_cost(paired_level(pairs, head, stats_mean) / paired_level(pairs, base, stats_mean) -
                         1,
                     of_rates);
}

// The logarithm of the bound on the chance that random signs give `differences - shift` so large a
// sum.
static double log_tail(const double *differences, size_t count, double shift) {
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += differences[i] - shift;
        squares += pow(differences[i] - shift, 2);
    }
    double best = 0;
    // Any rate gives a bound. The best is no less than the first of these.
    for (int doubling = 0; squares > 0 && doubling < HALVINGS; doubling++) {
        double rate = fabs(sum) / squares * pow(G_SQRT2, doubling);
        double bound = -rate * fabs(sum);
        for (size_t i = 0; i < count; i++) {
            double size = rate * fabs(differences[i] - shift);
            bound += size + log1p(exp(-2 * size)) - G_LN2;
        }
        best = fmin(best, bound);
    }
    return best;
}

Change mean_change(const Paired *pairs, bool of_rates, double alpha) {
    size_t count =
        pairs->count - (pairs->count > pairs->layouts ? pairs->count % pairs->layouts : 0);
    g_autofree double *base = costs_of(pairs->base, count, of_rates);
    g_autofree double *differences = costs_of(pairs->head, count, of_rates);
    double level = stats_mean(base, count);
    for (size_t i = 0; i < count; i++) {
        differences[i] = (differences[i] - base[i]) / level;
    }
    double mean = stats_mean(differences, count);
    double far =
        mean + copysign(student_critical(alpha, (double)count - 1) *
                            stats_standard_deviation(differences, count) / sqrt((double)count),
                        mean);
    bool is_proved = log_tail(differences, count, 0) <= log(alpha);
    double near = is_proved ? 0 : -far;
    for (int halving = 1; is_proved && halving <= HALVINGS; halving++) {
        double tried = near + ldexp(mean, -halving);
        near = log_tail(differences, count, tried) <= log(alpha) ? tried : near;
    }
    double ends[] = {from_cost(near, of_rates), from_cost(far, of_rates)};
    double change = from_cost(mean, of_rates);
    level = of_rates ? 1 / level : level;
    return (Change){level, level * (1 + change), change, fmin(ends[0], ends[1]),
                    fmax(ends[0], ends[1])};
}
