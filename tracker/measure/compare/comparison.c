#include "tracker/measure/compare/comparison.h"

#include "runners/interrupt.h"
#include "tracker/measure/compare/base_plan.h"
#include "tracker/measure/target/doubts.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/measure/target/reference.h"
#include "tracker/rules/judge/excuses.h"
#include "tracker/rules/sweeps/scaling_series.h"

#include <math.h>
#include <string.h>

// Of the time that --max-time leaves, so much goes to measuring; the rest to storing and telling.
#define MEASURING_SHARE 0.9

typedef struct {
    Session *session;
    const ComparisonRequest *request;
    GPtrArray *duels;
    Launcher *second_launcher;
} Tournament;

static bool is_of_variants(const ComparisonRequest *request) {
    return request->base == request->head;
}

static void mark_as_paired(Run *run, const Target *partner, const char *batch) {
    run->origin = ORIGIN_PAIRED;
    record_set_text(&run->batch, batch);
    record_set_text(&run->partner, partner ? partner->run->id : "");
}

GPtrArray *comparison_build(Session *session, const ComparisonRequest *request, GError **error) {
    g_autoptr(GPtrArray) duels = g_ptr_array_new_with_free_func((GDestroyNotify)duel_free);
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    for (guint i = 0; i < request->lineup->matchups->len; i++) {
        const Matchup *matchup = &g_array_index(request->lineup->matchups, Matchup, i);
        g_autoptr(Target) head =
            reference_checked_target(session, matchup->head, request->head, error);
        bool needs_base = head != NULL && target_ok(head) && matchup->base != NULL;
        Target *base = needs_base
                           ? reference_checked_target(session, matchup->base, request->base, error)
                           : NULL;
        if (head == NULL || (needs_base && base == NULL)) {
            return NULL;
        }
        g_autofree char *batch = record_id_new();
        mark_as_paired(head->run, base, batch);
        if (base != NULL) {
            mark_as_paired(base->run, head, batch);
            base->may_lack_metrics = !is_of_variants(request);
        }
        if (base != NULL && is_of_variants(request)) {
            g_ptr_array_add(built, base);
        }
        g_ptr_array_add(built, head);
        doubts_about_cpus(head);
        g_ptr_array_add(duels, duel_new(base, g_steal_pointer(&head), request->budget_s));
    }
    doubts_about_builds(built);
    return g_steal_pointer(&duels);
}

static void show_progress(const Tournament *tournament, const Duel *current) {
    double left_s = 0;
    for (guint i = 0; i < tournament->duels->len; i++) {
        left_s += duel_seconds_left(tournament->duels->pdata[i]);
    }
    if (current != NULL) {
        session_set_activity(tournament->session, "comparing %s", current->pairs.sides[HEAD]->name);
    }
    session_step_ends_in(tournament->session, fmin(left_s, interrupt_seconds_left()));
}

static bool open_duels(Tournament *tournament, GError **error) {
    const Judge *judge = tournament->request->judge;
    session_set_activity(tournament->session, "timing the first pairs");
    bool ran = true;
    int gating = 0;
    for (guint i = 0; i < tournament->duels->len; i++) {
        Duel *duel = tournament->duels->pdata[i];
        ran = ran && duel_open(duel, error);
        if (!ran && interrupt_seconds_left() <= 0) {
            duel_abandon(duel, "--max-time ran out before its first pair");
        }
        gating += duel_count_gating(duel, judge);
    }
    for (guint i = 0; i < tournament->duels->len; i++) {
        duel_ask(tournament->duels->pdata[i], judge, FALSE_ALARM_RATE / MAX(gating, 1));
    }
    return ran;
}

// Cases take turns at first, so that a rule across variants sees runs of the same minutes.
static bool play_openings(Tournament *tournament, GError **error) {
    for (bool any = true; any;) {
        any = false;
        for (guint i = 0; i < tournament->duels->len; i++) {
            Duel *duel = tournament->duels->pdata[i];
            if (duel_is_young(duel) && duel_seconds_left(duel) > 0) {
                any = true;
                if (!duel_step(duel, tournament->second_launcher, error)) {
                    return false;
                }
            }
        }
        show_progress(tournament, NULL);
    }
    return true;
}

