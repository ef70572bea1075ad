#include "tracker/rules/judge/excuses.h"

void excuses_apply(const Acceptances *acceptances, GPtrArray *evidence) {
    for (guint i = 0; i < evidence->len; i++) {
        Evidence *one = evidence->pdata[i];
        if (one->accepted == NULL) {
            one->accepted = g_strdup(acceptances_find(acceptances, &one->head->series));
        }
    }
}

void excuses_warn_of_unused(const Acceptances *acceptances, const GPtrArray *evidence,
                            GPtrArray *warnings) {
    g_autoptr(GPtrArray) heads = g_ptr_array_sized_new(evidence->len);
    for (guint i = 0; i < evidence->len; i++) {
        g_ptr_array_add(heads, (gpointer)((const Evidence *)evidence->pdata[i])->head);
    }
    acceptances_warn_of_unused(acceptances, heads, warnings);
}
