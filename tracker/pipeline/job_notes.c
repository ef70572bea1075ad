#include "tracker/pipeline/job_notes.h"

#include "tracker/history/acceptances.h"
#include <math.h>

void job_notes_add_choice(const BaseChoice *choice, Summary *summary) {
    g_ptr_array_insert(summary->notes, 0,
                       choice->base ? g_strconcat("the base is ", choice->reason, NULL)
                                    : g_strdup(choice->reason));
    if (choice->real_head) {
        // Its runs are marked dirty to keep them out of history, but it is no working tree.
        summary->head_dirty = false;
        g_ptr_array_insert(
            summary->notes, 1,
            g_strdup_printf("the head was measured as the test merge %.8s", choice->head));
    }
    if (choice->warning) {
        g_ptr_array_add(summary->warnings, g_strdup(choice->warning));
    }
}

// In percent: to the worse end of the interval, and on to a multiple of five.
static double size_to_accept(const VerdictRow *row) {
    double size =
        row->better == BETTER_LOWER ? fmax(row->change, row->high) : -fmin(row->change, row->low);
    return 5 * floor(20 * size + 1);
}

// Whoever reads a failed job may never have used paceline.
void job_notes_add_next_steps(const BaseChoice *choice, Summary *summary) {
    const char *series = NULL;
    double size = NAN;
    for (guint i = 0; choice->base != NULL && i < summary->rows->len; i++) {
        const VerdictRow *row = summary->rows->pdata[i];
        const char *benchmark = row->series.benchmark;
        if (verdict_row_blocks(row) && g_str_equal(row->rule, THRESHOLD_RULE)) {
            series = series == NULL || g_str_equal(series, benchmark) ? benchmark : "REGEX";
            size = fmax(size, size_to_accept(row));
        }
    }
    if (series != NULL) {
        g_autofree char *up_to =
            isnan(size) ? g_strdup("") : g_strdup_printf(" " ACCEPT_SIZE "%.0f%%", size);
        g_ptr_array_add(
            summary->notes,
            g_strdup_printf(
                "if the slowdown is meant, end a commit's message with the line '" ACCEPT_TRAILER
                ": %s%s reason'%s",
                series, up_to,
                g_str_equal(series, "REGEX") ? ", where REGEX matches the series" : ""));
    }
    if (summary->removal_is_unaccepted) {
        g_ptr_array_add(
            summary->notes,
            g_strdup("a removal fails --strict, unless a commit's message accepts it with "
                     "the line '" ACCEPT_TRAILER ": BENCHMARK reason'"));
    }
}
