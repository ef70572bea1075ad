#include "tracker/formats/export/export.h"

#include "runners/interrupt.h"
#include "tracker/formats/export/export_columns.h"
#include "tracker/formats/import/earlier_imports.h"
#include "tracker/formats/text/number_text.h"
#include "tracker/formats/text/time_text.h"

#include <json.h>
#include <math.h>
#include <string.h>

// Cells keep their spelling from row to row, so that a run's facts are escaped only once.
typedef struct {
    const SeriesFilter *filter;
    const ExportFormat *format;
    FILE *out;
    GString *cells[COLUMN_COUNT];
    GString *line;
    int64_t row_count;
} Export;

// The cell, emptied up to where its value goes.
static GString *start_cell(Export *export, Column column) {
    GString *cell = g_string_assign(export->cells[column], column == 0 ? "" : ",");
    if (export->format->names_cells) {
        g_string_append_c(cell, '"');
        g_string_append(cell, export_column_name(column));
        g_string_append(cell, "\":");
    }
    return cell;
}

// For what is spelled alike in every format. NULL is a missing value.
static void set_literal(Export *export, Column column, const char *literal) {
    g_string_append(start_cell(export, column), literal ? literal : export->format->missing);
}

static void set_text(Export *export, Column column, const char *text) {
    export->format->append_text(start_cell(export, column), text);
}

static void set_number(Export *export, Column column, bool known, double value) {
    char text[NUMBER_TEXT_SIZE];
    set_literal(export, column, known ? number_text(value, text) : NULL);
}

static void set_time(Export *export, Column column, bool known, int64_t seconds, int64_t plus_us) {
    char text[TIME_TEXT_SIZE];
    if (known && time_text_write(seconds, plus_us, text)) {
        set_text(export, column, text);
    } else {
        set_literal(export, column, NULL);
    }
}

static void set_pairs(Export *export, Column column, GPtrArray *pairs) {
    g_ptr_array_add(pairs, NULL);
    export->format->append_pairs(start_cell(export, column), (const char *const *)pairs->pdata);
}

static void set_details(Export *export, GHashTable *details) {
    g_autoptr(GPtrArray) pairs = g_ptr_array_new();
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(details), (GCompareFunc)strcmp);
    for (GList *key = keys; key; key = key->next) {
        // It would be in every row, can be as long as the run, and is lost on any that is filtered.
        if (!g_str_equal(key->data, DETAIL_CONDITIONS)) {
            g_ptr_array_add(pairs, key->data);
            g_ptr_array_add(pairs, g_hash_table_lookup(details, key->data));
        }
    }
    set_pairs(export, COLUMN_details, pairs);
}

static void set_run(Export *export, const Run *run) {
    const Commit *commit = run->commit;
    const Machine *machine = run->machine;
    g_autofree char *parents = g_strjoinv(" ", commit->parents);
    const char *const texts[COLUMN_COUNT] = {
        [COLUMN_commit] = commit->id,
        [COLUMN_machine] = machine->name,
        [COLUMN_run] = run->id,
        [COLUMN_origin] = origin_name(run->origin),
        [COLUMN_batch] = run->batch,
        [COLUMN_partner] = run->partner,
        [COLUMN_workload] = run->workload,
        [COLUMN_tree] = run->tree,
        [COLUMN_host] = run->host,
        [COLUMN_kernel] = run->kernel,
        [COLUMN_compiler] = run->compiler,
        [COLUMN_flags] = run->flags,
        [COLUMN_governor] = run->governor,
        [COLUMN_failure] = run->failure,
        [COLUMN_parents] = parents,
        [COLUMN_subject] = commit->subject,
        [COLUMN_author] = commit->author,
        [COLUMN_architecture] = machine->architecture,
        [COLUMN_cpu_model] = machine->cpu_model,
        [COLUMN_gpu_model] = machine->gpu_model,
    };
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        if (texts[column]) {
            set_text(export, column, texts[column]);
        }
    }
    set_literal(export, COLUMN_dirty, run->dirty ? "true" : "false");
    set_time(export, COLUMN_run_time, true, 0, run->time_us);
    set_time(export, COLUMN_commit_time, commit->date_s != 0, commit->date_s, 0);
    set_number(export, COLUMN_load, run->load >= 0, run->load);
    set_number(export, COLUMN_cpu_count, machine->cpu_count > 0, machine->cpu_count);
    set_details(export, run->details);
    double row_count = 0;
    for (guint i = 0; i < run->measurements->len; i++) {
        row_count += MAX(((const Measurement *)run->measurements->pdata[i])->samples->len, 1);
    }
    set_number(export, COLUMN_run_rows, true, row_count);
}

static json_object *acceptance_to_json(const Acceptance *acceptance) {
    char time[TIME_TEXT_SIZE] = "";
    time_text_write(0, acceptance->time_us, time);
    const char *const members[][2] = {{"id", acceptance->id},
                                      {"commit", acceptance->commit},
                                      {"series", acceptance->series_pattern},
                                      {"reason", acceptance->reason},
                                      {"author", acceptance->author},
                                      {"time", time}};
    json_object *object = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++) {
        json_object_object_add(object, members[i][0], json_object_new_string(members[i][1]));
    }
    if (acceptance->up_to > 0) {
        json_object_object_add(object, "up_to", json_object_new_double(acceptance->up_to));
    }
    return object;
}

