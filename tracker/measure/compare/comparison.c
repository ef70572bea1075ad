#include "tracker/measure/compare/comparison.h"

#include "runners/interrupt.h"
#include "tracker/measure/compare/base_plan.h"
#include "tracker/measure/compare/judged_goals.h"
#include "tracker/measure/pairs/schedule.h"
#include "tracker/measure/target/measurement_warnings.h"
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
    GPtrArray *case_comparisons;
    double until_s; // when measuring must end
} ComparisonRun;

static bool is_of_variants(const ComparisonRequest *request) {
    return request->base == request->head;
}

static void mark_as_paired(Run *run, const Target *partner, const char *batch) {
    run->origin = ORIGIN_PAIRED;
    record_set_text(&run->batch, batch);
    record_set_text(&run->partner, partner ? partner->run->id : "");
}

GPtrArray *comparison_build(Session *session, const ComparisonRequest *request, GError **error) {
    g_autoptr(GPtrArray) case_comparisons =
        g_ptr_array_new_with_free_func((GDestroyNotify)case_comparison_free);
    g_autoptr(GPtrArray) built = g_ptr_array_new();
    for (guint i = 0; i < request->comparison_plan->case_pairs->len; i++) {
        const CasePair *case_pair =
            &g_array_index(request->comparison_plan->case_pairs, CasePair, i);
        g_autoptr(Target) head =
            reference_checked_target(session, case_pair->head, request->head, error);
        bool needs_base = head != NULL && target_ok(head) && case_pair->base != NULL;
        Target *base =
            needs_base ? reference_checked_target(session, case_pair->base, request->base, error)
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
        warn_of_cpus(head);
        CaseComparison *comparison =
            case_comparison_new(base, g_steal_pointer(&head), request->budget_s);
        comparison->pairs->times_identical = request->times_identical;
        g_ptr_array_add(case_comparisons, comparison);
    }
    warn_of_builds(built);
    return g_steal_pointer(&case_comparisons);
}

static void show_progress(void *data, guint position, double seconds_left) {
    const ComparisonRun *comparison_run = data;
    const CaseComparison *current = comparison_run->case_comparisons->pdata[position];
    session_set_activity(comparison_run->session, "comparing %s",
                         current->pairs->sides[HEAD]->name);
    if (seconds_left > 0) {
        session_step_ends_in(comparison_run->session, seconds_left);
    }
}

static double room_s(void *data) {
    return ((const ComparisonRun *)data)->until_s - session_now_s();
}

// `goals` gets what the drivers borrow.
static bool measure(ComparisonRun *comparison_run, const Judge *const *judges, GPtrArray *goals,
                    GError **error) {
    const GPtrArray *comparisons = comparison_run->case_comparisons;
    g_autofree PairDriver **drivers = g_new(PairDriver *, comparisons->len);
    for (guint i = 0; i < comparisons->len; i++) {
        const CaseComparison *comparison = comparisons->pdata[i];
        g_ptr_array_add(goals, judged_goals_new(comparison->pairs, judges,
                                                FALSE_ALARM_RATE / comparisons->len));
        drivers[i] = comparison->driver;
        drivers[i]->rule.goal_of = judged_goals_of;
        drivers[i]->rule.data = goals->pdata[i];
    }
    comparison_run->until_s = session_now_s() + MEASURING_SHARE * interrupt_seconds_left();
    g_autoptr(GError) stop = NULL;
    if (schedule_run(&(Schedule){show_progress, room_s, comparison_run}, drivers, comparisons->len,
                     &stop)) {
        return true;
    }
    if (!g_error_matches(stop, RUNNER_ERROR, RUNNER_ERROR_DEADLINE)) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return false;
    }
    for (guint i = 0; i < comparisons->len; i++) {
        if (!drivers[i]->is_open) {
            case_comparison_abandon(comparisons->pdata[i],
                                    "--max-time ran out before its first pair");
        }
    }
    session_warn(comparison_run->session, "--max-time ran out, so the pairs so far are judged");
    return true;
}

// The few runs of a base whose head failed would make a poor point in its history. So would work
// that it never had, and with no config of its own a failure may be of such work.
static bool suits_its_history(const ComparisonRequest *request, const Target *base,
                              const Target *head) {
    const Plan *own_plan = request->comparison_plan->base_plan;
    if ((target_ok(base) && !target_ok(head)) || base->run->measurements->len == 0) {
        return false;
    }
    if (own_plan == NULL) {
        return target_ok(base) || is_of_variants(request) ||
               run_status(base->run) == STATUS_BUILD_FAILED;
    }
    g_autofree char *dataset = recipe_changed_dataset(base->session, base->item, base->source);
    return base_plan_owns(own_plan, base->session->plan, base->item) && dataset == NULL;
}

