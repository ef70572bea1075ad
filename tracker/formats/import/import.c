#include "tracker/formats/import/import.h"

#include "runners/interrupt.h"
#include "tracker/formats/import/collector.h"
#include "tracker/formats/import/earlier_imports.h"
#include "tracker/formats/import/harness_series.h"
#include "tracker/formats/import/import_identity.h"
#include "tracker/formats/import/run_writer.h"
#include "tracker/formats/text/stored_unit.h"

#include <math.h>
#include <string.h>

typedef struct {
    ImportSink sink; // first, so that `take` finds the rest
    const ImportRequest *request;
    Import *import;
    GHashTable *machines_named; // by the file
    GHashTable *series;         // Series to ImportedSeries
    GHashTable *units;          // a machine's name to its store_units
    RunWriter *writer;
    Renaming *renaming;
} ImportState;

static void imported_series_free(gpointer data) {
    ImportedSeries *imported = data;
    series_clear(&imported->series);
    g_free(imported->unit);
    g_free(imported);
}

void import_free(Import *import) {
    g_free(import->file);
    g_free(import->set_apart_by);
    g_ptr_array_unref(import->machines);
    g_ptr_array_unref(import->series);
    g_ptr_array_unref(import->warnings);
    g_ptr_array_unref(import->held);
    g_hash_table_unref(import->commits);
    g_free(import);
}

static void count_measurement(const ImportState *state, const Measurement *measurement) {
    ImportedSeries *imported = g_hash_table_lookup(state->series, &measurement->series);
    if (imported == NULL) {
        imported = g_new(ImportedSeries, 1);
        *imported = (ImportedSeries){.unit = g_strdup(measurement->unit),
                                     .better = measurement->better,
                                     .first = NAN,
                                     .min = NAN,
                                     .max = NAN};
        series_init_copy(&imported->series, &measurement->series);
        g_hash_table_insert(state->series, &imported->series, imported);
        g_ptr_array_add(state->import->series, imported);
    }
    if (imported->sample_count == 0 && measurement->samples->len > 0) {
        imported->first = g_array_index(measurement->samples, double, 0);
        record_set_text(&imported->unit, measurement->unit);
    }
    for (guint i = 0; state->request->dry_run && i < measurement->samples->len; i++) {
        double value = g_array_index(measurement->samples, double, i);
        imported->min = fmin(imported->min, value);
        imported->sum += value;
        imported->max = fmax(imported->max, value);
    }
    imported->sample_count += measurement->samples->len;
    state->import->failure_count += measurement->status != STATUS_OK;
    state->import->sample_count += measurement->samples->len;
}

static void settle_machine(const ImportState *state, Run *run) {
    const char *chosen = state->request->machine;
    GPtrArray *machines = state->import->machines;
    bool is_new = g_hash_table_add(state->machines_named, g_strdup(run->machine->name));
    if (chosen != NULL) {
        record_set_text(&run->machine->name, chosen);
    }
    if (chosen != NULL ? machines->len == 0 : is_new) {
        g_ptr_array_add(machines, g_strdup(run->machine->name));
    }
}

// A commit with parents is fully described, and one from a store stays the label that it was.
static void settle_commit(const ImportState *state, Run *run) {
    const ImportRequest *request = state->request;
    if (request->find_commit != NULL && run->commit->parents[0] == NULL &&
        !state->sink.source.as_stored && strcmp(run->commit->id, request->commit->id) != 0) {
        Commit *found = request->find_commit(run->commit->id, request->find_data);
        if (found != NULL) {
            commit_free(run->commit);
            run->commit = found;
        }
    }
    g_hash_table_add(state->import->commits, g_strdup(run->commit->id));
}

// A run keeps the id that it had only if it is that very run, since stores merge by id.
static bool settle_id(const ImportState *state, Run *run, bool is_renamed, bool *is_held,
                      GError **error) {
    const RunSource *source = &state->sink.source;
    g_autoptr(Run) held = NULL;
    g_autoptr(Acceptance) other = NULL;
    if (source->name_is_id && !run_writer_find(state->writer, source->name, &held, &other, error)) {
        return false;
    }
    *is_held = held != NULL && import_is_part_of(run, held);
    g_free(run->id);
    if (source->name_is_id && source->is_whole && !is_renamed && held == NULL && other == NULL) {
        run->id = g_strdup(source->name);
        return true;
    }
    run->id = *is_held ? g_strdup(held->id) : import_content_id(run, source->name);
    g_hash_table_insert(run->details, g_strdup("format"), g_strdup(state->import->importer->name));
    return true;
}

