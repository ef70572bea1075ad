#include "tracker/report/summary/folded_summary.h"

#include "base/text/units.h"
#include "tracker/stats/describe.h"
#include "tracker/stats/fold.h"

#include <math.h>
#include <string.h>

enum {
    MOST_INDICES_NAMED = 8,
    MOST_UNFOLDED = 3,
    MOST_NEW_UNFOLDED = 40,
    MOST_KEPT_FOR_PLACEMENT = 10
};

static void made_row_free(gpointer data) {
    VerdictRow *row = data;
    g_free(row->name);
    g_ptr_array_unref(row->notes);
    g_free(row);
}

void folded_summary_clear(FoldedSummary *folded) {
    g_ptr_array_unref(folded->summary.rows);
    g_ptr_array_unref(folded->made);
}

// Under `format`, what the importer read as an index ends the metric, as in `scan/time:3`.
static const char *index_of(const VerdictRow *row) {
    const char *colon = *row->series.index == '\0' ? strrchr(row->series.metric, ':') : NULL;
    bool is_index = colon != NULL && colon[1 + strspn(colon + 1, "0123456789")] == '\0';
    return is_index ? colon + 1 : row->series.index;
}

static char *folded_name(const VerdictRow *row) {
    Series whole = row->series;
    size_t in_metric = *whole.index == '\0' ? strlen(index_of(row)) + 1 : 0;
    g_autofree char *metric = g_strndup(whole.metric, strlen(whole.metric) - in_metric);
    whole.metric = metric;
    whole.index = "*";
    return series_name(&whole);
}

// The rows that share the key with this one so far.
static GPtrArray *rows_like(GHashTable *groups, const VerdictRow *row, bool with_verdict) {
    g_autofree char *name = folded_name(row);
    char *key =
        g_strdup_printf("%s\n%s\n%s\n%d %d %s", row->machine, name, row->rule,
                        with_verdict ? (int)row->verdict : -1, with_verdict ? (int)row->status : -1,
                        with_verdict ? row->excuse : "");
    GPtrArray *rows = g_hash_table_lookup(groups, key);
    if (rows == NULL) {
        rows = g_ptr_array_new();
        g_hash_table_insert(groups, g_steal_pointer(&key), rows);
    }
    g_free(key);
    return rows;
}

static char *describe_fold(const GPtrArray *group, guint table_size, const Fold *fold) {
    VerdictRow *const *rows = (VerdictRow *const *)group->pdata;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u", group->len);
    if (group->len < table_size) {
        g_string_append_printf(text, " of %u", table_size);
    }
    g_string_append(text, " indices");
    for (guint i = 0; group->len < table_size && group->len <= MOST_INDICES_NAMED && i < group->len;
         i++) {
        g_string_append_printf(text, "%s%s%s", i == 0 ? " (" : ", ", index_of(rows[i]),
                               i + 1 == group->len ? ")" : "");
    }
    g_autofree char *min = units_format(fold->min, rows[0]->unit);
    g_autofree char *mean = units_format(fold->mean, rows[0]->unit);
    g_autofree char *max = units_format(fold->max, rows[0]->unit);
    if (*mean != '\0') {
        g_string_append_printf(text, ": min %s, mean %s, max %s", min, mean, max);
    }
    if (fold->standout >= 0) {
        g_string_append_printf(text, "; :%s stands out", index_of(rows[fold->standout]));
    }
    return g_string_free(text, FALSE);
}

static bool all_have_note(const GPtrArray *group, const char *note) {
    bool all = true;
    for (guint i = 0; all && i < group->len; i++) {
        const VerdictRow *row = group->pdata[i];
        all = g_ptr_array_find_with_equal_func(row->notes, note, g_str_equal, NULL);
    }
    return all;
}

static VerdictRow *fold_rows(const GPtrArray *group, guint table_size) {
    VerdictRow *const *rows = (VerdictRow *const *)group->pdata;
    g_autofree double *heads = g_new(double, group->len);
    g_autofree double *bases = g_new(double, group->len);
    VerdictRow *folded = g_memdup2(rows[0], sizeof *folded);
    for (guint i = 0; i < group->len; i++) {
        heads[i] = rows[i]->head;
        bases[i] = rows[i]->base;
        folded->n = MIN(folded->n, rows[i]->n);
        folded->detectable = fmax(folded->detectable, rows[i]->detectable);
        folded->needed_s = fmax(folded->needed_s, rows[i]->needed_s);
    }
    Fold fold = stats_fold(heads, group->len);
    folded->name = folded_name(rows[0]);
    folded->head = fold.mean;
    folded->base = stats_mean(bases, group->len);
    folded->change = folded->head == folded->base ? 0 : folded->head / folded->base - 1;
    folded->low = folded->high = NAN;
    folded->notes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(folded->notes, describe_fold(group, table_size, &fold));
    for (guint i = 0; i < rows[0]->notes->len; i++) {
        if (all_have_note(group, rows[0]->notes->pdata[i])) {
            g_ptr_array_add(folded->notes, g_strdup(rows[0]->notes->pdata[i]));
        }
    }
    return folded;
}

