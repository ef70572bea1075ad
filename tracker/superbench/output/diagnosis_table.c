#include "tracker/superbench/output/diagnosis_table.h"

#include "tracker/formats/superbench/python_number.h"

#include <math.h>
#include <string.h>

static const TableColumn verdict_columns[] = {
    {.name = "Accept", .field = FIELD_ACCEPT},
    {.name = "Number Of Issues", .field = FIELD_ISSUE_COUNT},
    {.name = "Category", .field = FIELD_CATEGORY},
    {.name = "Defective Details", .field = FIELD_DETAILS},
};

static Entry entry_of_text(const char *text) {
    return (Entry){.kind = *text != '\0' ? ENTRY_TEXT : ENTRY_EMPTY, .text = text};
}

Entry entry_of_raw(const RawNode *node, guint metric) {
    RawKind kind = node->kinds[metric];
    if (kind == RAW_TEXT) {
        return entry_of_text(raw_node_text(node, metric));
    }
    return (Entry){.kind = kind == RAW_MISSING   ? ENTRY_EMPTY
                           : kind == RAW_BOOLEAN ? ENTRY_BOOLEAN
                                                 : ENTRY_NUMBER,
                   .number = node->values[metric]};
}

Entry diagnosis_table_entry(const DiagnosisTable *table, const NodeDiagnosis *row,
                            const TableColumn *column) {
    switch (column->field) {
    case FIELD_ACCEPT:
        return (Entry){.kind = ENTRY_BOOLEAN, .number = !row->defective};
    case FIELD_ISSUE_COUNT:
        return (Entry){.kind = ENTRY_NUMBER, .number = row->findings->len};
    case FIELD_CATEGORY:
        return entry_of_text(row->categories);
    case FIELD_DETAILS:
        return entry_of_text(row->details);
    case FIELD_METRIC:
        break;
    }
    if (table->all) {
        return entry_of_raw(row->raw, column->metric);
    }
    double cell = diagnosis_cell(table->diagnosis, row, column->metric);
    return (Entry){.kind = isnan(cell) ? ENTRY_EMPTY : ENTRY_NUMBER, .number = cell};
}

static gint compare_rows(gconstpointer left, gconstpointer right) {
    const NodeDiagnosis *one = *(NodeDiagnosis *const *)left;
    const NodeDiagnosis *other = *(NodeDiagnosis *const *)right;
    int order = strcmp(other->categories, one->categories);
    return order != 0 ? order : strcmp(other->details, one->details);
}

static gint compare_columns(gconstpointer left, gconstpointer right) {
    return strcmp(((const TableColumn *)left)->name, ((const TableColumn *)right)->name);
}

static Look look_of(const ColumnUse *use, bool all) {
    bool by_variance = use->judge != NULL && use->judge->function == RULE_VARIANCE;
    if (by_variance && !all) {
        return LOOK_PERCENT;
    }
    return by_variance || use->under_value ? LOOK_ROUNDED : LOOK_PLAIN;
}

static bool holds_integers(const DiagnosisTable *table, const TableColumn *column) {
    int decimals = column->look == LOOK_ROUNDED ? table->decimals : 0;
    for (guint i = 0; i < table->rows->len; i++) {
        Entry entry = diagnosis_table_entry(table, table->rows->pdata[i], column);
        if (entry.kind == ENTRY_NUMBER &&
            !python_number_is_whole(python_number_round(entry.number, decimals))) {
            return false;
        }
    }
    return true;
}

static void add_columns(DiagnosisTable *table) {
    const Diagnosis *diagnosis = table->diagnosis;
    for (guint i = 0; i < diagnosis->data->columns->len; i++) {
        TableColumn column = {.name = diagnosis->data->columns->pdata[i],
                              .field = FIELD_METRIC,
                              .metric = i,
                              .look = look_of(&diagnosis->columns[i], table->all)};
        if (table->all || diagnosis->columns[i].selected) {
            g_array_append_val(table->columns, column);
        }
    }
    if (!table->all) {
        g_array_sort(table->columns, compare_columns);
    }
    guint first = table->all ? FIELD_ACCEPT : FIELD_CATEGORY;
    // SuperBench puts them last when it has no defect to report.
    guint place = table->all && diagnosis->defective_count == 0 ? table->columns->len : 0;
    g_array_insert_vals(table->columns, place, verdict_columns + first,
                        G_N_ELEMENTS(verdict_columns) - first);
    for (guint i = 0; i < table->columns->len; i++) {
        TableColumn *column = &g_array_index(table->columns, TableColumn, i);
        column->integers = holds_integers(table, column);
    }
}

DiagnosisTable *diagnosis_table_new(const Diagnosis *diagnosis, bool all, int decimals) {
    DiagnosisTable *table = g_new(DiagnosisTable, 1);
    *table = (DiagnosisTable){diagnosis, all, decimals, g_ptr_array_new(),
                              g_array_new(FALSE, FALSE, sizeof(TableColumn))};
    for (guint i = 0; i < diagnosis->data->nodes->len; i++) {
        if (all || diagnosis->nodes[i].defective) {
            g_ptr_array_add(table->rows, &diagnosis->nodes[i]);
        }
    }
    if (!all) {
        g_ptr_array_sort(table->rows, compare_rows);
    }
    add_columns(table);
    return table;
}

void diagnosis_table_free(DiagnosisTable *table) {
    g_ptr_array_unref(table->rows);
    g_array_unref(table->columns);
    g_free(table);
}
