#include "tracker/formats/import/earlier_imports.h"

#include "tracker/formats/import/collector.h"
#include "tracker/formats/import/condition_digest.h"
#include "tracker/formats/import/harness_series.h"
#include "tracker/formats/import/import_identity.h"
#include "tracker/formats/series/series_failure.h"

#include <string.h>

enum {
    // Those of other machines and of live runs may lie between two imports.
    MOST_COMMITS_BACK = 20
};

// What was imported at one commit and machine.
typedef struct {
    GHashTable *digests; // by series_machine_key
    GPtrArray *namings;  // each distinct condition_digest_naming
} Imported;

// Files mostly come commit by commit, so only one commit and machine is held.
struct EarlierImports {
    char *commit;
    char *machine;
    Imported here;
    Imported before; // at the commit that was imported last
};

// One measurement of the run that is being named.
typedef struct {
    const ImportRequest *request;
    const char *machine;
    const char *const *pairs; // its conditions, or NULL
    Series series;            // as it is named so far
} Arrival;

static Imported imported_new(void) {
    return (Imported){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                      g_ptr_array_new_with_free_func(g_free)};
}

static void imported_clear(Imported *imported) {
    g_clear_pointer(&imported->digests, g_hash_table_unref);
    g_clear_pointer(&imported->namings, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Imported, imported_clear)

EarlierImports *earlier_imports_new(void) {
    return g_new0(EarlierImports, 1);
}

static void forget(EarlierImports *earlier) {
    g_clear_pointer(&earlier->commit, g_free);
    g_clear_pointer(&earlier->machine, g_free);
    imported_clear(&earlier->here);
    imported_clear(&earlier->before);
}

void earlier_imports_free(EarlierImports *earlier) {
    forget(earlier);
    g_free(earlier);
}

// Takes over `key`.
static void imported_add(Imported *imported, char *key, const char *digest) {
    const char *known = g_hash_table_lookup(imported->digests, key);
    bool is_news = known == NULL || strstr(known, digest) == NULL;
    g_hash_table_insert(imported->digests, key,
                        g_strconcat(known ? known : "", is_news ? digest : "", NULL));
    g_autofree char *naming = condition_digest_naming(digest);
    if (*naming != '\0' &&
        !g_ptr_array_find_with_equal_func(imported->namings, naming, g_str_equal, NULL)) {
        g_ptr_array_add(imported->namings, g_steal_pointer(&naming));
    }
}

static void imported_add_run(Imported *imported, const Run *run) {
    g_autoptr(GPtrArray) digests =
        condition_digests_read(run_detail(run, DETAIL_CONDITIONS), run->measurements->len);
    for (guint i = 0; i < digests->len; i++) {
        const Series *series = &((const Measurement *)run->measurements->pdata[i])->series;
        imported_add(imported, series_machine_key(run->machine->name, series->benchmark, series),
                     digests->pdata[i]);
    }
}

static bool imported_load(Imported *imported, Store *store, const char *commit, GError **error) {
    g_autoptr(GPtrArray) runs = store_runs_at(store, commit, error);
    for (guint i = 0; runs != NULL && i < runs->len; i++) {
        imported_add_run(imported, runs->pdata[i]);
    }
    return runs != NULL;
}

static bool load_before(EarlierImports *earlier, Store *store, GError **error) {
    g_autoptr(Commit) commit = NULL;
    for (int i = 0; i < MOST_COMMITS_BACK && g_hash_table_size(earlier->before.digests) == 0; i++) {
        g_autoptr(Commit) later = g_steal_pointer(&commit);
        if (!store_commit_before(store, later != NULL ? later->id : NULL, &commit, error)) {
            return false;
        }
        if (commit == NULL) {
            break;
        }
        if (!g_str_equal(commit->id, earlier->commit) &&
            !imported_load(&earlier->before, store, commit->id, error)) {
            return false;
        }
    }
    return true;
}

static bool move_to(EarlierImports *earlier, const Run *run, Store *store, RunWriter *writer,
                    GError **error) {
    if (g_strcmp0(earlier->commit, run->commit->id) == 0 &&
        g_str_equal(earlier->machine, run->machine->name)) {
        return true;
    }
    forget(earlier);
    *earlier = (EarlierImports){g_strdup(run->commit->id), g_strdup(run->machine->name),
                                imported_new(), imported_new()};
    if (!run_writer_wait(writer, error)) {
        return false;
    }
    g_autoptr(GPtrArray) machines = g_ptr_array_new();
    g_ptr_array_add(machines, earlier->machine);
    store_limit_to_machines(store, machines);
    bool loaded = imported_load(&earlier->here, store, earlier->commit, error) &&
                  load_before(earlier, store, error);
    store_limit_to_machines(store, NULL);
    return loaded;
}

static void init_as_stored(Series *stored, const ImportRequest *request, const Series *series) {
    if (request->into != NULL) {
        harness_series_init(stored, series, request->into, request->variant);
    } else {
        series_init_copy(stored, series);
    }
}

static char *stored_key(const Arrival *arrival, const Series *series) {
    g_auto(Series) stored = {0};
    init_as_stored(&stored, arrival->request, series);
    return series_machine_key(arrival->machine, stored.benchmark, &stored);
}

// The conditions, not yet in its name, in which it differs from what `imported` has of its series.
static GPtrArray *differences(const Arrival *arrival, const Imported *imported) {
    GPtrArray *pairs = g_ptr_array_new();
    g_autofree char *key = stored_key(arrival, &arrival->series);
    const char *digest = g_hash_table_lookup(imported->digests, key);
    for (const char *const *pair = arrival->pairs; digest && pair && *pair; pair++) {
        if (condition_digest_differs(digest, *pair) &&
            !conditions_are_in_name(&arrival->series, *pair)) {
            g_ptr_array_add(pairs, (gpointer)*pair);
        }
    }
    return pairs;
}

// Takes the longest name that `imported` has for its series under these very conditions.
static bool follow(Arrival *arrival, const Imported *imported) {
    g_auto(Series) best = {0};
    for (guint i = 0; i < imported->namings->len; i++) {
        g_auto(Series) named = {0};
        series_init_copy(&named, &arrival->series);
        for (const char *const *pair = arrival->pairs; *pair != NULL; pair++) {
            if (condition_digest_names(imported->namings->pdata[i], *pair)) {
                conditions_add_to_name(&named, *pair);
            }
        }
        const Series *longest = best.params != NULL ? &best : &arrival->series;
        g_autofree char *key = stored_key(arrival, &named);
        if (g_strv_length(named.params) > g_strv_length(longest->params) &&
            g_hash_table_contains(imported->digests, key)) {
            series_clear(&best);
            series_init_copy(&best, &named);
        }
    }
    if (best.params != NULL) {
        series_clear(&arrival->series);
        series_init_copy(&arrival->series, &best);
    }
    return best.params != NULL;
}

// Gives a condition that had to set it apart, or NULL.
static const char *name_arrival(Arrival *arrival, const EarlierImports *earlier) {
    if (!follow(arrival, &earlier->here)) {
        follow(arrival, &earlier->before);
    }
    for (const char *example = NULL;;) {
        g_autoptr(GPtrArray) pairs = differences(arrival, &earlier->here);
        if (pairs->len == 0) {
            return example;
        }
        example = pairs->pdata[0];
        for (guint i = 0; i < pairs->len; i++) {
            conditions_add_to_name(&arrival->series, pairs->pdata[i]);
        }
    }
}

static void arrival_clear(gpointer arrival) {
    series_clear(&((Arrival *)arrival)->series);
}

static GArray *arrivals_of(const ImportRequest *request, const ImportSink *sink, const Run *run) {
    GArray *arrivals = g_array_new(FALSE, FALSE, sizeof(Arrival));
    g_array_set_clear_func(arrivals, arrival_clear);
    for (guint i = 0; i < run->measurements->len; i++) {
        const Measurement *measurement = run->measurements->pdata[i];
        Arrival arrival = {.request = request,
                           .machine = run->machine->name,
                           .pairs = collector_conditions_of(sink->collector, measurement)};
        series_init_copy(&arrival.series, &measurement->series);
        g_array_append_val(arrivals, arrival);
    }
    return arrivals;
}

static char *id_as_it_came(const ImportRequest *request, const ImportSink *sink, const Run *run) {
    guint count = run->measurements->len;
    g_autofree Measurement *copies = g_new(Measurement, count);
    g_autoptr(GPtrArray) measurements = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        const Measurement *measurement = run->measurements->pdata[i];
        copies[i] = *measurement;
        init_as_stored(&copies[i].series, request, &measurement->series);
        g_ptr_array_add(measurements, &copies[i]);
    }
    Run stored = *run;
    stored.measurements = measurements;
    char *id = import_content_id(&stored, sink->source.name);
    for (guint i = 0; i < count; i++) {
        series_clear(&copies[i].series);
    }
    return id;
}