// They ride on the first row, so that every row stays a sample.
static void set_acceptances(Export *export, const GPtrArray *acceptances) {
    json_object *list = json_object_new_array();
    for (guint i = 0; i < acceptances->len; i++) {
        json_object_array_add(list, acceptance_to_json(acceptances->pdata[i]));
    }
    const char *text = json_object_to_json_string_ext(list, JSON_C_TO_STRING_NOSLASHESCAPE);
    if (acceptances->len > 0 && !export->format->names_cells) {
        set_text(export, COLUMN_acceptances, text);
    } else {
        set_literal(export, COLUMN_acceptances, acceptances->len > 0 ? text : NULL);
    }
    json_object_put(list);
}

// `threads` has a column of its own, and stays among the params only if that cannot hold it.
static void set_params(Export *export, const Series *series) {
    int threads = series_threads(series);
    g_autofree char *in_own_column = threads > 0 ? g_strdup_printf("threads=%d", threads) : NULL;
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    for (GStrv param = series->params; *param; param++) {
        if (g_strcmp0(*param, in_own_column) != 0) {
            const char *rest = strchrnul(*param, '=');
            g_ptr_array_add(pairs, g_strndup(*param, (gsize)(rest - *param)));
            g_ptr_array_add(pairs, g_strdup(*rest ? rest + 1 : ""));
        }
    }
    set_number(export, COLUMN_threads, threads > 0, threads);
    set_pairs(export, COLUMN_params, pairs);
}

static void set_paired(Export *export, const PairedChange *paired) {
    g_autoptr(GPtrArray) pairs = g_ptr_array_new_with_free_func(g_free);
    for (const PairedField *field = paired_fields; paired != NULL && field->name != NULL; field++) {
        double value = G_STRUCT_MEMBER(double, paired, field->offset);
        char text[NUMBER_TEXT_SIZE];
        if (isfinite(value)) {
            g_ptr_array_add(pairs, g_strdup(field->name));
            g_ptr_array_add(pairs, g_strdup(number_text(value, text)));
        }
    }
    set_pairs(export, COLUMN_paired, pairs);
}

static void set_measurement(Export *export, const Measurement *measurement) {
    const Series *series = &measurement->series;
    g_autofree char *name = series_name(series);
    set_text(export, COLUMN_name, name);
    set_text(export, COLUMN_benchmark, series->benchmark);
    set_text(export, COLUMN_variant, series->variant);
    set_text(export, COLUMN_metric, series->metric);
    set_text(export, COLUMN_index, series->index);
    set_text(export, COLUMN_unit, measurement->unit);
    set_text(export, COLUMN_status, status_class(measurement->status));
    set_text(export, COLUMN_outcome, status_name(measurement->status));
    set_text(export, COLUMN_better, better_name(measurement->better));
    set_literal(export, COLUMN_gates, measurement->gates ? "true" : "false");
    set_params(export, series);
    set_paired(export, measurement->paired);
    set_literal(export, COLUMN_layout, NULL);
}

static void write_cells(Export *export) {
    const ExportFormat *format = export->format;
    GString *line = g_string_assign(export->line, export->row_count ? format->between_rows : "");
    g_string_append(line, format->row_start);
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        g_string_append_len(line, export->cells[column]->str, (gssize) export->cells[column]->len);
    }
    g_string_append(line, format->row_end);
    fwrite(line->str, 1, line->len, export->out);
}

// A measurement without samples, as every failure is, gives one row without a value.
static void write_measurement(Export *export, const Run *run, const Measurement *measurement) {
    const GArray *samples = measurement->samples;
    set_measurement(export, measurement);
    set_time(export, COLUMN_time, true, 0, run->time_us);
    for (guint i = 0; i < MAX(samples->len, 1); i++) {
        bool known = i < samples->len;
        set_number(export, COLUMN_value, known, known ? g_array_index(samples, double, i) : 0);
        if (known && measurement->layouts) {
            set_number(export, COLUMN_layout, true, measurement_layout(measurement, i));
        }
        if (known && measurement->times_us) {
            set_time(export, COLUMN_time, true, 0,
                     g_array_index(measurement->times_us, int64_t, i));
        }
        write_cells(export);
        if (export->row_count++ == 0) {
            set_literal(export, COLUMN_acceptances, NULL);
        }
    }
}

static bool write_run(const Record *record, void *data, GError **error) {
    Export *export = data;
    const Run *run = record->run;
    set_run(export, run);
    for (guint i = 0; i < run->measurements->len && !ferror(export->out); i++) {
        const Measurement *measurement = run->measurements->pdata[i];
        if (series_filter_selects(export->filter, run->machine->name, &measurement->series)) {
            write_measurement(export, run, measurement);
        }
    }
    return interrupt_check(error);
}

bool export_store(Store *store, const SeriesFilter *filter, const ExportFormat *format, FILE *out,
                  int64_t *row_count, GError **error) {
    g_autoptr(GPtrArray) acceptances = store_acceptances(store, error);
    if (!acceptances) {
        return false;
    }
    Export export = {.filter = filter, .format = format, .out = out, .line = g_string_new(NULL)};
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        export.cells[column] = g_string_new(NULL);
        set_text(&export, column, export_column_name(column));
    }
    fputs(format->opening, out);
    if (!format->names_cells) {
        write_cells(&export);
    }
    set_acceptances(&export, acceptances);
    bool exported = store_each_run(store, write_run, &export, error);
    if (exported) {
        fputs(format->closing, out);
    }
    *row_count = export.row_count;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        g_string_free(export.cells[column], true);
    }
    g_string_free(export.line, true);
    return exported;
}