bool comparison_store(Session *session, const ComparisonRequest *request,
                      const GPtrArray *case_comparisons, GPtrArray *evidence, GError **error) {
    const SessionSetup *setup = &session->setup;
    g_autoptr(GPtrArray) bases = g_ptr_array_new();
    g_autoptr(GPtrArray) heads = g_ptr_array_new();
    for (guint i = 0; i < case_comparisons->len; i++) {
        const CaseComparison *case_comparison = case_comparisons->pdata[i];
        Target *const *sides = case_comparison->pairs->sides;
        if (case_comparison->abandoned) {
            continue;
        }
        if (sides[BASE] != NULL && suits_its_history(request, sides[BASE], sides[HEAD])) {
            g_ptr_array_add(bases, sides[BASE]->run);
        } else {
            record_set_text(&sides[HEAD]->run->partner, "");
        }
        g_ptr_array_add(heads, sides[HEAD]->run);
        warn_of_threads(sides[HEAD]);
        warn_of_scaling(sides[HEAD]);
    }
    if (!is_of_variants(request)) {
        scaling_extend_evidence(evidence, heads, bases, setup->config);
    }
    g_ptr_array_extend(bases, heads, NULL, NULL);
    return request->stores_nothing || store_add_measured_runs(setup->store, bases, error);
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

void comparison_note_differences(const ComparisonRequest *request, const TargetSampler *pairs,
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
    if (build_flags_differ(base->run->flags, head->run->flags)) {
        note_difference(summary, head, "the build", base->run->flags, head->run->flags);
    }
    note_difference(summary, head, "the setup", base->item->setup, head->item->setup);
    g_autofree char *dataset = recipe_changed_dataset(base->session, base->item, base->source);
    if (dataset != NULL) {
        note_once(summary, g_strdup_printf("the dataset %s has changed since the base; both sides "
                                           "ran on today's",
                                           dataset));
    }
    if (target_sampler_both_ok(pairs)) {
        note_difference(summary, head, "the compiler", base->run->compiler, head->run->compiler);
    }
    for (guint i = 0; target_sampler_both_ok(pairs) && i < base->run->measurements->len; i++) {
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

static bool excuse_accepted(const ComparisonRun *comparison_run, GPtrArray *evidence,
                            Summary *summary, GError **error) {
    const ComparisonRequest *request = comparison_run->request;
    const SessionSetup *setup = &comparison_run->session->setup;
    if (request->base == NULL || is_of_variants(request)) {
        return true;
    }
    g_autoptr(Acceptances) acceptances =
        acceptances_new(setup->store, setup->repo, setup->config, summary->warnings, error);
    if (acceptances == NULL) {
        return false;
    }
    const Source *head = request->head;
    g_autoptr(GPtrArray) steps =
        acceptances_between(acceptances, request->base->commit->id,
                            head->built_commit ? head->built_commit : head->commit->id);
    excuses_apply(steps, evidence);
    if (!is_partial(&setup->overrides)) {
        excuses_warn_of_unused(steps, setup->store, evidence, summary->warnings);
    }
    return true;
}

static Summary *conclude(const ComparisonRun *comparison_run, GError **error) {
    const ComparisonRequest *request = comparison_run->request;
    const PlanOverrides *overrides = &comparison_run->session->setup.overrides;
    bool has_base = request->base != NULL && !is_of_variants(request);
    // A test merge is stored as dirty, but it is no working tree.
    bool dirty = request->head->dirty && request->head->built_commit == NULL;
    g_autoptr(Summary) summary =
        summary_new(request->head->commit, dirty, has_base ? request->base->commit : NULL);
    g_autoptr(GPtrArray) evidence = evidence_array_new();
    for (guint i = 0; i < comparison_run->case_comparisons->len; i++) {
        CaseComparison *case_comparison = comparison_run->case_comparisons->pdata[i];
        case_comparison_conclude(case_comparison, evidence);
        comparison_note_differences(request, case_comparison->pairs, summary);
        summary->measured_s += case_comparison->driver->spent_s;
    }
    if (request->comparison_plan->base_plan != NULL && !is_partial(overrides)) {
        base_plan_add_gone(request->comparison_plan->base_plan, comparison_run->session->plan,
                           summary->gone);
    }
    if (!comparison_store(comparison_run->session, request, comparison_run->case_comparisons,
                          evidence, error) ||
        !excuse_accepted(comparison_run, evidence, summary, error)) {
        return NULL;
    }
    judge_apply(request->judge, evidence, is_partial(overrides), summary);
    return g_steal_pointer(&summary);
}

Summary *comparison_run(Session *session, const ComparisonRequest *request, GError **error) {
    const Judge *const judges[] = {request->judge, NULL};
    g_autoptr(GPtrArray) goals = g_ptr_array_new_with_free_func((GDestroyNotify)judged_goals_free);
    g_autoptr(GPtrArray) case_comparisons = comparison_build(session, request, error);
    ComparisonRun comparison_run = {session, request, case_comparisons, INFINITY};
    return case_comparisons && measure(&comparison_run, judges, goals, error)
               ? conclude(&comparison_run, error)
               : NULL;
}