static bool express_in(const ImportState *state, Measurement *measurement, const char *unit,
                       GError **error) {
    StoredUnit conversion = {0};
    bool fits = stored_unit_between(measurement->unit, unit, &conversion);
    for (guint i = 0; fits && i < measurement->samples->len; i++) {
        double *sample = &g_array_index(measurement->samples, double, i);
        *sample = stored_unit_convert(&conversion, *sample);
    }
    if (fits) {
        record_set_text(&measurement->unit, unit);
        return true;
    }
    const Collector *collector = state->sink.collector;
    guint line = collector != NULL ? collector_line_of(collector, &measurement->series) : 0;
    g_autofree char *name = series_name(&measurement->series);
    return input_fail(error, state->import->file, MAX(line, 1),
                      "%s is in '%s' here but in '%s' in the store; correct the unit, or keep the "
                      "two apart by another name or by --machine",
                      name, measurement->unit, unit);
}

// One series has one unit, so that its history can be compared.
static bool match_stored_units(const ImportState *state, const Run *run, GError **error) {
    if (state->import->importer->keeps_units || state->sink.source.as_stored) {
        return true;
    }
    GHashTable *units = g_hash_table_lookup(state->units, run->machine->name);
    if (units == NULL) {
        units = run_writer_wait(state->writer, error)
                    ? store_units(state->request->store, run->machine->name, error)
                    : NULL;
        if (units == NULL) {
            return false;
        }
        g_hash_table_insert(state->units, g_strdup(run->machine->name), units);
    }
    for (guint i = 0; g_hash_table_size(units) > 0 && i < run->measurements->len; i++) {
        Measurement *measurement = run->measurements->pdata[i];
        const char *unit = g_hash_table_lookup(units, &measurement->series);
        if (unit != NULL && measurement->samples->len > 0 && strcmp(unit, measurement->unit) != 0 &&
            !express_in(state, measurement, unit, error)) {
            return false;
        }
    }
    return true;
}

static bool store_or_hold(const ImportState *state, Run *run, GError **error) {
    if (!state->import->importer->has_dates || *run->commit->author != '\0') {
        return run_writer_add(state->writer, run, error);
    }
    g_ptr_array_add(state->import->held, run_writer_take(run));
    return true;
}

static bool take(ImportSink *sink, Run *run, GError **error) {
    const ImportState *state = (const ImportState *)sink;
    Import *import = state->import;
    const char *machine = state->request->machine;
    bool is_renamed = machine != NULL && strcmp(machine, run->machine->name) != 0;
    bool is_held = false;
    if (!renaming_apply(state->renaming, run, &is_renamed, error)) {
        return false;
    }
    settle_machine(state, run);
    settle_commit(state, run);
    if (!earlier_imports_name(state->request, sink, state->writer, run, &import->set_apart_by,
                              error)) {
        return false;
    }
    if (state->request->into != NULL) {
        harness_adopt(run, state->request->into, state->request->variant);
        is_renamed = true;
    }
    if (!settle_id(state, run, is_renamed, &is_held, error) ||
        (!is_held && !match_stored_units(state, run, error))) {
        return false;
    }
    for (guint i = 0; i < run->measurements->len; i++) {
        count_measurement(state, run->measurements->pdata[i]);
    }
    import->run_count++;
    return (is_held || state->request->dry_run || store_or_hold(state, run, error)) &&
           interrupt_check(error);
}

static bool take_acceptance(ImportSink *sink, const Acceptance *acceptance, GError **error) {
    const ImportState *state = (const ImportState *)sink;
    bool added = false;
    bool stored =
        state->request->dry_run || run_writer_accept(state->writer, acceptance, &added, error);
    state->import->acceptance_count += added;
    return stored;
}

static bool drop_run(G_GNUC_UNUSED ImportSink *sink, G_GNUC_UNUSED Run *run, GError **error) {
    return interrupt_check(error);
}

