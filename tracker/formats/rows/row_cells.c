#include "tracker/formats/rows/row_cells.h"

#include "base/text/yaml_tree.h"
#include "tracker/formats/text/number_reader.h"
#include "tracker/formats/text/time_text.h"

#include <json.h>
#include <math.h>
#include <string.h>

#define UNNAMED_METRIC "value"

enum {
    ID_DIGITS = 32
};

void row_cells_init(RowCells *row, const char *file, guint line) {
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        row->cells[column] = "";
    }
    row->file = file;
    row->line = line;
}

static bool fail_cell(const RowCells *row, Column column, const char *wanted, GError **error) {
    g_autofree char *found = yaml_text_quote(row->cells[column]);
    return input_fail(error, row->file, row->line, "%s must be %s, not %s",
                      export_column_name(column), wanted, found);
}

static bool is_record_id(const char *text) {
    return strspn(text, "0123456789abcdef") == ID_DIGITS && text[ID_DIGITS] == '\0';
}

bool row_cells_have_run_id(const RowCells *row) {
    return is_record_id(row->cells[COLUMN_run]);
}

bool row_cells_are_stored(const RowCells *row) {
    return *row->cells[COLUMN_origin] != '\0' && *row->cells[COLUMN_run] != '\0';
}

bool row_cells_time(const RowCells *row, Column column, int64_t *time_us, GError **error) {
    return *row->cells[column] == '\0' || time_text_read(row->cells[column], time_us) ||
           fail_cell(row, column, "like 2025-03-31T14:05:00Z, with the year first", error);
}

// NAN if it is missing. These are small, so a comma can only be a decimal one.
static bool read_number(const RowCells *row, Column column, double *value, GError **error) {
    DecimalMark mark = strchr(row->cells[column], ',') != NULL ? DECIMAL_COMMA : DECIMAL_POINT;
    NumberOutcome outcome = number_read(row->cells[column], &mark, value);
    return outcome == NUMBER_OK || outcome == NUMBER_MISSING ||
           fail_cell(row, column, "a number", error);
}

bool row_cells_count(const RowCells *row, Column column, int *count, GError **error) {
    double value = NAN;
    if (!read_number(row, column, &value, error)) {
        return false;
    }
    bool fits = value >= 0 && value <= G_MAXINT && value == floor(value);
    *count = fits ? (int)value : 0;
    return fits || isnan(value) || fail_cell(row, column, "a whole number", error);
}

// Leaves `*flag` as it is if the cell is empty.
static bool read_flag(const RowCells *row, Column column, bool *flag, GError **error) {
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (g_ascii_strcasecmp(row->cells[column], words[i]) == 0) {
            *flag = i % 2 == 1;
            return true;
        }
    }
    return *row->cells[column] == '\0' || fail_cell(row, column, "true or false", error);
}

static GStrv read_pairs(const RowCells *row, Column column, GError **error) {
    GStrv pairs = export_pairs_split(row->cells[column]);
    if (pairs == NULL) {
        fail_cell(row, column, "like key=value;key=value", error);
    }
    return pairs;
}

// `outcome` only tells more of a status that it agrees with.
static bool read_status(const RowCells *row, Status *status, GError **error) {
    g_autofree char *word = g_ascii_strdown(row->cells[COLUMN_status], -1);
    g_autofree char *outcome = g_ascii_strdown(row->cells[COLUMN_outcome], -1);
    if (status_from_name(outcome, status) &&
        (*word == '\0' || strcmp(word, status_class(*status)) == 0)) {
        return true;
    }
    *status = *word == '\0' ? STATUS_OK : STATUS_CRASHED;
    return *word == '\0' || strcmp(word, "failed") == 0 || status_from_name(word, status) ||
           fail_cell(row, COLUMN_status, "ok, failed or wrong", error);
}

// A user's own column of either name means something else.
static bool read_stored_columns(const RowCells *row, RowSeries *series, GError **error) {
    series->paired = (PairedChange){NAN, NAN, NAN, NAN};
    if (!row_cells_are_stored(row)) {
        return true;
    }
    g_auto(GStrv) pairs = read_pairs(row, COLUMN_paired, error);
    for (GStrv pair = pairs; pair != NULL && *pair != NULL; pair += 2) {
        for (const PairedField *field = paired_fields; field->name != NULL; field++) {
            if (g_str_equal(pair[0], field->name)) {
                G_STRUCT_MEMBER(double, &series->paired, field->offset) =
                    g_ascii_strtod(pair[1], NULL);
            }
        }
    }
    return pairs != NULL && row_cells_count(row, COLUMN_layout, &series->layout, error) &&
           (series->layout <= MOST_LAYOUTS ||
            fail_cell(row, COLUMN_layout, "as export wrote it", error));
}

