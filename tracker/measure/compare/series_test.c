#include "tracker/measure/compare/series_test.h"

#include <math.h>
#include <string.h>

// How many rules would be broken if the change were exactly this.
static int count_broken_rules(const SeriesTest *series_test, const Change *change, double size) {
    g_autoptr(GPtrArray) evidence = evidence_array_new();
    Evidence *supposed = evidence_new(series_test->run, series_test->head);
    supposed->comparison =
        comparison_of((Change){change->base, change->head, size, NAN, NAN}, 1, "pairs");
    g_ptr_array_add(evidence, supposed);
    g_autoptr(Summary) summary = summary_new(series_test->run->commit, false, NULL);
    judge_apply(series_test->judge, evidence, true, summary);
    int count = 0;
    for (guint i = 0; i < summary->rows->len; i++) {
        const VerdictRow *row = summary->rows->pdata[i];
        count += row->verdict == VERDICT_REGRESSED && strcmp(row->rule, THRESHOLD_RULE) != 0;
    }
    return count;
}

// A rule is settled once its criterion says the same over the whole interval.
static bool is_clear(const Change *change, const void *context) {
    const SeriesTest *series_test = context;
    bool has_threshold = !isnan(judge_threshold(series_test->judge, series_test->head));
    if (has_threshold && !sequential_test_is_clear(change, series_test->threshold)) {
        return false;
    }
    int broken = count_broken_rules(series_test, change, change->change);
    return count_broken_rules(series_test, change, change->low) == broken &&
           count_broken_rules(series_test, change, change->high) == broken;
}

SeriesTest *series_test_new(const Judge *judge, const Run *run, const Measurement *base,
                            const Measurement *head, double alpha, bool may_overlap) {
    double threshold = judge_threshold(judge, head);
    SeriesTest *series_test = g_new(SeriesTest, 1);
    *series_test = (SeriesTest){
        .judge = judge,
        .run = run,
        .base = base,
        .head = head,
        .threshold = isnan(threshold) ? CONFIG_DEFAULT_THRESHOLD : threshold,
        .urgent = judge_needs_base(judge, head),
        .muted = judge_is_muted(judge, head),
        .sequential_test = sequential_test_new(alpha, may_overlap, is_clear, series_test),
    };
    return series_test;
}

void series_test_free(SeriesTest *series_test) {
    sequential_test_free(series_test->sequential_test);
    g_free(series_test);
}

bool series_test_is_void(const SeriesTest *series_test) {
    return series_test->base->status != STATUS_OK || series_test->head->status != STATUS_OK;
}

// A series is muted for its noise, so proving it unchanged would take the whole budget for nothing.
bool series_test_is_open(const SeriesTest *series_test) {
    const SequentialTest *sequential_test = series_test->sequential_test;
    bool looks_unchanged = sequential_test->pairs > 0 &&
                           fabs(sequential_test->result.change) <= series_test->threshold;
    return series_test->urgent && !sequential_test->settled && !series_test_is_void(series_test) &&
           !(series_test->muted && looks_unchanged);
}

void series_test_catch_up(SeriesTest *series_test) {
    const GArray *base = series_test->base->samples;
    const GArray *head = series_test->head->samples;
    for (guint i = series_test->sequential_test->streams[PAIR_SOLO].base->len;
         i < MIN(base->len, head->len); i++) {
        sequential_test_add(series_test->sequential_test, PAIR_SOLO, g_array_index(base, double, i),
                            g_array_index(head, double, i));
    }
}
