#include "tracker/rules/judge/scaling_blame.h"

#include "tracker/rules/sweeps/scaling_series.h"
#include "tracker/rules/sweeps/scaling_sweep.h"

#include <math.h>

// The one nearer to zero, or zero if they point different ways.
static double shared_part(double left, double right) {
    return fmax(fmin(left, right), fmin(fmax(left, right), 0));
}

static double bound_or_change(double bound, const Comparison *comparison) {
    return isnan(bound) ? comparison->change : bound;
}

static double inverse_change(double change) {
    return change > -1 ? 1 / (1 + change) - 1 : INFINITY;
}

// The change in speed-up if the reference had stayed as it was.
static Change own_change(const Evidence *own) {
    const Comparison *comparison = &own->comparison;
    if (isnan(comparison->base)) {
        return (Change){.low = -INFINITY, .high = INFINITY};
    }
    Change change = {.change = comparison->change,
                     .low = bound_or_change(comparison->low, comparison),
                     .high = bound_or_change(comparison->high, comparison)};
    return own->head->better == BETTER_HIGHER ? change
                                              : (Change){.change = inverse_change(change.change),
                                                         .low = inverse_change(change.high),
                                                         .high = inverse_change(change.low)};
}

static void explain(Evidence *evidence, const Evidence *own, double threshold) {
    const char *metric = own->head->series.metric;
    Verdict whole = comparison_verdict(evidence->shown, threshold, BETTER_HIGHER);
    if (whole == comparison_verdict(&evidence->comparison, threshold, BETTER_HIGHER)) {
        return;
    }
    if (whole == VERDICT_INCONCLUSIVE) {
        evidence_note(evidence, "at this count %s is clear; the doubt lies with the reference",
                      metric);
    } else {
        bool fell = whole == VERDICT_REGRESSED;
        evidence_note(evidence,
                      "at this count %s did not %s, so the %s is put down to the reference", metric,
                      fell ? "regress" : "improve", fell ? "fall" : "rise");
    }
}

static void narrow(Evidence *evidence, const Evidence *own, double threshold) {
    Comparison *judged = &evidence->comparison;
    const Comparison *whole = evidence->shown = g_memdup2(judged, sizeof *judged);
    Change borne_out = own_change(own);
    judged->change = shared_part(whole->change, borne_out.change);
    judged->low = shared_part(bound_or_change(whole->low, whole), borne_out.low);
    judged->high = shared_part(bound_or_change(whole->high, whole), borne_out.high);
    explain(evidence, own, isnan(threshold) ? CONFIG_DEFAULT_THRESHOLD : threshold);
}

static void pass_on_excuse(Evidence *evidence, const Evidence *own, const Config *config) {
    const Series *series = &own->head->series;
    const char *mute =
        config_judging(config, series->benchmark, series->variant, series->metric).mute;
    if (evidence->accepted == NULL) {
        evidence->accepted = mute ? g_strconcat("muted: ", mute, NULL) : g_strdup(own->accepted);
        evidence->accepted_up_to = mute ? INFINITY : own->accepted_up_to;
    }
}

static char *key_with_metric(const Evidence *evidence, const char *metric) {
    Series series = evidence->head->series;
    series.metric = (char *)metric;
    return series_machine_key(evidence->run->machine->name, series.benchmark, &series);
}

static GHashTable *index_evidence(const GPtrArray *all) {
    GHashTable *by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len; i++) {
        Evidence *one = all->pdata[i];
        g_hash_table_insert(by_key, key_with_metric(one, one->head->series.metric), one);
    }
    return by_key;
}

void scaling_blame_points(const GPtrArray *evidence, const Judge *judge, const Config *config) {
    g_autoptr(GHashTable) by_key = NULL;
    for (guint i = 0; i < evidence->len; i++) {
        Evidence *one = evidence->pdata[i];
        if (!scaling_is_derived(one->head) || isnan(one->comparison.base) || one->shown != NULL) {
            continue;
        }
        by_key = by_key != NULL ? by_key : index_evidence(evidence);
        const Series *series = &one->head->series;
        Judging judging = config_judging(config, series->benchmark, series->variant, NULL);
        g_autofree char *key = key_with_metric(one, scaling_metric(&judging.scaling));
        const Evidence *own = g_hash_table_lookup(by_key, key);
        if (own != NULL) {
            narrow(one, own, judge_threshold(judge, one->head));
            pass_on_excuse(one, own, config);
        }
    }
}