static int count_unfinished(const Tournament *tournament) {
    int count = 0;
    for (guint i = 0; i < tournament->duels->len; i++) {
        count += duel_seconds_left(tournament->duels->pdata[i]) > 0;
    }
    return count;
}

static bool play_out(Tournament *tournament, GError **error) {
    for (guint i = 0; i < tournament->duels->len; i++) {
        Duel *duel = tournament->duels->pdata[i];
        double share_s =
            MEASURING_SHARE * interrupt_seconds_left() / MAX(count_unfinished(tournament), 1);
        double until_s = session_now_s() + share_s;
        while (duel_seconds_left(duel) > 0 && session_now_s() + duel->pairs.solo_pair_s < until_s) {
            show_progress(tournament, duel);
            if (!duel_step(duel, tournament->second_launcher, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool play(Tournament *tournament, GError **error) {
    g_autoptr(GError) stop = NULL;
    if (open_duels(tournament, &stop) && play_openings(tournament, &stop) &&
        play_out(tournament, &stop)) {
        return true;
    }
    if (g_error_matches(stop, RUNNER_ERROR, RUNNER_ERROR_DEADLINE)) {
        session_warn(tournament->session, "--max-time ran out, so the pairs so far are judged");
        return true;
    }
    g_propagate_error(error, g_steal_pointer(&stop));
    return false;
}

// The few runs of a base whose head failed would make a poor point in its history. So would work
// that it never had, and with no config of its own a failure may be of such work.
static bool suits_its_history(const ComparisonRequest *request, const Target *base,
                              const Target *head) {
    const Plan *own_plan = request->lineup->base_plan;
    if (target_ok(base) && !target_ok(head)) {
        return false;
    }
    if (own_plan == NULL) {
        return target_ok(base) || is_of_variants(request) ||
               run_status(base->run) == STATUS_BUILD_FAILED;
    }
    g_autofree char *dataset = recipe_changed_dataset(base->session, base->item, base->source);
    return base_plan_owns(own_plan, base->session->plan, base->item) && dataset == NULL &&
           recipe_has_todays_generator(base->session, base->item, base->build);
}

bool comparison_store(Session *session, const ComparisonRequest *request, const GPtrArray *duels,
                      GPtrArray *evidence, GError **error) {
    const SessionSetup *setup = &session->setup;
    g_autoptr(GPtrArray) bases = g_ptr_array_new();
    g_autoptr(GPtrArray) heads = g_ptr_array_new();
    for (guint i = 0; i < duels->len; i++) {
        const Duel *duel = duels->pdata[i];
        Target *const *sides = duel->pairs.sides;
        if (duel->abandoned) {
            continue;
        }
        if (sides[BASE] != NULL && suits_its_history(request, sides[BASE], sides[HEAD])) {
            g_ptr_array_add(bases, sides[BASE]->run);
        } else {
            record_set_text(&sides[HEAD]->run->partner, "");
        }
        g_ptr_array_add(heads, sides[HEAD]->run);
        doubts_about_threads(sides[HEAD]);
        doubts_about_scaling(sides[HEAD]);
    }
    if (!is_of_variants(request)) {
        scaling_extend_evidence(evidence, heads, bases, setup->config);
    }
    g_ptr_array_extend(bases, heads, NULL, NULL);
    return request->stores_nothing || store_add_runs(setup->store, bases, NULL, error);
}

static void note_once(Summary *summary, char *sentence) {
    if (g_ptr_array_find_with_equal_func(summary->notes, sentence, g_str_equal, NULL)) {
        g_free(sentence);
    } else {
        g_ptr_array_add(summary->notes, sentence);
    }
}

static void note_difference(Summary *summary, const Target *head, const char *what,
                            const char *in_base, const char *in_head) {
    if (g_strcmp0(in_base, in_head) != 0) {
        bool named = strcmp(head->item->variant, DEFAULT_VARIANT) != 0;
        note_once(summary, g_strdup_printf("%s%s%s changed from `%s` to `%s`", what,
                                           named ? " of " : "", named ? head->item->variant : "",
                                           in_base ? in_base : "", in_head ? in_head : ""));
    }
}

void comparison_note_differences(const ComparisonRequest *request, const Pairs *pairs,
                                 Summary *summary) {
    const Target *base = pairs->sides[BASE];
    const Target *head = pairs->sides[HEAD];
    if (base == NULL) {
        return;
    }
    if (is_of_variants(request)) {
        note_once(summary, g_strdup_printf("the base is variant %s, and the head is variant %s",
                                           base->item->variant, head->item->variant));
        if (base->item->threads != head->item->threads || base->item->ranks != head->item->ranks) {
            note_once(summary, g_strdup_printf("%s is set against %s, as the base has no case of "
                                               "as many threads and ranks",
                                               head->name, base->name));
        }
        return;
    }
    note_difference(summary, head, "the build", base->run->flags, head->run->flags);
    note_difference(summary, head, "the setup", base->item->setup, head->item->setup);
    g_autofree char *dataset = recipe_changed_dataset(base->session, base->item, base->source);
    if (dataset != NULL) {
        note_once(summary, g_strdup_printf("the dataset %s has changed since the base; both sides "
                                           "ran on today's",
                                           dataset));
    }
    if (pairs_both_ok(pairs)) {
        note_difference(summary, head, "the compiler", base->run->compiler, head->run->compiler);
    }
    for (guint i = 0; pairs_both_ok(pairs) && i < base->run->measurements->len; i++) {
        const Measurement *old = base->run->measurements->pdata[i];
        if (run_find_measurement(head->run, old->series.metric) == NULL &&
            (old->gates || judge_needs_base(request->judge, old))) {
            g_ptr_array_add(summary->gone, series_name(&old->series));
        }
    }
}

static bool is_partial(const PlanOverrides *overrides) {
    return overrides->benchmarks || overrides->variants || overrides->program ||
           overrides->threads || overrides->ranks;
}

static bool excuse_accepted(const Tournament *tournament, GPtrArray *evidence, Summary *summary,
                            GError **error) {
    const ComparisonRequest *request = tournament->request;
    const SessionSetup *setup = &tournament->session->setup;
    if (request->base == NULL || is_of_variants(request)) {
        return true;
    }
    g_autoptr(Acceptances) acceptances =
        acceptances_new(setup->store, setup->repo, setup->config, summary->warnings, error);
    if (acceptances == NULL) {
        return false;
    }
    const Source *head = request->head;
    acceptances_enter_range(acceptances, request->base->commit->id,
                            head->built_commit ? head->built_commit : head->commit->id);
    excuses_apply(acceptances, evidence);
    if (!is_partial(&setup->overrides)) {
        excuses_warn_of_unused(acceptances, evidence, summary->warnings);
    }
    return true;
}

static Summary *conclude(const Tournament *tournament, GError **error) {
    const ComparisonRequest *request = tournament->request;
    const PlanOverrides *overrides = &tournament->session->setup.overrides;
    bool has_base = request->base != NULL && !is_of_variants(request);
    // A test merge is stored as dirty, but it is no working tree.
    bool dirty = request->head->dirty && request->head->built_commit == NULL;
    g_autoptr(Summary) summary =
        summary_new(request->head->commit, dirty, has_base ? request->base->commit : NULL);
    g_autoptr(GPtrArray) evidence = evidence_array_new();
    for (guint i = 0; i < tournament->duels->len; i++) {
        Duel *duel = tournament->duels->pdata[i];
        duel_conclude(duel, evidence);
        comparison_note_differences(request, &duel->pairs, summary);
        summary->measured_s += duel->spent_s;
    }
    if (request->lineup->base_plan != NULL && !is_partial(overrides)) {
        base_plan_add_gone(request->lineup->base_plan, tournament->session->plan, summary->gone);
    }
    if (!comparison_store(tournament->session, request, tournament->duels, evidence, error) ||
        !excuse_accepted(tournament, evidence, summary, error)) {
        return NULL;
    }
    judge_apply(request->judge, evidence, is_partial(overrides), summary);
    return g_steal_pointer(&summary);
}

Summary *comparison_run(Session *session, const ComparisonRequest *request, GError **error) {
    g_autoptr(Launcher) second_launcher = launcher_new(error);
    g_autoptr(GPtrArray) duels = second_launcher ? comparison_build(session, request, error) : NULL;
    Tournament tournament = {session, request, duels, second_launcher};
    return duels && play(&tournament, error) ? conclude(&tournament, error) : NULL;
}
