#include "tracker/measure/compare/case_comparison.h"
#include "tracker/stats/describe.h"

#include <math.h>

#include "tracker/measure/pairs/conclusion.h"
#include "tracker/measure/target/instruction_count.h"

// Counts that differ by less are the same for any threshold.
#define SAME_COUNT 0.001
// How many times the gap between two counts of the base a change must be.
#define DOUBTS_IN_A_MARGIN 30

CaseComparison *case_comparison_new(Target *base, Target *head, double budget_s) {
    CaseComparison *comparison = g_new0(CaseComparison, 1);
    comparison->pairs = target_sampler_new(base, head);
    comparison->driver = pair_driver_new(&comparison->pairs->sampler,
                                         &(StoppingRule){.budget_s = budget_s}, g_random_int());
    return comparison;
}

void case_comparison_free(CaseComparison *comparison) {
    pair_driver_free(comparison->driver);
    target_sampler_free(comparison->pairs);
    g_free(comparison);
}

void case_comparison_abandon(CaseComparison *comparison, const char *reason) {
    Target *head = comparison->pairs->sides[HEAD];
    comparison->abandoned = target_ok(head);
    if (comparison->abandoned) {
        target_fail(head, STATUS_NO_VALUE, reason, "", NULL);
    }
}

static double count_of(const Target *target) {
    const Measurement *counted = target ? instruction_count_of(target) : NULL;
    return counted ? g_array_index(counted->samples, double, 0) : NAN;
}

// Threads and clocks make some programs count differently each time, which a second count shows.
bool case_comparison_count(CaseComparison *comparison, GError **error) {
    Target *base = comparison->pairs->sides[BASE];
    Target *head = comparison->pairs->sides[HEAD];
    if (comparison->pairs->sampler.is_identical || !target_ok(head)) {
        return true;
    }
    double started_s = session_now_s();
    if (!instruction_count_add(head, error) ||
        (base != NULL && !instruction_count_add(base, error))) {
        return false;
    }
    double again = count_of(base);
    bool counted = !(fabs(count_of(head) / again - 1) > SAME_COUNT) ||
                   instruction_count_take(base, &again, error);
    comparison->count_doubt = isnan(again) ? INFINITY : fabs(log(again / count_of(base)));
    comparison->driver->spent_s += session_now_s() - started_s;
    return counted;
}

static bool conclude_count(const CaseComparison *comparison, Evidence *evidence) {
    double margin = DOUBTS_IN_A_MARGIN * comparison->count_doubt;
    double base = count_of(comparison->pairs->sides[BASE]);
    if (isnan(base)) {
        return false;
    }
    evidence->comparison = comparison_of(
        change_with_margins(base, count_of(comparison->pairs->sides[HEAD]), margin, margin, true),
        1, "count");
    if (margin > SAME_COUNT) {
        evidence_note(evidence, "the program does not count the same in every run");
    }
    return true;
}

static bool conclude_series(const CaseComparison *comparison, guint series, Evidence *evidence) {
    if (!target_sampler_both_ok(comparison->pairs) || evidence->head->status != STATUS_OK) {
        return false;
    }
    if (comparison->pairs->sampler.is_identical) {
        double level = evidence->comparison.head;
        evidence->comparison = comparison_of((Change){level, level, 0, 0, 0}, 1, METHOD_IDENTICAL);
        return true;
    }
    if (*evidence->head->series.index != '\0') {
        return conclude_count(comparison, evidence);
    }
    return conclusion_of_series(comparison->driver, series, &evidence->comparison, evidence->notes);
}

// Changes between pairs can be added up along a branch, whichever machines measured them.
static void record_change(const Target *base, Target *head, guint series, const Comparison *found) {
    if (base->source == head->source || !isfinite(found->change)) {
        return;
    }
    PairedChange change = {found->change, stats_finite_or_unknown(found->low),
                           stats_finite_or_unknown(found->high),
                           stats_finite_or_unknown(found->as_built)};
    ((Measurement *)head->run->measurements->pdata[series])->paired =
        g_memdup2(&change, sizeof change);
    run_take_detail(head->run, DETAIL_BASE, g_strdup(base->source->commit->id));
}

void case_comparison_conclude(CaseComparison *comparison, GPtrArray *evidence) {
    const Target *base = comparison->pairs->sides[BASE];
    Target *head = comparison->pairs->sides[HEAD];
    for (guint i = 0; i < head->run->measurements->len; i++) {
        Evidence *item = evidence_new(head->run, head->run->measurements->pdata[i]);
        if (base != NULL && conclude_series(comparison, i, item)) {
            record_change(base, head, i, &item->comparison);
        } else if (base != NULL && !target_ok(base) && item->head->status == STATUS_OK) {
            item->base_is_broken = run_status(base->run) == STATUS_BUILD_FAILED;
            evidence_note(item, "the base could not be measured: %s", base->run->failure);
        } else if (target_sampler_both_ok(comparison->pairs)) {
            evidence_note(item, "the base does not give this metric");
        }
        g_ptr_array_add(evidence, item);
    }
}
