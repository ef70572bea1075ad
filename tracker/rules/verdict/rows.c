#include "tracker/rules/verdict/rows.h"

#include "store/sample_summary.h"
#include "tracker/formats/series/series_failure.h"
#include "tracker/stats/describe.h"

#include <math.h>
#include <string.h>

bool evidence_failed(const Evidence *evidence) {
    return evidence->head->status != STATUS_OK || isnan(evidence->comparison.head);
}

// The head of a paired comparison is the base times the change, which no sample need be near.
double evidence_value(const Evidence *evidence) {
    return evidence->run->origin == ORIGIN_PAIRED ? measurement_summary(evidence->head).level
                                                  : evidence->comparison.head;
}

static void set_excuse(VerdictRow *row, char *excuse) {
    g_free(row->excuse);
    row->excuse = excuse;
}

void row_note(VerdictRow *row, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(row->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

static void set_change(VerdictRow *row, const Comparison *comparison) {
    bool bounded =
        isfinite(comparison->low) && isfinite(comparison->high) && isfinite(comparison->change);
    row->change = stats_finite_or_unknown(comparison->change);
    row->low = bounded ? comparison->low : NAN;
    row->high = bounded ? comparison->high : NAN;
}

VerdictRow *row_add(Summary *summary, const Config *config, const Evidence *evidence,
                    const char *rule, const Comparison *comparison) {
    VerdictRow *row = summary_add_row(summary, evidence->run->machine->name, evidence->head, rule);
    row->base = stats_finite_or_unknown(comparison->base);
    row->head = stats_finite_or_unknown(comparison->head);
    set_change(row, comparison);
    row->n = comparison->n;
    row->method = comparison->method;
    row->layouts = comparison->layouts;
    row->as_built = stats_finite_or_unknown(comparison->as_built);
    row->as_built_differs = comparison->as_built_differs;
    row->base_is_broken = evidence->base_is_broken;
    if (comparison->base == 0 && comparison->head != 0) {
        row_note(row, "the base is 0, so the change has a direction but no size");
    }
    const Series *series = &row->series;
    const char *mute =
        config_judging(config, series->benchmark, series->variant, series->metric).mute;
    if (mute != NULL) {
        set_excuse(row, g_strconcat("muted: ", mute, NULL));
    }
    return row;
}

void row_explain_base(VerdictRow *row, const Evidence *evidence) {
    if (evidence->shown != NULL) {
        set_change(row, evidence->shown);
    }
    for (guint i = 0; i < evidence->notes->len; i++) {
        g_ptr_array_add(row->notes, g_strdup(evidence->notes->pdata[i]));
    }
    if (evidence->accepted == NULL || *row->excuse != '\0' || row->verdict == VERDICT_UNCHANGED ||
        row->verdict == VERDICT_IMPROVED) {
        return;
    }
    if (row->verdict == VERDICT_REGRESSED &&
        comparison_exceeds(&evidence->comparison, evidence->accepted_up_to, row->threshold,
                           row->better)) {
        row_note(row, "that is more than was %s", evidence->accepted);
        row->exceeded_size = evidence->accepted_up_to;
    } else {
        set_excuse(row, g_strdup(evidence->accepted));
        row->accepted = true;
    }
}

static bool same_case(const Series *left, const Series *right) {
    return strcmp(left->benchmark, right->benchmark) == 0 &&
           strcmp(left->variant, right->variant) == 0 &&
           g_strv_equal((const char *const *)left->params, (const char *const *)right->params);
}

static bool whole_case_failed(const Evidence *evidence) {
    const GPtrArray *measurements = evidence->run->measurements;
    for (guint i = 0; i < measurements->len; i++) {
        const Measurement *other = measurements->pdata[i];
        if (other->status != evidence->head->status &&
            same_case(&other->series, &evidence->head->series)) {
            return false;
        }
    }
    return true;
}

static const char *failure_reason(const Evidence *evidence) {
    static const char *const reasons[] = {
        [STATUS_OK] = "it has no samples",
        [STATUS_BUILD_FAILED] = "the build failed",
        [STATUS_CRASHED] = "the run failed",
        [STATUS_TIMED_OUT] = "it timed out",
        [STATUS_NO_VALUE] = "it gave no finite value",
        [STATUS_WRONG] = "the result is wrong",
    };
    const char *failure = series_failure(evidence->run, &evidence->head->series);
    return *failure != '\0' ? failure : reasons[evidence->head->status];
}

void rows_add_failures(Summary *summary, const GPtrArray *evidence) {
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < evidence->len; i++) {
        const Evidence *one = evidence->pdata[i];
        if (one->unselected || !evidence_failed(one)) {
            continue;
        }
        const Series *series = &one->head->series;
        g_autofree char *params = g_strjoinv("\n", series->params);
        if (whole_case_failed(one) &&
            !g_hash_table_add(told, g_strjoin("\n", one->run->id, series->benchmark,
                                              series->variant, params, NULL))) {
            continue;
        }
        VerdictRow *row =
            summary_add_row(summary, one->run->machine->name, one->head, THRESHOLD_RULE);
        row->verdict = VERDICT_FAILED;
        row_note(row, "%s", failure_reason(one));
    }
}

void row_set_verdict(VerdictRow *row, Verdict verdict, const Comparison *comparison) {
    row->verdict = verdict;
    if (verdict == VERDICT_UNCHANGED && comparison->unseen_share > 0) {
        row->unseen_share = comparison->unseen_share;
    }
    if (verdict != VERDICT_INCONCLUSIVE) {
        return;
    }
    // A change shows once it is as large as half of the interval.
    double half_width =
        row->low > -1 ? sqrt((1 + row->high) / (1 + row->low)) - 1 : (row->high - row->low) / 2;
    row->detectable =
        half_width < row->threshold ? row->threshold : stats_finite_or_unknown(half_width);
    row->needed_s = stats_finite_or_unknown(comparison->needed_s);
    row->suspect = comparison->unproved;
}
