#include "tracker/superbench/output/json_files.h"

#include "tracker/formats/superbench/python_number.h"

#include <math.h>
#include <string.h>

// In the order of Field.
static const char *const array_keys[] = {"diagnosis/accept", "diagnosis/issue_num",
                                         "diagnosis/category", "diagnosis/issue_details"};

static void append_escaped(GString *out, gunichar character) {
    static const char specials[] = "\"\\\b\f\n\r\t";
    const char *special = character < 0x80 ? strchr(specials, (int)character) : NULL;
    if (special != NULL) {
        g_string_append_printf(out, "\\%c", "\"\\bfnrt"[special - specials]);
    } else if (character > 0xFFFF) {
        g_string_append_printf(out, "\\u%04x\\u%04x", 0xD800 + ((character - 0x10000) >> 10),
                               0xDC00 + (character & 0x3FF));
    } else {
        g_string_append_printf(out, "\\u%04x", character);
    }
}

// Python keeps to ASCII, which json-c has no option for.
static void append_string(GString *out, const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_string_append_c(out, '"');
    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        if (g_ascii_isprint(*at) && *at != '"' && *at != '\\') {
            g_string_append_c(out, *at);
        } else {
            append_escaped(out, g_utf8_get_char(at));
        }
    }
    g_string_append_c(out, '"');
}

static void append_entry(GString *out, Entry entry, const TableColumn *column) {
    char text[PYTHON_NUMBER_SIZE];
    if (entry.kind == ENTRY_EMPTY || entry.kind == ENTRY_TEXT) {
        append_string(out, entry.kind == ENTRY_TEXT ? entry.text : EMPTY_ENTRY_TEXT);
    } else if (entry.kind == ENTRY_BOOLEAN) {
        g_string_append(out, entry.number != 0 ? "true" : "false");
    } else if (isinf(entry.number)) {
        g_string_append(out, "null");
    } else if (column->integers) {
        g_string_append(out, python_number_whole(entry.number, text));
    } else {
        g_string_append(out, python_number_repr(python_number_through_json(entry.number), text));
    }
}

static void append_members(GString *out, const DiagnosisTable *table, const NodeDiagnosis *row,
                           bool in_array) {
    for (guint i = 0; i < table->columns->len; i++) {
        const TableColumn *column = &g_array_index(table->columns, TableColumn, i);
        g_string_append(out, in_array ? ",\n        " : i > 0 ? ", " : "");
        append_string(out, in_array && column->field != FIELD_METRIC ? array_keys[column->field]
                                                                     : column->name);
        g_string_append(out, ": ");
        append_entry(out, diagnosis_table_entry(table, row, column), column);
    }
}

static void flush(GString *out, FILE *stream) {
    fwrite(out->str, 1, out->len, stream);
    g_string_truncate(out, 0);
}

void json_files_write_lines(const DiagnosisTable *table, FILE *stream) {
    g_autoptr(GString) out = g_string_new(NULL);
    for (guint i = 0; i < table->rows->len; i++) {
        const NodeDiagnosis *row = table->rows->pdata[i];
        g_string_append_c(out, '{');
        append_members(out, table, row, false);
        g_string_append(out, ", \"index\": ");
        append_string(out, row->raw->name);
        flush(g_string_append(out, "}\n"), stream);
    }
}

void json_files_write_array(const DiagnosisTable *table, FILE *stream) {
    g_autoptr(GString) out = g_string_new("[");
    for (guint i = 0; i < table->rows->len; i++) {
        const NodeDiagnosis *row = table->rows->pdata[i];
        g_string_append(out, "\n    {\n        \"index\": ");
        append_string(out, row->raw->name);
        append_members(out, table, row, true);
        flush(g_string_append(out, i + 1 < table->rows->len ? "\n    }," : "\n    }\n"), stream);
    }
    flush(g_string_append_c(out, ']'), stream);
}

void json_files_write_baselines(const FleetBaselines *baselines, FILE *stream) {
    g_autoptr(GString) out = g_string_new("{");
    for (guint i = 0; i < baselines->entries->len; i++) {
        const BaselineEntry *entry = &g_array_index(baselines->entries, BaselineEntry, i);
        g_string_append(out, "\n  ");
        append_string(out, entry->metric);
        g_string_append_printf(out, ": %s%c", entry->json,
                               i + 1 < baselines->entries->len ? ',' : '\n');
    }
    flush(g_string_append_c(out, '}'), stream);
}
