#include "tests/unit/support/sample_runs.h"

#include "base/text/text_order.h"
#include "tests/unit/support/testing.h"

#include <string.h>

Run *sample_run(const char *commit, const double *samples, guint count) {
    g_autoptr(Commit) at = commit_new(commit, NULL, 0, "", "");
    g_autoptr(Machine) machine = machine_new("box");
    g_auto(Series) series = {0};
    series_init(&series, "bench", NULL, NULL, "elapsed", NULL);
    Run *run = run_new(ORIGIN_MEASURED, at, machine);
    g_array_append_vals(run_add_measurement(run, &series, "s", BETTER_LOWER)->samples, samples,
                        count);
    return run;
}

static const char *pick_text(GRand *random) {
    static const char *const texts[] = {"a", "b/c", "=1+1", "say \"hi\",\n\tthen go", "größe"};
    return texts[g_rand_int_range(random, 0, G_N_ELEMENTS(texts))];
}

static void add_random_measurement(Run *run, GRand *random) {
    const char *params[] = {"threads=2", "size=a;b", NULL};
    g_auto(Series) series = {0};
    series_init(&series, pick_text(random), NULL, g_rand_boolean(random) ? params : NULL, "time",
                g_rand_boolean(random) ? "3" : NULL);
    Measurement *measurement =
        run_add_measurement(run, &series, pick_text(random), (Better)g_rand_boolean(random));
    measurement->gates = g_rand_boolean(random);
    if (g_rand_int_range(random, 0, 5) == 0) {
        measurement->status = (Status)g_rand_int_range(random, STATUS_OK + 1, STATUS_WRONG + 1);
        return;
    }
    if (g_rand_boolean(random)) {
        measurement->times_us = g_array_new(false, false, sizeof(int64_t));
    }
    for (int left = g_rand_int_range(random, 1, 6); left > 0; left--) {
        double sample = g_rand_double_range(random, -1, 1e9);
        int64_t time_us = g_rand_int(random);
        g_array_append_val(measurement->samples, sample);
        if (measurement->times_us) {
            g_array_append_val(measurement->times_us, time_us);
        }
    }
}

Run *sample_random_run(GRand *random) {
    const char *parents[] = {pick_text(random), "second", NULL};
    g_autoptr(Commit) commit =
        commit_new(pick_text(random), g_rand_boolean(random) ? parents : NULL,
                   g_rand_int_range(random, 0, 3), pick_text(random), pick_text(random));
    g_autoptr(Machine) machine = machine_new(pick_text(random));
    record_set_text(&machine->architecture, pick_text(random));
    record_set_text(&machine->cpu_model, pick_text(random));
    record_set_text(&machine->gpu_model, pick_text(random));
    machine->cpu_count = g_rand_int_range(random, 0, 3);
    Run *run = run_new((Origin)g_rand_int_range(random, 0, ORIGIN_GPU_PROBE + 1), commit, machine);
    char **texts[] = {&run->tree,   &run->batch,    &run->partner, &run->workload, &run->host,
                      &run->kernel, &run->compiler, &run->flags,   &run->governor, &run->failure};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        record_set_text(texts[i], pick_text(random));
    }
    run->dirty = g_rand_boolean(random);
    run->time_us = g_rand_int(random);
    run->load = g_rand_double(random);
    g_hash_table_insert(run->details, g_strdup("note"), g_strdup(pick_text(random)));
    for (int left = g_rand_int_range(random, 1, 4); left > 0; left--) {
        add_random_measurement(run, random);
    }
    return run;
}

static void describe_measurement(GString *text, const Measurement *measurement) {
    g_autofree char *name = series_name(&measurement->series);
    g_string_append_printf(text, "[%s|%s|%d|%d|%d", name, measurement->unit, measurement->better,
                           measurement->gates, measurement->status);
    for (guint i = 0; i < measurement->samples->len; i++) {
        g_string_append_printf(text, " %a", g_array_index(measurement->samples, double, i));
        if (measurement->times_us) {
            g_string_append_printf(text, "@%" G_GINT64_FORMAT,
                                   g_array_index(measurement->times_us, int64_t, i));
        }
    }
}

char *sample_describe_run(const Run *run) {
    const Commit *commit = run->commit;
    const Machine *machine = run->machine;
    g_autofree char *parents = g_strjoinv("+", commit->parents);
    g_autofree char *texts = g_strjoin(
        "|", run->id, commit->id, parents, commit->subject, commit->author, machine->name,
        machine->architecture, machine->cpu_model, machine->gpu_model, run->tree, run->batch,
        run->partner, run->workload, run->host, run->kernel, run->compiler, run->flags,
        run->governor, run->failure, g_hash_table_lookup(run->details, "note"), NULL);
    GString *text = g_string_new(texts);
    g_string_append_printf(text, " %d %d %d %a %" G_GINT64_FORMAT " %" G_GINT64_FORMAT, run->origin,
                           run->dirty, machine->cpu_count, run->load, run->time_us, commit->date_s);
    for (guint i = 0; i < run->measurements->len; i++) {
        describe_measurement(text, run->measurements->pdata[i]);
    }
    return g_string_free(text, false);
}

static bool collect_run(const Record *record, void *lines, GError **error G_GNUC_UNUSED) {
    g_ptr_array_add(lines, sample_describe_run(record->run));
    return true;
}

char *sample_describe_store(Store *store) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    assert_true(store_each_run(store, collect_run, lines, NULL));
    g_autoptr(GPtrArray) acceptances = store_acceptances(store, NULL);
    for (guint i = 0; i < acceptances->len; i++) {
        const Acceptance *one = acceptances->pdata[i];
        g_ptr_array_add(lines, g_strdup_printf("%s %s %s %s %s %" G_GINT64_FORMAT, one->id,
                                               one->commit, one->series_pattern, one->reason,
                                               one->author, one->time_us));
    }
    g_autoptr(GPtrArray) retractions = store_retractions(store, NULL);
    for (guint i = 0; i < retractions->len; i++) {
        const Retraction *one = retractions->pdata[i];
        g_ptr_array_add(lines, g_strdup_printf("%s %s %s %s %" G_GINT64_FORMAT, one->id, one->run,
                                               one->reason, one->author, one->time_us));
    }
    g_ptr_array_sort(lines, text_order);
    g_ptr_array_add(lines, NULL);
    return g_strjoinv("\n", (GStrv)lines->pdata);
}

Store *sample_open(const char *folder, const char *name, StoreMode mode) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    Store *store = store_open(path, mode, &error);
    assert_string_equal(error ? error->message : "", "");
    return store;
}

void sample_add(Store *store, const Run *run) {
    g_autoptr(GError) error = NULL;
    store_add_record(store, &(Record){.run = run}, NULL, &error);
    assert_string_equal(error ? error->message : "", "");
}

guint sample_count_runs(Store *store, const char *commit) {
    g_autoptr(GPtrArray) runs = store_runs_at(store, commit, NULL);
    assert_non_null(runs);
    return runs->len;
}
