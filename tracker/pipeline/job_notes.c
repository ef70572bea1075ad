#include "tracker/pipeline/job_notes.h"

#include "tracker/history/acceptances.h"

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

// Whoever reads a failed job may never have used paceline.
void job_notes_add_next_steps(const BaseChoice *choice, Summary *summary) {
    const GPtrArray *rows = summary->rows;
    for (guint i = 0; choice->base != NULL && i < rows->len; i++) {
        const VerdictRow *row = rows->pdata[i];
        if (verdict_row_blocks(row) && g_str_equal(row->rule, THRESHOLD_RULE)) {
            g_ptr_array_add(summary->notes,
                            g_strdup("if the slowdown is meant, end a commit's message with the "
                                     "line '" ACCEPT_TRAILER ": REGEX reason', where REGEX "
                                     "matches the series"));
            return;
        }
    }
}
