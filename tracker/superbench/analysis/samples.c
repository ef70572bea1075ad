#include "tracker/superbench/analysis/samples.h"

#include "tracker/rules/engine/engine.h"
#include "tracker/superbench/analysis/groups.h"

static void sample_free(gpointer data) {
    Sample *sample = data;
    g_free(sample->name);
    g_array_unref(sample->values);
    g_free(sample);
}

static void add_group(GPtrArray *samples, GHashTable *taken, const Group *group,
                      bool for_each_metric, const RawData *data) {
    g_autoptr(GArray) values = group_values(group, data);
    bool whole = group_is_integers(group, data);
    for (guint i = 0; i < (for_each_metric ? group->columns->len : 1); i++) {
        const char *name = for_each_metric
                               ? data->columns->pdata[g_array_index(group->columns, guint, i)]
                               : group->name;
        if (!g_hash_table_contains(taken, name)) {
            Sample *sample = g_new(Sample, 1);
            *sample =
                (Sample){.name = g_strdup(name), .values = g_array_ref(values), .whole = whole};
            g_ptr_array_add(samples, sample);
            g_hash_table_add(taken, sample->name);
        }
    }
}

GPtrArray *samples_collect(const RawData *data, const GPtrArray *summary_rules, GPtrArray *warnings,
                           GError **error) {
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(sample_free);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    guint widest = 0;
    for (guint i = 0; i < summary_rules->len; i++) {
        const SummaryRule *rule = summary_rules->pdata[i];
        g_autoptr(GPtrArray) groups = groups_select(data, rule, warnings, error);
        if (groups == NULL) {
            return NULL;
        }
        for (guint j = 0; j < groups->len; j++) {
            const Group *group = groups->pdata[j];
            add_group(samples, taken, group, rule->pool_by != NULL, data);
            widest = MAX(widest, group->columns->len);
        }
    }
    for (guint i = 0; i < samples->len; i++) {
        Sample *sample = samples->pdata[i];
        sample->whole &= sample->values->len == widest * data->nodes->len;
    }
    return g_steal_pointer(&samples);
}

// A copy without the values that break the rule against the mean of those that remain.
static GArray *without_outliers(GArray *values, const Rule *rule) {
    GArray *kept = g_array_copy(values);
    double *items = (double *)kept->data;
    for (guint before = 0; before != kept->len;) {
        before = kept->len;
        double mean = group_mean(kept);
        guint count = 0;
        for (guint i = 0; i < before; i++) {
            double x = rule->function == RULE_VARIANCE
                           ? deviation_from_baselines(rule, 0, items[i], &mean).change
                           : items[i];
            if (mean == 0 || !criteria_holds(rule->criteria, x)) {
                items[count++] = items[i];
            }
        }
        g_array_set_size(kept, count);
    }
    return kept;
}

static void apply_rule(GPtrArray *samples, const Rule *rule, const GArray *selected) {
    // Hundreds of samples may share one pool, which is worked through once.
    g_autoptr(GHashTable) done = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)g_array_unref,
                                                       (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < selected->len; i++) {
        Sample *sample = samples->pdata[g_array_index(selected, guint, i)];
        g_autoptr(GArray) before = sample->values;
        if (!g_hash_table_contains(done, before)) {
            g_hash_table_insert(done, g_array_ref(before), without_outliers(before, rule));
        }
        sample->values = g_array_ref(g_hash_table_lookup(done, before));
        sample->dropped_count += before->len - sample->values->len;
        if (before->len > 0 || sample->judged_by == NULL) {
            sample->judged_by = rule->name;
        }
    }
}

void samples_drop_outliers(GPtrArray *samples, const GPtrArray *rules, GPtrArray *warnings) {
    g_autofree const char **names = g_new(const char *, samples->len);
    for (guint i = 0; i < samples->len; i++) {
        names[i] = ((const Sample *)samples->pdata[i])->name;
    }
    g_autoptr(Engine) engine = engine_new(rules, names, samples->len);
    guint first_warning = warnings->len;
    engine_warn_unmatched(engine, warnings);
    for (guint i = first_warning; i < warnings->len; i++) {
        g_autofree char *warning = warnings->pdata[i];
        warnings->pdata[i] =
            g_strconcat(warning, " (it sees only what the summary rules select and pool)", NULL);
    }
    for (guint i = 0; i < rules->len; i++) {
        const Rule *rule = rules->pdata[i];
        if (rule->function != RULE_STORE_VALUES) {
            apply_rule(samples, rule, engine_selected(engine, rule));
        }
    }
    for (guint i = samples->len; i-- > 0;) {
        if (((const Sample *)samples->pdata[i])->judged_by == NULL) {
            g_ptr_array_remove_index(samples, i);
        }
    }
}
