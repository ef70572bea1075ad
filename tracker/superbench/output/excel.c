#include "tracker/superbench/output/excel.h"

#ifdef PACELINE_HAS_XLSXWRITER

#include "tracker/formats/superbench/python_number.h"

#include <math.h>
#include <xlsxwriter.h>

#define ELLIPSIS "\u2026"

enum {
    // Excel counts UTF-16 units, of which a text has no more than it has bytes.
    CELL_BYTE_LIMIT = 32767,
    VIOLATION_FILL = 0xFFC7CE,
    VIOLATION_INK = 0x9C0006,
    NAME_WIDTH = 24,
    LONG_TEXT_WIDTH = 60
};

typedef struct {
    lxw_workbook *workbook;
    lxw_worksheet *sheet; // the one being written, row by row
    lxw_format *heading;
    lxw_format *centred;
    lxw_format *metric[2][2]; // by whether it is a percentage, then by whether it violates a rule
    lxw_error failure;        // the first
} Book;

bool excel_is_available(G_GNUC_UNUSED GError **error) {
    return true;
}

static void add_formats(Book *book) {
    book->heading = workbook_add_format(book->workbook);
    format_set_bold(book->heading);
    book->centred = workbook_add_format(book->workbook);
    format_set_align(book->centred, LXW_ALIGN_CENTER);
    format_set_align(book->centred, LXW_ALIGN_VERTICAL_CENTER);
    for (int percent = 0; percent < 2; percent++) {
        for (int violates = 0; violates < 2; violates++) {
            lxw_format *format = workbook_add_format(book->workbook);
            book->metric[percent][violates] = format;
            if (percent) {
                format_set_num_format(format, "0.00%");
            }
            if (violates) {
                format_set_bg_color(format, VIOLATION_FILL);
                format_set_font_color(format, VIOLATION_INK);
            }
        }
    }
}

static void note_result(Book *book, lxw_error result) {
    book->failure = book->failure != LXW_NO_ERROR ? book->failure : result;
}

static void put_text(Book *book, guint row, guint column, const char *text, lxw_format *format) {
    g_autofree char *shortened = NULL;
    if (strlen(text) > CELL_BYTE_LIMIT) {
        const char *cut = g_utf8_find_prev_char(text, text + CELL_BYTE_LIMIT - strlen(ELLIPSIS));
        text = shortened = g_strdup_printf("%.*s" ELLIPSIS, (int)(cut - text), text);
    }
    note_result(book, worksheet_write_string(book->sheet, row, (lxw_col_t)column, text, format));
}

static void put_entry(Book *book, guint row, guint column, Entry entry, lxw_format *format) {
    lxw_col_t place = (lxw_col_t)column;
    if (entry.kind == ENTRY_TEXT) {
        put_text(book, row, column, entry.text, format);
    } else if (entry.kind == ENTRY_BOOLEAN) {
        note_result(book,
                    worksheet_write_boolean(book->sheet, row, place, entry.number != 0, format));
    } else if (entry.kind == ENTRY_NUMBER && isinf(entry.number)) {
        put_text(book, row, column, entry.number > 0 ? "inf" : "-inf", format);
    } else if (entry.kind == ENTRY_NUMBER && !isnan(entry.number)) {
        note_result(book, worksheet_write_number(book->sheet, row, place, entry.number, format));
    }
}

static bool start_sheet(Book *book, const char *name) {
    book->sheet = workbook_add_worksheet(book->workbook, name);
    if (book->sheet == NULL) {
        note_result(book, LXW_ERROR_CREATING_TMPFILE);
        return false;
    }
    worksheet_set_column(book->sheet, 0, 0, NAME_WIDTH, NULL);
    worksheet_activate(book->sheet);
    return true;
}

static void add_raw_sheet(Book *book, const RawData *data) {
    if (!start_sheet(book, "Raw Data")) {
        return;
    }
    worksheet_freeze_panes(book->sheet, 1, 1);
    for (guint i = 0; i < data->columns->len; i++) {
        put_text(book, 0, i + 1, data->columns->pdata[i], book->heading);
    }
    for (guint i = 0; i < data->nodes->len; i++) {
        const RawNode *node = data->nodes->pdata[i];
        put_text(book, i + 1, 0, node->name, book->heading);
        for (guint j = 0; j < node->width; j++) {
            put_entry(book, i + 1, j + 1, entry_of_raw(node, j), NULL);
        }
    }
}

