#include "tracker/measure/timing.h"

#include "tracker/measure/target/instruction_count.h"
#include "tracker/measure/target/measurement_warnings.h"
#include "tracker/measure/target/readings.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/measure/target/reference.h"
#include "tracker/measure/target/rounds.h"
#include "tracker/measure/target/stored.h"
#include "tracker/rules/sweeps/scaling_series.h"

#include <string.h>

// An array of arrays of Case, which the plan keeps together by benchmark.
static GPtrArray *group_by_benchmark(const GPtrArray *cases) {
    GPtrArray *groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    const char *current = NULL;
    for (guint i = 0; i < cases->len; i++) {
        Case *item = cases->pdata[i];
        if (g_strcmp0(current, item->benchmark) != 0) {
            current = item->benchmark;
            g_ptr_array_add(groups, g_ptr_array_new());
        }
        g_ptr_array_add(groups->pdata[groups->len - 1], item);
    }
    return groups;
}

// Rounds before 0 are warm-ups.
static bool takes_part(const Target *target, int round) {
    return target_ok(target) && round >= -target->item->warmup && round < target->item->repetitions;
}

static double estimate_seconds_left(const GPtrArray *targets, int next_round, double stretch) {
    double seconds = 0;
    for (guint i = 0; i < targets->len; i++) {
        const Target *target = targets->pdata[i];
        int runs = target->item->repetitions - MAX(next_round, -target->item->warmup);
        seconds += target_ok(target) ? MAX(runs, 0) * target->last.elapsed_s : 0;
    }
    return seconds * stretch;
}

static bool time_rounds(Session *session, GPtrArray *targets, GError **error) {
    int first_round = 0;
    int end_round = 0;
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < targets->len; i++) {
        Target *target = targets->pdata[i];
        first_round = MIN(first_round, -target->item->warmup);
        end_round = MAX(end_round, target->item->repetitions);
        g_ptr_array_add(order, target);
    }
    double started_s = session_now_s();
    double timed_s = 0;
    g_autoptr(CpuClaim) claim = NULL;
    for (int round = first_round; round < end_round; round++) {
        int padding = target_random_padding();
        for (guint i = 0; i < order->len; i++) {
            Target *target = order->pdata[i];
            if (!takes_part(target, round)) {
                continue;
            }
            if (!(round < 0 ? target_warm_up(target, error)
                            : rounds_take_sample(target, round, padding, &claim, error))) {
                return false;
            }
            timed_s += target->last.elapsed_s;
        }
        // `prepare` and the checks take time too.
        double stretch = timed_s > 0 ? (session_now_s() - started_s) / timed_s : 1;
        session_step_ends_in(session, estimate_seconds_left(targets, round + 1, stretch));
        rounds_shuffle(order);
    }
    g_clear_pointer(&claim, cpu_claim_free);
    for (guint i = 0; i < targets->len; i++) {
        if (!instruction_count_add(targets->pdata[i], error)) {
            return false;
        }
    }
    return true;
}

static GPtrArray *build_targets(Session *session, const Timing *timing, GError **error) {
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func((GDestroyNotify)target_free);
    g_autofree char *batch = record_id_new();
    for (guint i = 0; i < timing->cases->len; i++) {
        Target *target =
            reference_checked_target(session, timing->cases->pdata[i], timing->source, error);
        if (target == NULL) {
            return NULL;
        }
        record_set_text(&target->run->batch, batch);
        g_ptr_array_add(targets, target);
        warn_of_cpus(target);
    }
    warn_of_builds(targets);
    return g_steal_pointer(&targets);
}

static bool all_have_results(const GPtrArray *targets) {
    for (guint i = 0; i < targets->len; i++) {
        if (((const Target *)targets->pdata[i])->run->measurements->len == 0) {
            return false;
        }
    }
    return true;
}

static void announce(Session *session, const Timing *timing, const GPtrArray *targets) {
    bool any_built = false;
    for (guint i = 0; i < targets->len; i++) {
        any_built |= target_ok(targets->pdata[i]);
    }
    g_autofree char *label = source_label(timing->source);
    const Case *first = timing->cases->pdata[0];
    bool named = strcmp(first->benchmark, CONFIG_DEFAULT_NAME) != 0;
    if (any_built) {
        session_set_activity(session, "timing %s%s%s", named ? first->benchmark : "",
                             named ? " at " : "", label);
    }
}

// Fills `timing->runs` and stores them, which may happen even if it then returns false.
static bool measure(Session *session, Timing *timing, GError **error) {
    g_autoptr(GPtrArray) targets = build_targets(session, timing, error);
    if (targets == NULL) {
        return false;
    }
    announce(session, timing, targets);
    g_autoptr(GError) stop = NULL;
    if (time_rounds(session, targets, &stop) ||
        (g_error_matches(stop, RUNNER_ERROR, RUNNER_ERROR_DEADLINE) && all_have_results(targets))) {
        for (guint i = 0; i < targets->len; i++) {
            Target *target = targets->pdata[i];
            rounds_finish(target);
            g_ptr_array_add(timing->runs, g_steal_pointer(&target->run));
        }
        scaling_derive(timing->runs, session->setup.config);
        if (session->setup.store != NULL &&
            !store_add_measured_runs(session->setup.store, timing->runs, error)) {
            g_ptr_array_set_size(timing->runs, 0);
            return false;
        }
    }
    session_finish_step(session);
    if (stop != NULL) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return false;
    }
    return true;
}

