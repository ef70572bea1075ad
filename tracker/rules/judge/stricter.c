#include "tracker/rules/judge/stricter.h"

static GPtrArray *copy_of(const GPtrArray *evidence) {
    GPtrArray *copy = evidence_array_new();
    for (guint i = 0; i < evidence->len; i++) {
        g_ptr_array_add(copy, evidence_copy(evidence->pdata[i]));
    }
    return copy;
}

// A rule that does not look at the base knows of no acceptance, yet one may raise its limit.
static bool is_accepted(const GPtrArray *evidence, const VerdictRow *row) {
    bool accepted = false;
    for (guint i = 0; !accepted && !g_str_equal(row->rule, THRESHOLD_RULE) && i < evidence->len;
         i++) {
        const Evidence *one = evidence->pdata[i];
        accepted = one->accepted != NULL && series_equal(&one->head->series, &row->series);
    }
    return accepted;
}

void stricter_apply(const Judge *today, const Judge *earlier, const GPtrArray *evidence,
                    bool partial, Summary *summary) {
    // Judging changes the evidence of a sweep.
    g_autoptr(GPtrArray) copy = earlier ? copy_of(evidence) : NULL;
    judge_apply(today, evidence, partial, summary);
    if (earlier == NULL) {
        return;
    }
    g_autoptr(Summary) other = summary_new(summary->head, false, NULL);
    judge_apply(earlier, copy, true, other);
    for (guint i = other->rows->len; i-- > 0;) {
        const VerdictRow *row = other->rows->pdata[i];
        ExitCode code =
            row->verdict == VERDICT_FAILED ? EXIT_PASS : verdict_row_exit_code(row, false);
        const VerdictRow *own = code != EXIT_PASS ? summary_find_row(summary, row) : NULL;
        if (code != EXIT_PASS && (own == NULL || verdict_row_exit_code(own, false) == EXIT_PASS) &&
            !is_accepted(evidence, row)) {
            g_ptr_array_add(
                summary_take_row(summary, other, i)->notes,
                g_strdup("the head loosens the threshold, a rule or a mute, so the base's "
                         "config judges it"));
        }
    }
    summary_sort(summary);
}
