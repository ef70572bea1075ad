#include "tracker/measure/compare/comparison.h"

#include "runners/interrupt.h"
#include "tracker/measure/compare/base_plan.h"
#include "tracker/measure/compare/judged_goals.h"
#include "tracker/measure/pairs/schedule.h"
#include "tracker/measure/target/measurement_warnings.h"
#include "tracker/measure/target/provenance.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/measure/target/reference.h"
#include "tracker/rules/judge/excuses.h"
#include "tracker/rules/judge/stricter.h"
#include "tracker/rules/sweeps/scaling_series.h"

#include <math.h>
#include <string.h>

// Of the time that --max-time leaves, so much goes to measuring; the rest to storing and telling.
#define MEASURING_SHARE 0.9
// So much may be lost in finding out which cases are cheap.
#define SORTING_SHARE 0.1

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

// A case that is slow to get through its first pair is cut short, and comes again after the others.
static bool open_cheap_cases(PairDriver *const *drivers, guint count, GError **error) {
    double until_s = session_now_s() + interrupt_seconds_left();
    double each_s = SORTING_SHARE * interrupt_seconds_left() / count;
    for (guint i = 0; isfinite(until_s) && count > 1 && i < count; i++) {
        g_autoptr(GError) stop = NULL;
        interrupt_set_deadline(each_s);
        pair_driver_open(drivers[i], &stop);
        interrupt_set_deadline(until_s - session_now_s());
        if (stop != NULL && !g_error_matches(stop, RUNNER_ERROR, RUNNER_ERROR_DEADLINE)) {
            g_propagate_error(error, g_steal_pointer(&stop));
            return false;
        }
    }
    return true;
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
    bool ran = open_cheap_cases(drivers, comparisons->len, &stop) &&
               schedule_run(&(Schedule){show_progress, room_s, comparison_run}, drivers,
                            comparisons->len, &stop);
    for (guint i = 0; ran && i < comparisons->len; i++) {
        ran = case_comparison_count(comparisons->pdata[i], &stop);
    }
    if (ran) {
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

// They are borrowed.
static GPtrArray *complete_runs(Session *session, const ComparisonRequest *request,
                                const GPtrArray *case_comparisons, GPtrArray *evidence) {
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
        warn_of_datasets(sides[HEAD]);
    }
    if (!is_of_variants(request)) {
        scaling_extend_evidence(evidence, heads, bases, setup->config);
    }
    g_ptr_array_extend(bases, heads, NULL, NULL);
    return g_steal_pointer(&bases);
}

static bool store_runs(Session *session, const ComparisonRequest *request, GPtrArray *runs,
                       GError **error) {
    return request->stores_nothing || store_add_measured_runs(session->setup.store, runs, error);
}

bool comparison_store(Session *session, const ComparisonRequest *request,
                      const GPtrArray *case_comparisons, GPtrArray *evidence, GError **error) {
    g_autoptr(GPtrArray) runs = complete_runs(session, request, case_comparisons, evidence);
    return store_runs(session, request, runs, error);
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
    g_auto(GStrv) origins =
        provenance_sentences((const Run *const[]){base->run, head->run},
                             (const char *const[]){"the base", "the head"}, 2, "both sides");
    for (char **sentence = origins; *sentence != NULL; sentence++) {
        note_once(summary, g_strdup(*sentence));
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
}

static bool is_partial(const PlanOverrides *overrides) {
    return overrides->benchmarks || overrides->variants || overrides->program ||
           overrides->threads || overrides->ranks;
}

static GArray *find_gone(const ComparisonRun *comparison_run) {
    const ComparisonRequest *request = comparison_run->request;
    GArray *gone = gone_series_array_new();
    for (guint i = 0; !is_of_variants(request) && i < comparison_run->case_comparisons->len; i++) {
        const TargetSampler *pairs =
            ((const CaseComparison *)comparison_run->case_comparisons->pdata[i])->pairs;
        if (!target_sampler_both_ok(pairs)) {
            continue;
        }
        const GPtrArray *before = pairs->sides[BASE]->run->measurements;
        const GPtrArray *now = pairs->sides[HEAD]->run->measurements;
        g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint j = 0; j < now->len; j++) {
            g_hash_table_add(kept, ((Measurement *)now->pdata[j])->series.metric);
        }
        for (guint j = 0; j < before->len; j++) {
            const Measurement *old = before->pdata[j];
            if (!g_hash_table_contains(kept, old->series.metric) &&
                (old->gates || judge_needs_base(request->judge, old))) {
                GoneSeries one = {0};
                series_init_copy(&one.series, &old->series);
                g_array_append_val(gone, one);
            }
        }
    }
    const Plan *base_plan = request->comparison_plan->base_plan;
    if (base_plan != NULL && !is_partial(&comparison_run->session->setup.overrides)) {
        base_plan_add_gone(base_plan, comparison_run->session->plan, gone);
    }
    return gone;
}

// Takes the steps that accept a removal out of `unused`.
static void list_gone(const ComparisonRequest *request, const GArray *gone, const GPtrArray *steps,
                      GPtrArray *unused, Summary *summary) {
    for (guint i = 0; i < gone->len; i++) {
        const GoneSeries *one = &g_array_index(gone, GoneSeries, i);
        bool is_accepted = false;
        for (guint j = 0; j < steps->len; j++) {
            if (accepted_step_covers(steps->pdata[j], &one->series)) {
                is_accepted = true;
                g_ptr_array_remove(unused, steps->pdata[j]);
            }
        }
        g_ptr_array_add(summary->gone, series_name(&one->series));
        summary->removal_is_unaccepted |= !is_accepted;
        if (!is_accepted && one->whole_case != NULL && request->removed != NULL) {
            g_ptr_array_add(request->removed, (gpointer)one->whole_case);
        }
    }
}

static bool apply_acceptances(const ComparisonRun *comparison_run, const GArray *gone,
                              GPtrArray *evidence, Summary *summary, GError **error) {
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
    g_autoptr(GPtrArray) unused = g_ptr_array_copy(steps, NULL, NULL);
    excuses_apply(steps, evidence);
    list_gone(request, gone, steps, unused, summary);
    if (!is_partial(&setup->overrides)) {
        excuses_warn_of_unused(unused, setup->store, evidence, summary->warnings);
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
    g_autoptr(GArray) gone = find_gone(comparison_run);
    Session *session = comparison_run->session;
    g_autoptr(GPtrArray) runs =
        complete_runs(session, request, comparison_run->case_comparisons, evidence);
    bool is_judged = apply_acceptances(comparison_run, gone, evidence, summary, error);
    if (is_judged) {
        stricter_apply(request->judge, request->base_judge, evidence, is_partial(overrides),
                       summary);
    }
    if (is_judged && has_base && request->review != NULL && !request->stores_nothing) {
        summary_sort(summary);
        request->review(session, request, comparison_run->case_comparisons, summary);
    }
    bool is_stored = store_runs(session, request, runs, is_judged ? error : NULL);
    return is_judged && is_stored ? g_steal_pointer(&summary) : NULL;
}

Summary *comparison_run(Session *session, const ComparisonRequest *request, GError **error) {
    const Judge *const judges[] = {request->judge, request->base_judge, NULL};
    g_autoptr(GPtrArray) goals = g_ptr_array_new_with_free_func((GDestroyNotify)judged_goals_free);
    g_autoptr(GPtrArray) case_comparisons = comparison_build(session, request, error);
    ComparisonRun comparison_run = {session, request, case_comparisons, INFINITY};
    return case_comparisons && measure(&comparison_run, judges, goals, error)
               ? conclude(&comparison_run, error)
               : NULL;
}
