#include "tracker/measure/bisect/followed_series.h"

#include "tracker/formats/series/series_filter.h"
#include "tracker/measure/target/readings.h"

#include <math.h>
#include <string.h>

#define MOST_NAMED 5

static bool matches(const FollowedSeries *followed_series, const Series *series) {
    return series_filter_selects(&(SeriesFilter){.pattern = followed_series->pattern}, "", series);
}

static bool matches_metric(const FollowedSeries *followed_series, const Case *item,
                           const char *metric) {
    g_auto(Series) series = {0};
    series_init(&series, item->benchmark, item->variant, (const char *const *)item->params, metric,
                NULL);
    return matches(followed_series, &series);
}

bool followed_series_may_come_from(const FollowedSeries *followed_series, const Plan *plan,
                                   guint position) {
    if (followed_series->chosen != NULL) {
        return position == followed_series->chosen->item;
    }
    const Case *item = plan->cases->pdata[position];
    bool may = item->format != NULL || item->counters != 0;
    for (const char *const *metric = readings_usage_metrics; *metric != NULL; metric++) {
        may = may || matches_metric(followed_series, item, *metric);
    }
    for (guint i = 0; i < item->metrics->len; i++) {
        const MetricSpec *metric = item->metrics->pdata[i];
        may = may || metric->name_group >= 0 || matches_metric(followed_series, item, metric->name);
    }
    return may;
}

int followed_series_interest(const FollowedSeries *followed_series,
                             const Measurement *measurement) {
    if (followed_series->chosen != NULL) {
        g_autofree char *name = series_name(&measurement->series);
        return strcmp(name, followed_series->chosen->name) == 0;
    }
    if (!matches(followed_series, &measurement->series)) {
        return 0;
    }
    if (isnan(judge_threshold(followed_series->judge, measurement))) {
        return measurement->gates ? 2 : 1;
    }
    return judge_gates_on_base(followed_series->judge, measurement) ? 4 : 3;
}

// The lower, the more it has to say. Of those that failed, first the ones with a side that works.
static int rank(const Trial *trial) {
    static const int ranks[VERDICT_COUNT] = {[VERDICT_REGRESSED] = 0,
                                             [VERDICT_IMPROVED] = 1,
                                             [VERDICT_INCONCLUSIVE] = 2,
                                             [VERDICT_UNCHANGED] = 3,
                                             [VERDICT_FAILED] = 4};
    Probe probe = trial_probe(trial);
    return ranks[trial_verdict(trial)] + (probe.base == POINT_BROKEN) +
           2 * (probe.head == POINT_BROKEN);
}

static double distance(const Trial *trial) {
    if (trial_timed_out(trial)) {
        return INFINITY;
    }
    return isnan(trial->comparison.change) ? 0 : fabs(probe_size(trial->comparison.change));
}

static gint compare_trials(gconstpointer left_slot, gconstpointer right_slot) {
    const Trial *left = *(Trial *const *)left_slot;
    const Trial *right = *(Trial *const *)right_slot;
    if (rank(left) != rank(right)) {
        return rank(left) - rank(right);
    }
    return (distance(left) < distance(right)) - (distance(left) > distance(right));
}

static void name_others(Trial *chosen, const GPtrArray *trials, Verdict verdict, const char *what) {
    g_autoptr(GString) names = g_string_new(NULL);
    int count = 0;
    for (guint i = 0; i < trials->len; i++) {
        const Trial *trial = trials->pdata[i];
        if (trial_verdict(trial) == verdict && ++count <= MOST_NAMED) {
            g_string_append_printf(names, "%s%s", count > 1 ? ", " : "", trial->name);
        }
    }
    if (count > MOST_NAMED) {
        g_string_append_printf(names, " and %d more", count - MOST_NAMED);
    }
    if (count > 0) {
        g_ptr_array_add(chosen->others, g_strdup_printf("%s: %s", what, names->str));
    }
}

Trial *followed_series_choose(GPtrArray *trials) {
    g_ptr_array_sort(trials, compare_trials);
    Trial *chosen = g_ptr_array_steal_index(trials, 0);
    name_others(chosen, trials, VERDICT_REGRESSED, "regressed too");
    name_others(chosen, trials, VERDICT_IMPROVED, "improved");
    name_others(chosen, trials, VERDICT_FAILED, "not measured at both ends");
    return chosen;
}