static bool book_open(Book *book, const char *path, guint widest, GError **error) {
    if (widest >= LXW_COL_MAX) {
        g_set_error(error, EXCEL_ERROR, 0,
                    "a sheet would need %u columns, and Excel has %d; choose another "
                    "--output-file-format",
                    widest + 1, LXW_COL_MAX);
        return false;
    }
    // Rows go to a temporary file as they come, so that a large fleet needs little memory.
    lxw_workbook_options options = {.constant_memory = LXW_TRUE, .tmpdir = (char *)g_get_tmp_dir()};
    *book = (Book){.workbook = workbook_new_opt(path, &options)};
    add_formats(book);
    return true;
}

static bool book_close(Book *book, GError **error) {
    note_result(book, workbook_close(book->workbook));
    if (book->failure != LXW_NO_ERROR) {
        g_set_error(error, EXCEL_ERROR, 0, "cannot write the workbook: %s",
                    lxw_strerror(book->failure));
    }
    return book->failure == LXW_NO_ERROR;
}

static void put_diagnosis_row(Book *book, const DiagnosisTable *table, guint position) {
    const NodeDiagnosis *row = table->rows->pdata[position];
    g_autofree bool *violates = g_new0(bool, row->raw->width + 1);
    for (guint i = 0; i < row->findings->len; i++) {
        const RuleFinding *finding = &g_array_index(row->findings, RuleFinding, i);
        violates[finding->column] |= finding->kind == FINDING_VIOLATION;
    }
    put_text(book, position + 1, 0, row->raw->name, book->heading);
    for (guint i = 0; i < table->columns->len; i++) {
        const TableColumn *column = &g_array_index(table->columns, TableColumn, i);
        lxw_format *format =
            column->field == FIELD_METRIC
                ? book->metric[column->look == LOOK_PERCENT][violates[column->metric]]
                : NULL;
        put_entry(book, position + 1, i + 1, diagnosis_table_entry(table, row, column), format);
    }
}

bool excel_write_diagnosis(const DiagnosisTable *table, const char *path, GError **error) {
    const RawData *data = table->diagnosis->data;
    Book book;
    if (!book_open(&book, path, MAX(data->columns->len, table->columns->len), error)) {
        return false;
    }
    add_raw_sheet(&book, data);
    if (start_sheet(&book, "Not Accept")) {
        worksheet_freeze_panes(book.sheet, 1, 1);
        for (guint i = 0; i < table->columns->len; i++) {
            put_text(&book, 0, i + 1, g_array_index(table->columns, TableColumn, i).name,
                     book.heading);
        }
        for (guint i = 0; i < table->rows->len; i++) {
            put_diagnosis_row(&book, table, i);
        }
    }
    return book_close(&book, error);
}

static void put_section(Book *book, const StatisticSection *section, guint first, int decimals) {
    guint count = section->rows->len;
    if (count > 1) {
        // With a format it would fill the whole range now, and the rows could not be returned to.
        note_result(book,
                    worksheet_merge_range(book->sheet, first, 0, first + count - 1, 0, "", NULL));
    }
    for (guint i = 0; i < count; i++) {
        const StatisticRow *row = &g_array_index(section->rows, StatisticRow, i);
        Entry value = {.kind = ENTRY_NUMBER, .number = python_number_round(row->value, decimals)};
        put_text(book, first + i, 0, i == 0 ? section->category : "", book->centred);
        put_text(book, first + i, 1, row->metric != NULL ? row->metric : "", NULL);
        put_text(book, first + i, 2, row->statistic, NULL);
        put_entry(book, first + i, 3, value, NULL);
    }
}

bool excel_write_statistics(const FleetStatistics *statistics, int decimals, const char *path,
                            GError **error) {
    Book book;
    if (!book_open(&book, path, statistics->data->columns->len, error)) {
        return false;
    }
    add_raw_sheet(&book, statistics->data);
    if (start_sheet(&book, "Summary")) {
        worksheet_set_column(book.sheet, 1, 1, LONG_TEXT_WIDTH, NULL);
        for (guint i = 0, row = 0; i < statistics->sections->len; i++) {
            const StatisticSection *section = statistics->sections->pdata[i];
            put_section(&book, section, row, decimals);
            row += section->rows->len;
        }
    }
    return book_close(&book, error);
}

#else

bool excel_is_available(GError **error) {
    g_set_error_literal(error, EXCEL_ERROR, 0,
                        "this paceline was built without libxlsxwriter, so it cannot write Excel "
                        "files; give --output-file-format md or html, or install the library "
                        "(libxlsxwriter-dev) and build again");
    return false;
}

bool excel_write_diagnosis(G_GNUC_UNUSED const DiagnosisTable *table,
                           G_GNUC_UNUSED const char *path, GError **error) {
    return excel_is_available(error);
}

bool excel_write_statistics(G_GNUC_UNUSED const FleetStatistics *statistics,
                            G_GNUC_UNUSED int decimals, G_GNUC_UNUSED const char *path,
                            GError **error) {
    return excel_is_available(error);
}

#endif
