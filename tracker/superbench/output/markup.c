#include "tracker/superbench/output/markup.h"

#include "tracker/superbench/output/escaping.h"

typedef struct {
    const char *before;
    const char *after;
} Around;

struct Markup {
    void (*append_text)(GString *out, const char *text);
    Around title;
    Around table;
    Around heading_row;
    Around heading_cell;
    const char *rule_cell; // of a row that underlines the headings, or NULL
    Around row;
    Around cell;
    const char *after_section;
    const char *between_sections;
};

const Markup markup_markdown = {
    .append_text = escaping_append_markdown,
    .title = {"## ", "\n"},
    .table = {"", ""},
    .heading_row = {"|", "\n"},
    .heading_cell = {" ", " |"},
    .rule_cell = "---",
    .row = {"|", "\n"},
    .cell = {" ", " |"},
    .after_section = "\n",
    .between_sections = "",
};

const Markup markup_html = {
    .append_text = escaping_append_html,
    .title = {"<h2>", "</h2>\n"},
    .table = {"<table>\n", "</tbody>\n</table>"},
    .heading_row = {"<thead>\n<tr>\n", "</tr>\n</thead>\n<tbody>\n"},
    .heading_cell = {"<th>", "</th>\n"},
    .row = {"<tr>\n", "</tr>\n"},
    .cell = {"<td>", "</td>\n"},
    .after_section = "",
    .between_sections = "\n",
};

typedef struct {
    const Markup *markup;
    FILE *stream;
    GString *scratch;
} Page;

static void put_text(const Page *page, Around around, const char *text) {
    g_string_assign(page->scratch, around.before);
    page->markup->append_text(page->scratch, text);
    fputs(g_string_append(page->scratch, around.after)->str, page->stream);
}

static void start_table(const Page *page, const char *const *headings, guint count) {
    const Markup *markup = page->markup;
    fputs(markup->table.before, page->stream);
    for (int pass = 0; pass < (markup->rule_cell != NULL ? 2 : 1); pass++) {
        fputs(markup->heading_row.before, page->stream);
        for (guint i = 0; i < count; i++) {
            put_text(page, markup->heading_cell, pass == 0 ? headings[i] : markup->rule_cell);
        }
        fputs(markup->heading_row.after, page->stream);
    }
}

static void put_entry(const Page *page, Entry entry, const TableColumn *column, int decimals) {
    char buffer[PYTHON_NUMBER_SIZE];
    const char *text = buffer;
    if (entry.kind == ENTRY_EMPTY || entry.kind == ENTRY_TEXT) {
        text = entry.kind == ENTRY_TEXT ? entry.text : EMPTY_ENTRY_TEXT;
    } else if (entry.kind == ENTRY_BOOLEAN) {
        text = entry.number != 0 ? "True" : "False";
    } else if (column->look == LOOK_PERCENT) {
        python_number_repr(python_number_round(entry.number * 100, decimals), buffer);
        g_strlcat(buffer, "%", sizeof buffer);
    } else {
        double value = python_number_round(entry.number, column->look == LOOK_PLAIN ? 0 : decimals);
        text = column->integers ? python_number_whole(value, buffer)
                                : python_number_repr(value, buffer);
    }
    put_text(page, page->markup->cell, text);
}

void markup_write_diagnosis(const Markup *markup, const DiagnosisTable *table, FILE *stream) {
    if (table->rows->len == 0) {
        return;
    }
    g_autoptr(GString) scratch = g_string_new(NULL);
    Page page = {markup, stream, scratch};
    const TableColumn *columns = (const TableColumn *)table->columns->data;
    g_autofree const char **headings = g_new(const char *, table->columns->len + 1);
    headings[0] = "index";
    for (guint i = 0; i < table->columns->len; i++) {
        headings[i + 1] = columns[i].name;
    }
    start_table(&page, headings, table->columns->len + 1);
    for (guint i = 0; i < table->rows->len; i++) {
        const NodeDiagnosis *row = table->rows->pdata[i];
        fputs(markup->row.before, stream);
        put_text(&page, markup->cell, row->raw->name);
        for (guint j = 0; j < table->columns->len; j++) {
            put_entry(&page, diagnosis_table_entry(table, row, &columns[j]), &columns[j],
                      table->decimals);
        }
        fputs(markup->row.after, stream);
    }
    fputs(markup->table.after, stream);
}

const char *markup_statistic_text(const StatisticRow *row, int decimals,
                                  char text[PYTHON_NUMBER_SIZE]) {
    if (row->metric == NULL) {
        return "";
    }
    return row->integer && python_number_is_whole(row->value)
               ? python_number_whole(row->value, text)
               : python_number_repr(python_number_round(row->value, decimals), text);
}

void markup_write_statistics(const Markup *markup, const FleetStatistics *statistics, int decimals,
                             FILE *stream) {
    static const char *const headings[] = {"metric", "statistics", "values"};
    g_autoptr(GString) scratch = g_string_new(NULL);
    Page page = {markup, stream, scratch};
    for (guint i = 0; i < statistics->sections->len; i++) {
        const StatisticSection *section = statistics->sections->pdata[i];
        fputs(i > 0 ? markup->between_sections : "", stream);
        put_text(&page, markup->title, section->category);
        start_table(&page, headings, G_N_ELEMENTS(headings));
        for (guint j = 0; j < section->rows->len; j++) {
            const StatisticRow *row = &g_array_index(section->rows, StatisticRow, j);
            char value[PYTHON_NUMBER_SIZE];
            fputs(markup->row.before, stream);
            put_text(&page, markup->cell, row->metric != NULL ? row->metric : "");
            put_text(&page, markup->cell, row->statistic);
            put_text(&page, markup->cell, markup_statistic_text(row, decimals, value));
            fputs(markup->row.after, stream);
        }
        fputs(markup->table.after, stream);
        fputs(markup->after_section, stream);
    }
}