bool row_cells_series(const RowCells *row, RowSeries *series, GError **error) {
    static const char *const incidental[] = {"cpu", "user", "system", "max_rss", NULL};
    const char *const *cells = row->cells;
    bool is_stored = row_cells_are_stored(row);
    Label *label = &series->label;
    *series = (RowSeries){0};
    *label = (Label){
        .benchmark = cells[COLUMN_benchmark],
        .variant = cells[COLUMN_variant],
        .metric = *cells[COLUMN_metric] || is_stored ? cells[COLUMN_metric] : UNNAMED_METRIC,
        .index = cells[COLUMN_index],
        .unit = cells[COLUMN_unit],
        .gates = !g_strv_contains(incidental, cells[COLUMN_metric]),
        .infers_better = *cells[COLUMN_better] == '\0',
        .as_stored = is_stored,
        .line = row->line,
    };
    if (*label->benchmark == '\0' && !is_stored) {
        return input_fail(error, row->file, row->line,
                          "the row has no benchmark; fill it in, or remove the row");
    }
    // As when the comma of `0,31` has split the value.
    if (!is_stored && *label->unit != '\0' && label->unit[number_length(label->unit)] == '\0' &&
        strcmp(label->unit, "1") != 0) {
        return fail_cell(row, COLUMN_unit, "a name like ms, beside a value like 0.31", error);
    }
    g_autofree char *better = g_ascii_strdown(cells[COLUMN_better], -1);
    if (!label->infers_better && !better_from_name(better, &label->better)) {
        return fail_cell(row, COLUMN_better, "lower or higher", error);
    }
    g_auto(GStrv) pairs = read_pairs(row, COLUMN_params, error);
    if (pairs == NULL || !row_cells_count(row, COLUMN_threads, &label->threads, error) ||
        !read_flag(row, COLUMN_gates, &label->gates, error) ||
        !read_status(row, &series->status, error) || !read_stored_columns(row, series, error)) {
        return false;
    }
    series->params = g_new0(char *, g_strv_length(pairs) / 2 + 1);
    for (size_t i = 0; pairs[i] != NULL; i += 2) {
        series->params[i / 2] = g_strconcat(pairs[i], "=", pairs[i + 1], NULL);
    }
    label->params = (const char *const *)series->params;
    return true;
}

static bool fill_commit(const RowCells *row, Run *run, GError **error) {
    const char *const *cells = row->cells;
    int64_t date_us = 0;
    if (!row_cells_time(row, COLUMN_commit_time, &date_us, error)) {
        return false;
    }
    if (*cells[COLUMN_commit] != '\0') {
        g_auto(GStrv) parents = g_strsplit(cells[COLUMN_parents], " ", -1);
        commit_free(run->commit);
        run->commit =
            commit_new(cells[COLUMN_commit], (const char *const *)parents, date_us / G_USEC_PER_SEC,
                       cells[COLUMN_subject], cells[COLUMN_author]);
    }
    return true;
}

bool row_cells_fill_run(const RowCells *row, Run *run, GError **error) {
    Machine *machine = run->machine;
    char **const texts[COLUMN_COUNT] = {
        [COLUMN_machine] = &machine->name,
        [COLUMN_batch] = &run->batch,
        [COLUMN_partner] = &run->partner,
        [COLUMN_workload] = &run->workload,
        [COLUMN_tree] = &run->tree,
        [COLUMN_host] = &run->host,
        [COLUMN_kernel] = &run->kernel,
        [COLUMN_compiler] = &run->compiler,
        [COLUMN_flags] = &run->flags,
        [COLUMN_governor] = &run->governor,
        [COLUMN_failure] = &run->failure,
        [COLUMN_architecture] = &machine->architecture,
        [COLUMN_cpu_model] = &machine->cpu_model,
        [COLUMN_gpu_model] = &machine->gpu_model,
    };
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        if (texts[column] != NULL && *row->cells[column] != '\0') {
            record_set_text(texts[column], row->cells[column]);
        }
    }
    g_autofree char *origin = g_ascii_strdown(row->cells[COLUMN_origin], -1);
    if (*origin != '\0' && !origin_from_name(origin, &run->origin)) {
        return fail_cell(row, COLUMN_origin, "measured, paired, imported or gpu_probe", error);
    }
    g_auto(GStrv) details = read_pairs(row, COLUMN_details, error);
    for (GStrv pair = details; pair != NULL && *pair != NULL; pair += 2) {
        g_hash_table_insert(run->details, g_utf8_make_valid(pair[0], -1),
                            g_utf8_make_valid(pair[1], -1));
    }
    double load = NAN;
    bool filled = details != NULL && fill_commit(row, run, error) &&
                  read_flag(row, COLUMN_dirty, &run->dirty, error) &&
                  read_number(row, COLUMN_load, &load, error) &&
                  row_cells_count(row, COLUMN_cpu_count, &machine->cpu_count, error) &&
                  row_cells_time(row, COLUMN_run_time, &run->time_us, error);
    run->load = isnan(load) ? -1 : load;
    return filled;
}

// NULL unless it has all its members.
static Acceptance *acceptance_of(json_object *object) {
    static const char *const names[] = {"id", "commit", "series", "reason", "author", "time"};
    const char *texts[G_N_ELEMENTS(names)];
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        json_object *member = NULL;
        if (!json_object_object_get_ex(object, names[i], &member) ||
            !json_object_is_type(member, json_type_string)) {
            return NULL;
        }
        texts[i] = json_object_get_string(member);
    }
    g_autoptr(Acceptance) acceptance = acceptance_new(texts[1], texts[2], texts[3], texts[4]);
    record_set_text(&acceptance->id, texts[0]);
    acceptance->up_to = fmax(json_object_get_double(json_object_object_get(object, "up_to")), 0);
    bool is_sound = *texts[0] != '\0' && time_text_read(texts[5], &acceptance->time_us);
    return is_sound ? g_steal_pointer(&acceptance) : NULL;
}

bool row_cells_take_acceptances(const RowCells *row, ImportSink *sink, GError **error) {
    json_object *list = json_tokener_parse(row->cells[COLUMN_acceptances]);
    bool is_sound = json_object_is_type(list, json_type_array);
    bool taken = true;
    for (size_t i = 0; is_sound && taken && i < json_object_array_length(list); i++) {
        g_autoptr(Acceptance) acceptance = acceptance_of(json_object_array_get_idx(list, i));
        is_sound = acceptance != NULL;
        taken = !is_sound || sink->accept == NULL || sink->accept(sink, acceptance, error);
    }
    json_object_put(list);
    return taken && (is_sound || fail_cell(row, COLUMN_acceptances, "as export wrote it", error));
}