// Under the names that it came with. Two toolchains may give the same values, as for a size.
static bool find_whether_stored(const ImportRequest *request, const ImportSink *sink,
                                RunWriter *writer, const Run *run, bool *is_stored,
                                GError **error) {
    g_autofree char *id = id_as_it_came(request, sink, run);
    g_autoptr(Run) stored = NULL;
    g_autoptr(Acceptance) other = NULL;
    if (!run_writer_find(writer, id, &stored, &other, error)) {
        return false;
    }
    *is_stored = stored != NULL;
    if (stored != NULL) {
        g_auto(Imported) imported = imported_new();
        imported_add_run(&imported, stored);
        g_autoptr(GArray) arrivals = arrivals_of(request, sink, run);
        for (guint i = 0; *is_stored && i < arrivals->len; i++) {
            g_autoptr(GPtrArray) pairs =
                differences(&g_array_index(arrivals, Arrival, i), &imported);
            *is_stored = pairs->len == 0;
        }
    }
    return true;
}

static void apply(const GArray *arrivals, Run *run, Imported *here) {
    g_autoptr(GPtrArray) digests = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < arrivals->len; i++) {
        const Arrival *arrival = &g_array_index(arrivals, Arrival, i);
        Measurement *measurement = run->measurements->pdata[i];
        if (!series_equal(&measurement->series, &arrival->series)) {
            g_auto(Series) old = measurement->series;
            series_init_copy(&measurement->series, &arrival->series);
            if (measurement->status != STATUS_OK) {
                series_failure_set(run, &measurement->series, series_failure(run, &old));
            }
        }
        g_ptr_array_add(digests, condition_digest_new(arrival->pairs, &arrival->series));
        imported_add(here, stored_key(arrival, &arrival->series), digests->pdata[i]);
    }
    run_take_detail(run, DETAIL_CONDITIONS, condition_digests_write(digests));
}

