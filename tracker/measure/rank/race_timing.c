#include "tracker/measure/rank/race_timing.h"

#include "tracker/measure/rank/race.h"
#include "tracker/measure/target/instruction_count.h"
#include "tracker/measure/target/measurement_warnings.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/measure/target/reference.h"
#include "tracker/measure/target/rounds.h"
#include "tracker/measure/target/stored.h"
#include "tracker/rules/sweeps/scaling_series.h"
#include "variants/cache/digests.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Session *session;
    const Source *source;
    bool afresh;
    GPtrArray *targets;  // in the order in which they began
    GHashTable *by_case; // the same, by the plan's Case
} Timer;

static void add_spent(Target *target, double since_s) {
    const char *before = run_detail(target->run, DETAIL_SPENT);
    double spent_s = (before ? g_ascii_strtod(before, NULL) : 0) + session_now_s() - since_s;
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    run_take_detail(target->run, DETAIL_SPENT,
                    g_strdup(g_ascii_formatd(text, sizeof text, "%.6f", spent_s)));
}

static bool build_targets(Timer *timer, const GPtrArray *cases, GPtrArray *runs, GError **error) {
    g_autofree char *batch = record_id_new();
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    for (guint i = 0; i < cases->len; i++) {
        Target *target =
            reference_checked_target(timer->session, cases->pdata[i], timer->source, error);
        if (target == NULL) {
            return false;
        }
        record_set_text(&target->run->batch, batch);
        if (timer->afresh) {
            run_take_detail(target->run, DETAIL_AFRESH, g_strdup("true"));
        }
        warn_of_cpus(target);
        g_ptr_array_add(built, target);
        g_ptr_array_add(timer->targets, target);
        g_hash_table_insert(timer->by_case, cases->pdata[i], target);
        g_ptr_array_add(runs, target->run);
    }
    warn_of_builds(built);
    return true;
}

// Linking the layouts is building, not measuring, so the first sample's time is taken as it ran.
static bool run_round(GPtrArray *order, int round, GError **error) {
    int padding = target_random_padding();
    rounds_shuffle(order);
    for (guint i = 0; i < order->len; i++) {
        Target *target = order->pdata[i];
        double started_s = session_now_s();
        for (int done = 0; round == 0 && target_ok(target) && done < target->item->warmup; done++) {
            if (!target_warm_up(target, error)) {
                return false;
            }
        }
        if (!target_ok(target)) {
            continue;
        }
        CpuClaim *claim = NULL;
        bool taken = rounds_take_sample(target, round, padding, &claim, error);
        g_clear_pointer(&claim, cpu_claim_free);
        if (!taken) {
            return false;
        }
        add_spent(target, round == 0 ? session_now_s() - target->last.elapsed_s : started_s);
        if (round == 0 && !instruction_count_add(target, error)) {
            return false;
        }
    }
    return true;
}

static bool run_stage(const RaceStage *stage, GPtrArray *runs, void *data, GError **error) {
    Timer *timer = data;
    if (stage->first_round == 0 && !build_targets(timer, stage->cases, runs, error)) {
        return false;
    }
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    for (guint i = 0; i < stage->cases->len; i++) {
        Target *target = g_hash_table_lookup(timer->by_case, stage->cases->pdata[i]);
        if (target_ok(target)) {
            g_ptr_array_add(order, target);
        }
    }
    if (order->len == 0) {
        return true;
    }
    if (!isnan(stage->left_s)) {
        session_step_ends_in(timer->session, stage->left_s);
    }
    const char *benchmark = ((const Case *)stage->cases->pdata[0])->benchmark;
    bool named = !g_str_equal(benchmark, CONFIG_DEFAULT_NAME);
    for (int round = stage->first_round; round < stage->first_round + stage->rounds; round++) {
        session_set_activity(timer->session, "timing %u contender%s%s%s", order->len,
                             order->len == 1 ? "" : "s", named ? " of " : "",
                             named ? benchmark : "");
        if (!run_round(order, round, error)) {
            return false;
        }
    }
    return true;
}

// Whether the files outside the commit that the run or its build read are as they were. The
// workload's own inputs have digests of other kinds, and are known without a run.
static bool are_files_unchanged(const Target *target, const Run *stored) {
    const Session *session = target->session;
    const SessionSetup *setup = &session->setup;
    g_autofree char *top = realpath(setup->repo ? repo_top(setup->repo) : setup->top, NULL);
    g_autoptr(Inputs) then = inputs_new(run_detail(stored, DETAIL_INPUTS));
    g_autoptr(Inputs) now = inputs_new(NULL);
    g_autoptr(GList) names = g_hash_table_get_keys(then);
    for (const GList *each = names; each != NULL; each = each->next) {
        const char *name = each->data;
        if (*name == '/' || g_str_has_prefix(name, "./") || g_str_has_prefix(name, "../")) {
            g_autofree char *path = g_canonicalize_filename(name, top);
            g_autofree char *digest =
                g_hash_table_contains(target->workload->inputs, name)
                    ? NULL
                    : digests_of_file(builder_cache_path(session->builder), path);
            inputs_add(now, name, digest);
        }
    }
    inputs_update(now, target->workload->inputs);
    return inputs_find_difference(now, then) == NULL;
}

