#include "tracker/superbench/analysis/groups.h"

#include "tracker/stats/describe.h"

#include <math.h>
#include <string.h>

static void group_free(gpointer data) {
    Group *group = data;
    g_free(group->name);
    g_array_unref(group->columns);
    g_free(group);
}

static gint compare_groups(gconstpointer left, gconstpointer right) {
    return strcmp((*(Group *const *)left)->name, (*(Group *const *)right)->name);
}

static void warn_unmatched(const RawData *data, const SummaryRule *rule, const GArray *selected,
                           GPtrArray *warnings) {
    const char *const *names = raw_data_columns(data);
    for (guint i = 0; i < rule->patterns->len; i++) {
        const Pattern *pattern = rule->patterns->pdata[i];
        bool matched = false;
        for (guint j = 0; !matched && j < selected->len; j++) {
            matched = pattern_selects(pattern, names[g_array_index(selected, guint, j)]);
        }
        if (!matched) {
            g_ptr_array_add(warnings, pattern_unmatched_warning(pattern, rule->name, names,
                                                                data->columns->len));
        }
    }
}

GPtrArray *groups_select(const RawData *data, const SummaryRule *rule, GPtrArray *warnings,
                         GError **error) {
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func(group_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) selected = g_array_new(FALSE, FALSE, sizeof(guint));
    for (guint column = 0; column < data->columns->len; column++) {
        const char *metric = data->columns->pdata[column];
        if (!patterns_select(rule->patterns, metric)) {
            continue;
        }
        g_autofree char *name = summary_rule_group(rule, metric);
        Group *group = g_hash_table_lookup(by_name, name);
        if (group == NULL) {
            group = g_new(Group, 1);
            *group = (Group){g_steal_pointer(&name), g_array_new(FALSE, FALSE, sizeof(guint))};
            g_hash_table_insert(by_name, group->name, group);
            g_ptr_array_add(groups, group);
        }
        g_array_append_val(group->columns, column);
        g_array_append_val(selected, column);
    }
    warn_unmatched(data, rule, selected, warnings);
    g_ptr_array_sort(groups, compare_groups);
    return raw_data_require_numbers(data, selected, rule->name, error) ? g_steal_pointer(&groups)
                                                                       : NULL;
}

GArray *group_values(const Group *group, const RawData *data) {
    GArray *values =
        g_array_sized_new(FALSE, FALSE, sizeof(double), data->nodes->len * group->columns->len);
    for (guint i = 0; i < data->nodes->len; i++) {
        const RawNode *node = data->nodes->pdata[i];
        for (guint j = 0; j < group->columns->len; j++) {
            double value = node->values[g_array_index(group->columns, guint, j)];
            if (!isnan(value)) {
                g_array_append_val(values, value);
            }
        }
    }
    return values;
}

bool group_is_integers(const Group *group, const RawData *data) {
    for (guint i = 0; i < data->nodes->len; i++) {
        const RawNode *node = data->nodes->pdata[i];
        for (guint j = 0; j < group->columns->len; j++) {
            if (node->kinds[g_array_index(group->columns, guint, j)] != RAW_INTEGER) {
                return false;
            }
        }
    }
    return true;
}

double group_mean(const GArray *values) {
    const double *items = (const double *)values->data;
    for (guint i = 1; i < values->len; i++) {
        if (items[i] != items[0]) {
            return stats_mean(items, values->len);
        }
    }
    return values->len > 0 ? items[0] : NAN;
}
