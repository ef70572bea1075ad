#include "tracker/superbench/analysis/details.h"

#include "base/text/text_order.h"

#include <string.h>

static char *detail_text(const RuleFinding *finding) {
    if (finding->kind == FINDING_MISSING || finding->kind == FINDING_UNMATCHED) {
        return g_strconcat(finding->subject, "_miss", NULL);
    }
    const char *criteria = criteria_text(finding->rule->criteria);
    if (finding->kind == FINDING_COMBINATION) {
        return g_strconcat(finding->subject, ":", criteria, NULL);
    }
    if (finding->rule->function == RULE_VARIANCE) {
        return g_strdup_printf("%s(B/L: %.4f VAL: %.4f VAR: %.2f%% Rule:%s)", finding->subject,
                               finding->baseline, finding->value, finding->x * 100, criteria);
    }
    return g_strdup_printf("%s(VAL: %.4f Rule:%s)", finding->subject, finding->value, criteria);
}

GArray *details_distinct_findings(const GArray *findings, const GPtrArray *rules) {
    guint covered = rules->len;
    while (covered > 0 &&
           ((const Rule *)rules->pdata[covered - 1])->function != RULE_FAILURE_CHECK) {
        covered--;
    }
    GArray *distinct = g_array_sized_new(FALSE, FALSE, sizeof(RuleFinding), findings->len);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < findings->len; i++) {
        const RuleFinding *finding = &g_array_index(findings, RuleFinding, i);
        if (finding->rule->position >= covered || g_hash_table_add(seen, detail_text(finding))) {
            g_array_append_vals(distinct, finding, 1);
        }
    }
    return distinct;
}

static char *sort_and_join(GPtrArray *texts) {
    g_ptr_array_sort(texts, text_order);
    g_ptr_array_add(texts, NULL);
    return g_strjoinv(",", (char **)texts->pdata);
}

char *details_join(const GArray *findings) {
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < findings->len; i++) {
        g_ptr_array_add(texts, detail_text(&g_array_index(findings, RuleFinding, i)));
    }
    return sort_and_join(texts);
}

char *details_join_categories(const GArray *findings) {
    g_autoptr(GPtrArray) categories = g_ptr_array_new();
    for (guint i = 0; i < findings->len; i++) {
        const char *category = g_array_index(findings, RuleFinding, i).category;
        if (*category != '\0' &&
            !g_ptr_array_find_with_equal_func(categories, category, g_str_equal, NULL)) {
            g_ptr_array_add(categories, (gpointer)category);
        }
    }
    return sort_and_join(categories);
}