// The same recipe gives another result once a compiler is installed or upgraded, and only a build
// shows that. It mostly comes from the cache.
static bool is_still_valid(Session *session, const Case *item, const Source *source,
                           const Run *stored, bool *valid, GError **error) {
    g_autoptr(Target) target = target_new(session, item, source, error);
    *valid = target != NULL && target_ok(target) == (run_status(stored) != STATUS_BUILD_FAILED) &&
             g_str_equal(target->run->tree, stored->tree) &&
             g_str_equal(target->run->kernel, stored->kernel) &&
             stored->time_us >= session->host->libraries_changed_us &&
             g_str_equal(target->run->compiler, stored->compiler) &&
             !build_flags_differ(target->run->flags, stored->flags) &&
             are_files_unchanged(target, stored);
    return target != NULL;
}

// Outside git nothing tells whether the sources are still the same.
static bool add_stored(Session *session, const Source *source, const RaceOptions *options,
                       GPtrArray *runs, GError **error) {
    if (options->afresh || g_str_equal(source->commit->id, UNVERSIONED)) {
        return true;
    }
    const WorkTree *tree = source->dirty ? builder_worktree(session->builder, error) : NULL;
    g_autoptr(GPtrArray) stored =
        source->dirty && tree == NULL
            ? NULL
            : store_runs_at(session->setup.store, source->commit->id, error);
    const GPtrArray *cases = session->plan->cases;
    for (guint i = 0; stored != NULL && i < cases->len; i++) {
        const Case *item = recipe_case_at(session, cases->pdata[i], source, error);
        g_autoptr(Workload) workload = item ? recipe_workload(session, item, error) : NULL;
        if (workload == NULL) {
            return false;
        }
        guint first = runs->len;
        for (guint j = 0; j < stored->len;) {
            const Run *run = stored->pdata[j];
            if (run->dirty == source->dirty && (tree == NULL || g_str_equal(run->tree, tree->id)) &&
                stored_run_fits(run, session, item, workload)) {
                g_ptr_array_add(runs, g_ptr_array_steal_index(stored, j));
            } else {
                j++;
            }
        }
        const Run *latest = runs->len > first ? runs->pdata[runs->len - 1] : NULL;
        bool stands = false;
        if (latest != NULL && (run_status(latest) == STATUS_OK || !options->retries_failed) &&
            !is_still_valid(session, cases->pdata[i], source, latest, &stands, error)) {
            return false;
        }
        g_ptr_array_set_size(runs, (int)(stands ? runs->len : first));
    }
    return stored != NULL;
}

// Moves the runs that have a result from the targets to `runs`, and stores them.
static bool store_results(const Timer *timer, GPtrArray *runs, GError **error) {
    g_autoptr(GPtrArray) measured = g_ptr_array_new();
    for (guint i = 0; i < timer->targets->len; i++) {
        Target *target = timer->targets->pdata[i];
        if (target->run->measurements->len > 0) {
            rounds_finish(target);
            g_ptr_array_add(measured, target->run);
            g_ptr_array_add(runs, g_steal_pointer(&target->run));
        }
    }
    const SessionSetup *setup = &timer->session->setup;
    scaling_derive(measured, setup->config);
    return measured->len == 0 || store_add_measured_runs(setup->store, measured, error);
}

bool race_timing_run(Session *session, const Source *source, const RaceOptions *options,
                     GPtrArray *runs, guint *stored_count, GError **error) {
    if (!add_stored(session, source, options, runs, error)) {
        return false;
    }
    *stored_count = runs->len;
    g_autoptr(GPtrArray) seen = g_ptr_array_new();
    g_ptr_array_extend(seen, runs, NULL, NULL);
    g_autoptr(GPtrArray) targets = g_ptr_array_new_with_free_func((GDestroyNotify)target_free);
    g_autoptr(GHashTable) by_case = g_hash_table_new(NULL, NULL);
    Timer timer = {session, source, options->afresh, targets, by_case};
    Race race = {session->plan->cases, seen, session->setup.config, options->choice,
                 options->budget_s};
    session_expect_steps(session, 1);
    g_autoptr(GError) stop = NULL;
    race_run(&race, run_stage, &timer, &stop);
    session_finish_step(session);
    if (!store_results(&timer, runs, error)) {
        return false;
    }
    if (stop != NULL) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return false;
    }
    return true;
}