static bool has_conditions(const ImportSink *sink, const Run *run) {
    bool found = false;
    for (guint i = 0; sink->collector != NULL && !found && i < run->measurements->len; i++) {
        found = collector_conditions_of(sink->collector, run->measurements->pdata[i]) != NULL;
    }
    return found;
}

bool earlier_imports_name(const ImportRequest *request, const ImportSink *sink, RunWriter *writer,
                          Run *run, char **example, GError **error) {
    if (sink->source.name_is_id || !has_conditions(sink, run)) {
        return true;
    }
    if (!move_to(request->earlier, run, request->store, writer, error)) {
        return false;
    }
    g_autoptr(GArray) arrivals = arrivals_of(request, sink, run);
    const char *telling = NULL;
    bool is_renamed = false;
    for (guint i = 0; i < arrivals->len; i++) {
        Arrival *arrival = &g_array_index(arrivals, Arrival, i);
        const char *pair = arrival->pairs != NULL ? name_arrival(arrival, request->earlier) : NULL;
        telling = telling != NULL ? telling : pair;
        is_renamed |=
            !series_equal(&arrival->series, &((Measurement *)run->measurements->pdata[i])->series);
    }
    bool is_stored = false;
    if (is_renamed && !find_whether_stored(request, sink, writer, run, &is_stored, error)) {
        return false;
    }
    if (!is_stored) {
        apply(arrivals, run, &request->earlier->here);
        *example = *example != NULL ? *example : g_strdup(telling);
    }
    return true;
}