static bool is_complete(const Run *run, const Case *item) {
    const Measurement *elapsed = run_find_measurement(run, METRIC_ELAPSED);
    return elapsed->status != STATUS_OK || (int)elapsed->samples->len >= item->repetitions;
}

// Takes from `stored` the run that stands for the case, if there is one.
static bool take_stored(Session *session, const Source *source, const Case *item,
                        const TimingOptions *options, GPtrArray *stored, Run **found,
                        GError **error) {
    item = recipe_case_at(session, item, source, error);
    g_autoptr(Workload) workload = item ? recipe_workload(session, item, error) : NULL;
    while (workload != NULL && *found == NULL) {
        int position = (options->retry_failed ? stored_work_position : stored_run_position)(
            stored, session, item, workload);
        g_autoptr(Run) run =
            position >= 0 ? g_ptr_array_steal_index(stored, (guint)position) : NULL;
        if (run == NULL || (options->retry_failed && run_status(run) != STATUS_OK)) {
            break;
        }
        *found = is_complete(run, item) ? g_steal_pointer(&run) : NULL;
    }
    return workload != NULL;
}

// Moves the cases that need no timing from `todo` to `done`, with their runs. Variants are timed
// together, so one that is missing takes the others with it. A retry takes only its own sweep, from
// whose lowest point the speed-ups start.
static bool find_stored(Session *session, Timing *todo, Timing *done, const TimingOptions *options,
                        GError **error) {
    g_autoptr(GPtrArray) stored =
        store_runs_at(session->setup.store, todo->source->commit->id, error);
    guint count = todo->cases->len;
    g_autofree Run **runs = g_new0(Run *, count);
    g_autoptr(GHashTable) missing = g_hash_table_new(g_str_hash, g_str_equal);
    bool read = stored != NULL;
    for (guint i = 0; read && i < count; i++) {
        const Case *item = todo->cases->pdata[i];
        read = take_stored(session, todo->source, item, options, stored, &runs[i], error);
        if (runs[i] == NULL) {
            g_hash_table_add(missing, (gpointer)(options->retry_failed ? item->variant : ""));
        }
    }
    for (guint i = count; i-- > 0;) {
        const Case *item = todo->cases->pdata[i];
        if (read && !g_hash_table_contains(missing, options->retry_failed ? item->variant : "")) {
            g_ptr_array_insert(done->cases, 0, g_ptr_array_steal_index(todo->cases, i));
            g_ptr_array_insert(done->runs, 0, g_steal_pointer(&runs[i]));
        }
        g_clear_pointer(&runs[i], run_free);
    }
    return read;
}

static void tell(const Timing *timing, const TimingOptions *options) {
    if (timing->runs->len > 0 && options->finished != NULL) {
        options->finished(timing, options->data);
    }
}

static bool time_benchmark(Session *session, Timing todo, const TimingOptions *options,
                           GError **error) {
    g_autoptr(GPtrArray) cases = g_ptr_array_copy(todo.cases, NULL, NULL);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GPtrArray) done_cases = g_ptr_array_new();
    g_autoptr(GPtrArray) done_runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    Timing done = todo;
    done.cases = done_cases;
    done.runs = done_runs;
    todo.cases = cases;
    todo.runs = runs;
    if (options->resume && !todo.source->dirty &&
        !find_stored(session, &todo, &done, options, error)) {
        return false;
    }
    done.resumed = true;
    done.ends_source &= cases->len == 0;
    tell(&done, options);
    if (cases->len == 0) {
        forecast_skip_step(&session->forecast);
        return true;
    }
    bool complete = measure(session, &todo, error);
    tell(&todo, options);
    return complete;
}

bool timing_run(Session *session, const GPtrArray *sources, const TimingOptions *options,
                GError **error) {
    return timing_run_cases(session, session->plan->cases, sources, options, error);
}

bool timing_run_cases(Session *session, const GPtrArray *cases, const GPtrArray *sources,
                      const TimingOptions *options, GError **error) {
    g_autoptr(GPtrArray) benchmarks = group_by_benchmark(cases);
    session_expect_steps(session, (int)(sources->len * benchmarks->len));
    for (guint i = 0; i < sources->len; i++) {
        for (guint j = 0; j < benchmarks->len; j++) {
            Timing timing = {.config = session->setup.config,
                             .source = sources->pdata[i],
                             .cases = benchmarks->pdata[j],
                             .ends_source = j + 1 == benchmarks->len};
            if (!time_benchmark(session, timing, options, error)) {
                return false;
            }
        }
        session_release_builds(session);
    }
    return true;
}
