// What `check` says of the latest results.
#include "tracker/report/dashboard/sections.h"
#include "tracker/report/summary/verdicts.h"

#include <math.h>

// A wrong baseline file breaks a rule for every metric of every node.
#define MOST_BROKEN_RULES 5000

static bool is_fault(const VerdictRow *row) {
    return row->verdict == VERDICT_REGRESSED || row->verdict == VERDICT_FAILED;
}

static void add_row(json_object *rows, const Head *head, const VerdictRow *row, int series) {
    json_object *object = json_add_row(rows);
    json_put_integer(object, "series", series);
    json_put_integer(object, "commit", head->position);
    json_put_bool(object, "dirty", head->dirty);
    json_put_text(object, "name", row->name);
    json_put_text(object, "index", row->series.index);
    json_put_text(object, "machine", row->machine);
    json_put_text(object, "verdict", verdict_name(row->verdict));
    json_put_text(object, "rule", row->rule);
    json_put_text(object, "unit", row->unit);
    json_put_text(object, "gravity",
                  *row->excuse != '\0' ? "excused"
                  : row->warn_only     ? "warn"
                                       : "fail");
    section_put_change(object, (Change){row->base, row->head, row->change, row->low, row->high});
    g_autoptr(GPtrArray) remarks = verdicts_remarks(row);
    json_put_texts(object, "remarks", remarks);
}

guint section_put_verdicts(json_object *data, const StatusTable *status_table, bool *open) {
    json_object *rows = json_put_array(data, "verdicts");
    guint broken = 0;
    guint others = 0;
    for (guint i = 0; i < status_table->heads->len; i++) {
        const Head *head = status_table->heads->pdata[i];
        for (guint j = 0; j < head->rows->len; j++) {
            const VerdictRow *row = head->rows->pdata[j];
            bool of_threshold = !isnan(row->threshold);
            if (!of_threshold && !is_fault(row)) {
                continue;
            }
            int series = status_table_find(status_table, row->machine, &row->series);
            if (is_fault(row) && *row->excuse == '\0' && series >= 0) {
                open[series] = true;
            }
            others += is_fault(row) && *row->excuse == '\0' && series < 0;
            if (of_threshold || ++broken <= MOST_BROKEN_RULES) {
                add_row(rows, head, row, series);
            }
        }
    }
    json_put_integer(data, "verdicts_left_out", broken - MIN(broken, MOST_BROKEN_RULES));
    return others;
}
