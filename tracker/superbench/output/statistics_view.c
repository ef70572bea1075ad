#include "tracker/superbench/output/statistics_view.h"

#include "tracker/report/text/table.h"
#include "tracker/superbench/output/markup.h"

#include <math.h>

enum {
    MOST_ROWS_SHOWN = 40
};

static void render_rows(const Table *table, guint row_count, const Terminal *terminal,
                        GString *out) {
    table_render(table, terminal, out);
    if (row_count > MOST_ROWS_SHOWN) {
        terminal_appendf(out, terminal, TONE_FAINT, "  and %u more; --json lists all",
                         row_count - MOST_ROWS_SHOWN);
        g_string_append_c(out, '\n');
    }
    g_string_append(out, row_count > 0 ? "\n" : "");
}

void statistics_view_render(const FleetStatistics *statistics, int decimals,
                            const Terminal *terminal, GString *out) {
    g_autoptr(Table) table =
        table_new((const char *const[]){"category", "metric", "statistic", ">value", NULL});
    guint count = 0;
    for (guint i = 0; i < statistics->sections->len; i++) {
        const StatisticSection *section = statistics->sections->pdata[i];
        const char *metric = NULL;
        for (guint j = 0; j < section->rows->len; j++) {
            const StatisticRow *row = &g_array_index(section->rows, StatisticRow, j);
            if (row->metric == NULL || count++ >= MOST_ROWS_SHOWN) {
                continue;
            }
            char value[PYTHON_NUMBER_SIZE];
            table_add(table, TONE_STRONG, metric == NULL ? section->category : "");
            table_add(table, TONE_PLAIN, g_strcmp0(metric, row->metric) != 0 ? row->metric : "");
            table_add(table, TONE_FAINT, row->statistic);
            table_add(table, TONE_PLAIN, markup_statistic_text(row, decimals, value));
            metric = row->metric;
        }
    }
    render_rows(table, count, terminal, out);
    guint nodes = statistics->data->nodes->len;
    g_string_append_printf(out, "%u statistic%s over %u node%s\n", count, count == 1 ? "" : "s",
                           nodes, nodes == 1 ? "" : "s");
}

void statistics_view_put_json(const FleetStatistics *statistics, json_object *object) {
    json_put_integer(object, "node_count", statistics->data->nodes->len);
    json_object *rows = json_put_array(object, "statistics");
    for (guint i = 0; i < statistics->sections->len; i++) {
        const StatisticSection *section = statistics->sections->pdata[i];
        for (guint j = 0; j < section->rows->len; j++) {
            const StatisticRow *source = &g_array_index(section->rows, StatisticRow, j);
            json_object *row = json_add_row(rows);
            json_put_text(row, "category", section->category);
            json_put_text(row, "metric", source->metric);
            json_put_text(row, "statistic", source->statistic);
            json_put_number(row, "value", source->value);
        }
    }
}

void baselines_view_render(const FleetBaselines *baselines, const Terminal *terminal,
                           GString *out) {
    g_autoptr(Table) table = table_new(
        (const char *const[]){"metric", ">baseline", ">values kept", ">outliers dropped", NULL});
    guint trimmed = 0;
    guint computed = 0;
    for (guint i = 0; i < baselines->entries->len; i++) {
        const BaselineEntry *entry = &g_array_index(baselines->entries, BaselineEntry, i);
        computed += entry->computed;
        if (entry->dropped_count > 0 && trimmed++ < MOST_ROWS_SHOWN) {
            table_add(table, TONE_PLAIN, entry->metric);
            table_add(table, TONE_PLAIN, entry->json);
            table_take(table, TONE_PLAIN, g_strdup_printf("%u", entry->value_count));
            table_take(table, TONE_CAUTION, g_strdup_printf("%u", entry->dropped_count));
        }
    }
    render_rows(table, trimmed, terminal, out);
    g_string_append_printf(out, "%u baseline%s computed", computed, computed == 1 ? "" : "s");
    if (computed < baselines->entries->len) {
        g_string_append_printf(out, ", %u kept from the earlier file",
                               baselines->entries->len - computed);
    }
    g_string_append_c(out, '\n');
}

void baselines_view_put_json(const FleetBaselines *baselines, json_object *object) {
    json_object *rows = json_put_array(object, "baselines");
    for (guint i = 0; i < baselines->entries->len; i++) {
        const BaselineEntry *entry = &g_array_index(baselines->entries, BaselineEntry, i);
        char *end = NULL;
        double value = g_ascii_strtod(entry->json, &end);
        json_object *row = json_add_row(rows);
        json_put_text(row, "metric", entry->metric);
        json_put_number(row, "value", end != entry->json ? value : NAN);
        json_put_bool(row, "computed", entry->computed);
        json_put_integer(row, "n", entry->value_count);
        json_put_integer(row, "dropped", entry->dropped_count);
    }
}
