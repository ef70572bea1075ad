#include "tracker/measure/timing.h"

#include "tracker/measure/target/cpus.h"
#include "tracker/measure/target/instruction_count.h"
#include "tracker/measure/target/measurement_warnings.h"
#include "tracker/measure/target/readings.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/measure/target/reference.h"
#include "tracker/measure/target/stored.h"
#include "tracker/rules/sweeps/scaling_series.h"
#include "variants/layouts/layouts.h"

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

// Random, so that no variant always follows the same one, but never one twice in a row.
static void shuffle(GPtrArray *order) {
    gpointer last = order->pdata[order->len - 1];
    do {
        for (guint left = order->len; left > 1; left--) {
            g_ptr_array_add(order, g_ptr_array_steal_index(order, g_random_int() % left));
        }
    } while (order->len > 1 && order->pdata[0] == last);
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

// A starved run is made again, until that has doubled the number of runs.
static bool take_sample(Target *target, int round, int padding, GError **error) {
    if (round == 0 && !target_find_layouts(target, error)) {
        return false;
    }
    for (bool repeats = true; repeats;) {
        g_autoptr(CpuClaim) claim = target_claim_cpus(target, NULL, error);
        RunSetting setting = {.padding = padding,
                              .layout = layouts_for_run(target->layouts, (unsigned)round)};
        if (claim == NULL || !target_run(target, &setting, error)) {
            return false;
        }
        repeats = target_ok(target) && (target->readings == NULL ||
                                        (target_was_starved(target) &&
                                         target->starved_repeated++ < target->item->repetitions));
    }
    target->starved_kept += target_was_starved(target);
    return target_keep(target, error);
}

static void mark_if_disturbed(Target *target) {
    const GArray *samples = target_samples(target, METRIC_ELAPSED);
    if (samples != NULL && 2 * (guint)target->starved_kept > samples->len) {
        run_take_detail(target->run, DETAIL_DISTURBED,
                        g_strdup("most runs waited for CPUs that other work had"));
        session_warn(target->session,
                     "most runs of %s waited for CPUs that other work had, so they are stored "
                     "but set aside; run it again when the machine is quieter, or use `compare`",
                     target->name);
    }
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
    for (int round = first_round; round < end_round; round++) {
        int padding = target_random_padding();
        for (guint i = 0; i < order->len; i++) {
            Target *target = order->pdata[i];
            if (!takes_part(target, round)) {
                continue;
            }
            if (!(round < 0 ? target_warm_up(target, error)
                            : take_sample(target, round, padding, error))) {
                return false;
            }
            timed_s += target->last.elapsed_s;
        }
        // `prepare` and the checks take time too.
        double stretch = timed_s > 0 ? (session_now_s() - started_s) / timed_s : 1;
        session_step_ends_in(session, estimate_seconds_left(targets, round + 1, stretch));
        shuffle(order);
    }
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

// Fills `timing->runs` and stores them, which may happen even if it then returns false.
static bool measure(Session *session, Timing *timing, GError **error) {
    g_autoptr(GPtrArray) targets = build_targets(session, timing, error);
    if (targets == NULL) {
        return false;
    }
    g_autofree char *label = source_label(timing->source);
    const Case *first = timing->cases->pdata[0];
    bool named = strcmp(first->benchmark, CONFIG_DEFAULT_NAME) != 0;
    session_set_activity(session, "timing %s%s%s", named ? first->benchmark : "",
                         named ? " at " : "", label);
    g_autoptr(GError) stop = NULL;
    if (time_rounds(session, targets, &stop) ||
        (g_error_matches(stop, RUNNER_ERROR, RUNNER_ERROR_DEADLINE) && all_have_results(targets))) {
        for (guint i = 0; i < targets->len; i++) {
            Target *target = targets->pdata[i];
            mark_if_disturbed(target);
            warn_of_threads(target);
            warn_of_scaling(target);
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

// Fills `timing->runs` from the store only if every case is there: variants are timed together.
static bool find_stored(Session *session, Timing *timing, GError **error) {
    g_autoptr(GPtrArray) stored =
        store_runs_at(session->setup.store, timing->source->commit->id, error);
    if (stored == NULL) {
        return false;
    }
    for (guint i = 0; i < timing->cases->len && timing->runs->len == i; i++) {
        const Case *item = timing->cases->pdata[i];
        g_autoptr(Workload) workload = recipe_workload(session, item, error);
        if (workload == NULL) {
            return false;
        }
        for (int position = 0;
             timing->runs->len == i &&
             (position = stored_run_position(stored, session, item, workload)) >= 0;) {
            g_autoptr(Run) run = g_ptr_array_steal_index(stored, (guint)position);
            if (is_complete(run, item)) {
                g_ptr_array_add(timing->runs, g_steal_pointer(&run));
            }
        }
    }
    timing->resumed = timing->runs->len == timing->cases->len;
    if (!timing->resumed) {
        g_ptr_array_set_size(timing->runs, 0);
    }
    return true;
}

static bool time_benchmark(Session *session, Timing timing, const TimingOptions *options,
                           GError **error) {
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    timing.runs = runs;
    if (options->resume && !find_stored(session, &timing, error)) {
        return false;
    }
    if (timing.resumed) {
        forecast_skip_step(&session->forecast);
    }
    bool complete = timing.resumed || measure(session, &timing, error);
    if (runs->len > 0 && options->finished != NULL) {
        options->finished(&timing, options->data);
    }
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
            Timing timing = {.source = sources->pdata[i],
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
