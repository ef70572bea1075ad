#include "tracker/rules/judge/excuses.h"

#include <math.h>

void excuses_add(Evidence *evidence, const AcceptedStep *step) {
    if (!accepted_step_covers(step, &evidence->head->series)) {
        return;
    }
    double earlier = evidence->accepted != NULL ? evidence->accepted_up_to : 0;
    // A rate that falls twice by a tenth falls by less than a fifth.
    double together =
        evidence->head->better == BETTER_LOWER ? earlier * step->up_to : -earlier * step->up_to;
    evidence->accepted_up_to = earlier + step->up_to + (isfinite(together) ? together : 0);
    if (evidence->accepted == NULL) {
        evidence->accepted = g_strdup(step->sentence);
    }
}

void excuses_apply(const GPtrArray *steps, GPtrArray *evidence) {
    for (guint i = 0; i < steps->len; i++) {
        for (guint j = 0; j < evidence->len; j++) {
            excuses_add(evidence->pdata[j], steps->pdata[i]);
        }
    }
}

void excuses_warn_of_unused(const GPtrArray *steps, Store *store, const GPtrArray *evidence,
                            GPtrArray *warnings) {
    g_autoptr(GPtrArray) heads = g_ptr_array_sized_new(evidence->len);
    for (guint i = 0; i < evidence->len; i++) {
        g_ptr_array_add(heads, (gpointer)((const Evidence *)evidence->pdata[i])->head);
    }
    accepted_steps_warn_of_unused(steps, store, heads, warnings);
}