static ImportSink sink_for(const ImportRequest *request, GPtrArray *warnings) {
    return (ImportSink){.commit = request->commit,
                        .commit_is_given = request->commit_is_given,
                        .warnings = warnings,
                        .take = drop_run,
                        .benchmark = request->into ? HARNESS_UNNAMED : request->benchmark,
                        .patterns = request->patterns,
                        .survey = request->survey};
}

ConditionSurvey *import_survey(const GPtrArray *paths, const ImportRequest *request) {
    ConditionSurvey *survey = paths->len > 1 ? condition_survey_new() : NULL;
    for (guint i = 0; survey != NULL && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        bool is_file = !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR);
        g_autoptr(GError) error = NULL;
        g_autoptr(TextInput) input = is_file ? text_input_open(path, &error) : NULL;
        const Importer *importer = request->importer;
        if (input != NULL && (importer != NULL || (importer = importer_detect(input, &error)))) {
            g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
            ImportSink sink = sink_for(request, warnings);
            sink.survey = survey;
            importer->read(input, &sink, &error);
        }
        if (error != NULL) {
            break;
        }
    }
    return survey;
}

Import *import_file(const char *path, const ImportRequest *request, GError **error) {
    g_autoptr(TextInput) input = text_input_open(path, error);
    if (input == NULL) {
        return NULL;
    }
    g_autoptr(Import) import = g_new(Import, 1);
    *import = (Import){
        .file = g_strdup(text_input_name(input)),
        .importer = request->importer != NULL ? request->importer : importer_detect(input, error),
        .machines = g_ptr_array_new_with_free_func(g_free),
        .series = g_ptr_array_new_with_free_func(imported_series_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .held = g_ptr_array_new_with_free_func((GDestroyNotify)run_free),
        .commits = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) series = g_hash_table_new(series_hash, series_equal);
    g_autoptr(GHashTable) units =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref);
    ImportSink sink = sink_for(request, import->warnings);
    sink.take = take;
    sink.accept = take_acceptance;
    g_autoptr(RunWriter) writer = run_writer_new(request->store, &import->added_count);
    g_autoptr(Renaming) renaming = renaming_new(&request->renaming, import->file);
    ImportState state = {sink, request, import, named, series, units, writer, renaming};
    if (import->importer != NULL && request->importer == NULL) {
        importer_warn_of_others(import->importer, input, import->warnings);
    }
    if (import->importer == NULL || !import->importer->read(input, &state.sink, error) ||
        !run_writer_wait(writer, error) ||
        (import->run_count > 0 && !renaming_finish(renaming, error))) {
        return NULL;
    }
    if (g_hash_table_size(named) > import->machines->len) {
        g_ptr_array_add(import->warnings,
                        g_strdup_printf("%s: its %u machines all become '%s', and `check` judges "
                                        "only the last; leave --machine out to keep them apart",
                                        import->file, g_hash_table_size(named), request->machine));
    }
    if (import->set_apart_by != NULL) {
        g_ptr_array_add(
            import->warnings,
            g_strdup_printf(
                "%s: its commit has the same series under other conditions, so these are named "
                "with '%s'; to name both yourself, give each file its --variant",
                import->file, import->set_apart_by));
    }
    return g_steal_pointer(&import);
}

typedef struct {
    Import *import;
    Run *run;
} HeldRun;

static gint compare_dates(gconstpointer left, gconstpointer right) {
    int64_t one = ((const HeldRun *)left)->run->commit->date_s;
    int64_t other = ((const HeldRun *)right)->run->commit->date_s;
    return (one > other) - (one < other);
}

bool import_store_held(const GPtrArray *imports, Store *store, GError **error) {
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(HeldRun));
    for (guint i = 0; i < imports->len; i++) {
        Import *import = imports->pdata[i];
        for (guint j = 0; j < import->held->len; j++) {
            HeldRun held = {import, import->held->pdata[j]};
            g_array_append_val(all, held);
        }
    }
    g_array_sort(all, compare_dates);
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_set_size(one, 1);
    for (guint i = 0; i < all->len; i++) {
        const HeldRun *held = &g_array_index(all, HeldRun, i);
        int added = 0;
        one->pdata[0] = held->run;
        if (!store_add_runs(store, one, &added, error) || !interrupt_check(error)) {
            return false;
        }
        held->import->added_count += added;
    }
    return true;
}