static char *case_and_verdict(const VerdictRow *row) {
    Series whole_case = row->series;
    whole_case.metric = (char *)verdict_name(row->verdict);
    return series_machine_key(row->machine, row->series.benchmark, &whole_case);
}

static GPtrArray *rows_to_show(const Summary *whole, bool all) {
    g_autoptr(GHashTable) times = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; !all && i < whole->rows->len; i++) {
        const VerdictRow *row = whole->rows->pdata[i];
        if (!row->is_derived && g_str_equal(row->rule, THRESHOLD_RULE)) {
            g_hash_table_add(times, case_and_verdict(row));
        }
    }
    GPtrArray *rows = g_ptr_array_new();
    for (guint i = 0; i < whole->rows->len; i++) {
        VerdictRow *row = whole->rows->pdata[i];
        g_autofree char *key = row->is_derived ? case_and_verdict(row) : NULL;
        if (key == NULL || !g_hash_table_contains(times, key)) {
            g_ptr_array_add(rows, row);
        }
    }
    return rows;
}

FoldedSummary folded_summary_of(const Summary *whole, bool all) {
    g_autoptr(GPtrArray) rows = rows_to_show(whole, all);
    FoldedSummary folded = {*whole, g_ptr_array_new_with_free_func(made_row_free)};
    folded.summary.rows = g_ptr_array_new();
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < rows->len; i++) {
        VerdictRow *row = rows->pdata[i];
        if (!all && *index_of(row) != '\0') {
            g_ptr_array_add(rows_like(groups, row, true), row);
            g_ptr_array_add(rows_like(groups, row, false), row);
        }
    }
    for (guint i = 0; i < rows->len; i++) {
        VerdictRow *row = rows->pdata[i];
        const GPtrArray *group = *index_of(row) != '\0' ? rows_like(groups, row, true) : NULL;
        if (group == NULL || group->len < FOLD_FEWEST_VALUES) {
            g_ptr_array_add(folded.summary.rows, row);
        } else if (group->pdata[0] == row) {
            VerdictRow *made = fold_rows(group, rows_like(groups, row, false)->len);
            g_ptr_array_add(folded.made, made);
            g_ptr_array_add(folded.summary.rows, made);
        }
    }
    return folded;
}

static double worsening(const VerdictRow *row) {
    return isnan(row->change)            ? -INFINITY
           : row->better == BETTER_LOWER ? row->change
                                         : -row->change;
}

static int worst_first(gconstpointer left, gconstpointer right) {
    double one = worsening(*(VerdictRow *const *)left);
    double other = worsening(*(VerdictRow *const *)right);
    return (one < other) - (one > other);
}

char *folded_summary_take_line(FoldedSummary *folded, Verdict verdict) {
    g_autoptr(GPtrArray) kept = g_ptr_array_new();
    g_autoptr(GPtrArray) taken = g_ptr_array_new();
    for (guint i = 0, placed = 0; i < folded->summary.rows->len; i++) {
        VerdictRow *row = folded->summary.rows->pdata[i];
        bool stays = row->verdict != verdict || row->suspect ||
                     (row->as_built_differs && placed++ < MOST_KEPT_FOR_PLACEMENT);
        g_ptr_array_add(stays ? kept : taken, row);
    }
    if (taken->len <= (verdict == VERDICT_NEW ? MOST_NEW_UNFOLDED : MOST_UNFOLDED)) {
        return NULL;
    }
    g_ptr_array_unref(folded->summary.rows);
    folded->summary.rows = g_steal_pointer(&kept);
    g_ptr_array_sort(taken, worst_first);
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%u %s%s:", taken->len, verdict_name(verdict),
                    verdict == VERDICT_NEW ? "" : ", worst first");
    for (guint i = 0; i < MOST_UNFOLDED; i++) {
        const VerdictRow *row = taken->pdata[i];
        g_autofree char *change = units_format_change(row->change);
        g_string_append_printf(line, "%s %s%s%s", i > 0 ? "," : "", row->name, *change ? " " : "",
                               change);
    }
    g_string_append_printf(line, " and %u more", taken->len - MOST_UNFOLDED);
    return g_string_free(line, FALSE);
}
