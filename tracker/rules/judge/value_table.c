#include "tracker/rules/judge/value_table.h"

#include "tracker/rules/verdict/rows.h"

#include <math.h>

static void machine_line_free(gpointer data) {
    MachineLine *line = data;
    g_free(line->evidence);
    g_free(line->values);
    g_hash_table_unref(line->by_metric);
    g_free(line);
}

static MachineLine *machine_line_new(const char *machine, guint column_count) {
    MachineLine *line = g_new(MachineLine, 1);
    *line = (MachineLine){
        .machine = machine,
        .evidence = g_new0(const Evidence *, column_count),
        .values = g_new(double, column_count),
        .by_metric = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                           (GDestroyNotify)g_ptr_array_unref),
    };
    for (guint column = 0; column < column_count; column++) {
        line->values[column] = NAN;
    }
    return line;
}

static char *metric_key(const Series *series, const char *variant) {
    return g_strjoin("\n", series->benchmark, variant, series->metric, series->index, NULL);
}

static void index_by_metric(MachineLine *line, const Evidence *evidence) {
    g_autofree char *key = metric_key(&evidence->head->series, evidence->head->series.variant);
    GPtrArray *siblings = g_hash_table_lookup(line->by_metric, key);
    if (siblings == NULL) {
        siblings = g_ptr_array_new();
        g_hash_table_insert(line->by_metric, g_steal_pointer(&key), siblings);
    }
    g_ptr_array_add(siblings, (gpointer)evidence);
}

// The column of each selected Evidence.
static guint *assign_columns(const GPtrArray *evidence, GPtrArray *columns) {
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    guint *assigned = g_new0(guint, evidence->len);
    for (guint i = 0; i < evidence->len; i++) {
        const Evidence *one = evidence->pdata[i];
        g_autofree char *name = series_name(&one->head->series);
        gpointer column = GUINT_TO_POINTER(columns->len);
        if (!one->unselected && !g_hash_table_lookup_extended(numbers, name, NULL, &column)) {
            column = GUINT_TO_POINTER(columns->len);
            g_hash_table_insert(numbers, name, column);
            g_ptr_array_add(columns, g_steal_pointer(&name));
        }
        assigned[i] = GPOINTER_TO_UINT(column);
    }
    return assigned;
}

ValueTable *value_table_new(const GPtrArray *evidence) {
    ValueTable *table = g_new(ValueTable, 1);
    table->columns = g_ptr_array_new_with_free_func(g_free);
    table->lines = g_ptr_array_new_with_free_func(machine_line_free);
    table->variants = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree guint *columns = assign_columns(evidence, table->columns);
    g_autoptr(GHashTable) lines = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < evidence->len; i++) {
        const Evidence *one = evidence->pdata[i];
        char *machine = one->run->machine->name;
        MachineLine *line = g_hash_table_lookup(lines, machine);
        if (line == NULL) {
            line = machine_line_new(machine, table->columns->len);
            g_hash_table_insert(lines, machine, line);
            g_ptr_array_add(table->lines, line);
        }
        index_by_metric(line, one);
        g_hash_table_add(table->variants, one->head->series.variant);
        if (!one->unselected) {
            line->evidence[columns[i]] = one;
            line->values[columns[i]] = evidence_failed(one) ? NAN : evidence_value(one);
        }
    }
    return table;
}

void value_table_free(ValueTable *table) {
    g_ptr_array_unref(table->columns);
    g_ptr_array_unref(table->lines);
    g_hash_table_unref(table->variants);
    g_free(table);
}

static bool has_all(const Series *series, char **params) {
    for (; *params != NULL; params++) {
        if (!g_strv_contains((const char *const *)series->params, *params)) {
            return false;
        }
    }
    return true;
}

const Evidence *machine_line_counterpart(const MachineLine *line, const Series *series,
                                         const char *variant) {
    g_autofree char *key = metric_key(series, variant);
    const GPtrArray *candidates = g_hash_table_lookup(line->by_metric, key);
    const Evidence *best = NULL;
    for (guint i = 0; candidates != NULL && i < candidates->len; i++) {
        const Evidence *candidate = candidates->pdata[i];
        char **params = candidate->head->series.params;
        if (has_all(series, params) &&
            (best == NULL || g_strv_length(params) > g_strv_length(best->head->series.params))) {
            best = candidate;
        }
    }
    return best;
}
