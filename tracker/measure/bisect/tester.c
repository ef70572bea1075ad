#include "tracker/measure/bisect/tester.h"

#include "tracker/measure/compare/comparison.h"
#include "tracker/measure/pairs/next_pair.h"
#include "tracker/measure/target/harness.h"

#include <math.h>

typedef struct {
    const Tester *tester;
    const BisectQuery *query;
    ComparisonRequest request;
    GArray *positions; // of the cases in the plan, one for each case comparison
    GPtrArray *case_comparisons;
    GPtrArray *borrowed; // by the drivers
    int interest;        // the highest among the series that the first pairs gave
} Match;

Source tester_source(const Commit *commit) {
    return (Source){.built_commit = commit->id, .commit = (Commit *)commit};
}

ComparisonPlan *tester_line_up(const Tester *tester, const Source *base, const Source *head,
                               GArray *positions, GError **error) {
    ComparisonPlan *comparison_plan =
        comparison_plan_of_commits(tester->session, base, head, &tester->own, error);
    for (guint i = comparison_plan ? comparison_plan->case_pairs->len : 0; i-- > 0;) {
        if (!followed_series_may_come_from(&tester->followed_series, tester->session->plan, i)) {
            g_array_remove_index(comparison_plan->case_pairs, i);
        } else if (positions != NULL) {
            g_array_prepend_val(positions, i);
        }
    }
    return comparison_plan;
}

// The side whose series are the candidates. A run that failed has only `elapsed`.
static const Target *leading_side(const CaseComparison *case_comparison) {
    Target *const *sides = case_comparison->pairs->sides;
    return !target_ok(sides[HEAD]) && sides[BASE] && target_ok(sides[BASE]) ? sides[BASE]
                                                                            : sides[HEAD];
}

static bool is_wanted(const Match *match, const Measurement *measurement) {
    return followed_series_interest(&match->tester->followed_series, measurement) ==
           match->interest;
}

static bool open_case_comparison(Match *match, CaseComparison *case_comparison, GError **error) {
    Target *base = case_comparison->pairs->sides[BASE];
    Target *head = case_comparison->pairs->sides[HEAD];
    head->may_lack_metrics = true;
    if (!pair_driver_open(case_comparison->driver, error) ||
        !case_comparison_count(case_comparison, error)) {
        return false;
    }
    // A head that times out in its warm-up leaves the base without a sample to set against that.
    if (base != NULL && base->run->measurements->len == 0 &&
        run_status(head->run) == STATUS_TIMED_OUT && target_ok(base) &&
        !(target_run(base, &(RunSetting){0}, error) && target_keep(base, error))) {
        return false;
    }
    const Target *leader = leading_side(case_comparison);
    for (guint i = 0; target_ok(leader) && i < leader->run->measurements->len; i++) {
        int interest = followed_series_interest(&match->tester->followed_series,
                                                leader->run->measurements->pdata[i]);
        match->interest = MAX(match->interest, interest);
    }
    return true;
}

static double threshold_of(const Match *match, const Target *target, const Measurement *series) {
    const FollowedSeries *followed_series = &match->tester->followed_series;
    if (followed_series->chosen != NULL) {
        return followed_series->chosen->threshold;
    }
    double threshold = judge_threshold(followed_series->judge, series);
    threshold = isnan(threshold) ? target->item->threshold : threshold;
    return isnan(threshold) ? CONFIG_DEFAULT_THRESHOLD : threshold;
}

static bool differs_or_not(const Change *change, const void *threshold) {
    return sequential_test_is_clear(change, *(const double *)threshold);
}

static int count_wanted(const Match *match) {
    int count = 0;
    for (guint i = 0; i < match->case_comparisons->len; i++) {
        const GPtrArray *measurements =
            leading_side(match->case_comparisons->pdata[i])->run->measurements;
        for (guint j = 0; j < measurements->len; j++) {
            count += is_wanted(match, measurements->pdata[j]);
        }
    }
    return count;
}

// The data of one case's stopping rule.
typedef struct {
    const Match *match;
    const Target *head;
    double alpha;
    double *thresholds; // of each series
} CaseGoals;

// Measuring goes on for the wanted series alone, and only until the query has its answer.
static SeriesGoal goal_of(void *data, guint series) {
    const CaseGoals *goals = data;
    const Match *match = goals->match;
    const Measurement *head = goals->head->run->measurements->pdata[series];
    bool is_chosen = match->tester->followed_series.chosen != NULL;
    goals->thresholds[series] = threshold_of(match, goals->head, head);
    return (SeriesGoal){.is_wanted = is_wanted(match, head),
                        .is_case = harness_has_case(goals->head->item, head->series.metric),
                        .higher_is_better = head->better == BETTER_HIGHER,
                        .threshold = goals->thresholds[series],
                        .alpha = goals->alpha,
                        .is_clear = is_chosen ? query_is_answered : differs_or_not,
                        .context =
                            is_chosen ? (const void *)match->query : &goals->thresholds[series]};
}

static bool measure_case(const Match *match, CaseComparison *case_comparison, double alpha,
                         GError **error) {
    const Target *head = case_comparison->pairs->sides[HEAD];
    const GPtrArray *measurements = head->run->measurements;
    bool wanted = false;
    for (guint i = 0; i < measurements->len; i++) {
        wanted |= is_wanted(match, measurements->pdata[i]);
    }
    CaseGoals *goals = g_memdup2(&(CaseGoals){match, head, alpha, g_new(double, measurements->len)},
                                 sizeof *goals);
    g_ptr_array_add(match->borrowed, goals);
    g_ptr_array_add(match->borrowed, goals->thresholds);
    PairDriver *driver = case_comparison->driver;
    driver->rule.goal_of = goal_of;
    driver->rule.data = goals;
    pair_driver_set_goals(driver);
    while (wanted && driver->state == PAIR_DONE && next_pair_seconds_left(driver) > 0) {
        if (!pair_driver_step(driver, error)) {
            return false;
        }
    }
    // A lone sample would make a poor point in the history.
    case_comparison->abandoned = target_ok(head) && !(wanted && driver->state == PAIR_DONE);
    return true;
}

static bool play(Match *match, GError **error) {
    for (guint i = 0; i < match->case_comparisons->len; i++) {
        if (!open_case_comparison(match, match->case_comparisons->pdata[i], error)) {
            return false;
        }
    }
    double alpha = FALSE_ALARM_RATE / MAX(count_wanted(match), 1);
    for (guint i = 0; i < match->case_comparisons->len; i++) {
        if (!measure_case(match, match->case_comparisons->pdata[i], alpha, error)) {
            return false;
        }
    }
    return true;
}

static bool gives(const Match *match, const Target *target, const Measurement *series) {
    const Measurement *own = run_find_measurement(target->run, series->series.metric);
    return is_wanted(match, series) && own != NULL && own->status == STATUS_OK;
}

static Trial *describe_sides(const Match *match, guint position, const Measurement *series) {
    const CaseComparison *case_comparison = match->case_comparisons->pdata[position];
    g_autofree char *name = series_name(&series->series);
    Trial *trial = trial_new(name, g_array_index(match->positions, guint, position),
                             series->series.metric, series->unit);
    trial->better = series->better;
    trial->threshold = threshold_of(match, case_comparison->pairs->sides[HEAD], series);
    for (int side = 0; side < SIDE_COUNT; side++) {
        // Of identical sides, only one need have run.
        const Target *target =
            case_comparison->pairs
                ->sides[case_comparison->pairs->sampler.is_identical ? HEAD : side];
        trial->ran[side] = target != NULL && target->run->measurements->len > 0;
        if (trial->ran[side] && !target_ok(target)) {
            trial->statuses[side] = run_status(target->run);
            record_set_text(&trial->failures[side], target->run->failure);
        } else if (trial->ran[side] && !gives(match, target, series)) {
            trial->statuses[side] = STATUS_NO_VALUE;
            record_set_text(&trial->failures[side], "it does not give the series");
        }
    }
    return trial;
}

// For a case comparison that gave none of the wanted series.
static Trial *describe_lack(const Match *match, guint position) {
    const CaseComparison *case_comparison = match->case_comparisons->pdata[position];
    return describe_sides(match, position,
                          case_comparison->pairs->sides[HEAD]->run->measurements->pdata[0]);
}

static void copy_notes(Trial *trial, GPtrArray *notes) {
    for (guint i = 0; i < notes->len; i++) {
        g_ptr_array_add(trial->notes, g_strdup(notes->pdata[i]));
    }
}

static Comparison bound_by_time_out(const TargetSampler *pairs) {
    double times_s[SIDE_COUNT] = {NAN, NAN};
    for (int side = 0; side < SIDE_COUNT; side++) {
        const Target *target = pairs->sides[side];
        if (target != NULL) {
            times_s[side] = target_ok(target) || target->item->timeout_s == 0
                                ? target->last.elapsed_s
                                : target->item->timeout_s;
        }
    }
    double change = relative_change(times_s[BASE], times_s[HEAD]);
    return comparison_of((Change){times_s[BASE], times_s[HEAD], change, NAN, NAN}, 1, "timeout");
}

// NULL unless it is known what both sides run.
static char *timed_key(const TargetSampler *pairs, const char *series) {
    bool is_known = target_sampler_both_ok(pairs) && pairs->sides[BASE]->fingerprint != NULL &&
                    pairs->sides[HEAD]->fingerprint != NULL;
    return is_known ? g_strjoin("\n", series, pairs->sides[BASE]->fingerprint,
                                pairs->sides[HEAD]->fingerprint, NULL)
                    : NULL;
}

static void remember(const Match *match, const TargetSampler *pairs, const Trial *trial) {
    char *key = timed_key(pairs, trial->name);
    if (key != NULL) {
        g_hash_table_insert(match->tester->timed, key,
                            g_memdup2(&trial->comparison, sizeof trial->comparison));
    }
}

// A commit that runs the same bytes as one that was timed steers the search as that one did. Only a
// culprit's confirmation needs pairs of its own. `*trial` stays NULL if it must be timed.
static bool recall(const Match *match, Trial **trial, GError **error) {
    const Trial *chosen = match->tester->followed_series.chosen;
    TargetSampler *pairs = ((const CaseComparison *)match->case_comparisons->pdata[0])->pairs;
    if (match->query->ask != ASK_WHICH_HALF || pairs->times_identical ||
        pairs->sides[HEAD]->item->warmup == 0 || !target_sampler_both_ok(pairs)) {
        return true;
    }
    pairs->sides[HEAD]->may_lack_metrics = true;
    if (!target_sampler_warm_up(pairs, error)) {
        return false;
    }
    g_autofree char *key = timed_key(pairs, chosen->name);
    const Comparison *known = key ? g_hash_table_lookup(match->tester->timed, key) : NULL;
    if (known != NULL && query_is_answered(&(Change){known->base, known->head, known->change,
                                                     known->low, known->high},
                                           match->query)) {
        *trial = trial_new(chosen->name, chosen->item, chosen->metric, chosen->unit);
        (*trial)->better = chosen->better;
        (*trial)->threshold = chosen->threshold;
        (*trial)->ran[BASE] = (*trial)->ran[HEAD] = true;
        (*trial)->comparison = *known;
        (*trial)->comparison.method = METHOD_IDENTICAL;
    }
    return true;
}

static void add_trials(const Match *match, guint position, GPtrArray *evidence, GPtrArray *trials) {
    CaseComparison *case_comparison = match->case_comparisons->pdata[position];
    guint first = evidence->len;
    case_comparison_conclude(case_comparison, evidence);
    const Target *leader = leading_side(case_comparison);
    const GPtrArray *measurements = leader->run->measurements;
    g_autoptr(Summary) differences = summary_new(match->request.head->commit, false, NULL);
    comparison_note_differences(&match->request, case_comparison->pairs, differences);
    guint before = trials->len;
    for (guint i = 0; i < measurements->len; i++) {
        if (!is_wanted(match, measurements->pdata[i])) {
            continue;
        }
        Trial *trial = describe_sides(match, position, measurements->pdata[i]);
        copy_notes(trial, differences->notes);
        if (trial_timed_out(trial)) {
            trial->comparison = bound_by_time_out(case_comparison->pairs);
        } else if (target_sampler_both_ok(case_comparison->pairs)) {
            const Evidence *found = evidence->pdata[first + i];
            trial->comparison = found->comparison;
            copy_notes(trial, found->notes);
            remember(match, case_comparison->pairs, trial);
        }
        g_ptr_array_add(trials, trial);
    }
    if (trials->len == before && !target_ok(case_comparison->pairs->sides[HEAD])) {
        g_ptr_array_add(trials, describe_lack(match, position));
    }
}

static void announce(const Match *match) {
    bool any_built = false;
    for (guint i = 0; i < match->case_comparisons->len; i++) {
        any_built |= target_ok(
            ((const CaseComparison *)match->case_comparisons->pdata[i])->pairs->sides[HEAD]);
    }
    if (any_built) {
        g_autofree char *head = source_label(match->request.head);
        g_autofree char *base = match->request.base ? source_label(match->request.base) : NULL;
        session_set_activity(match->tester->session, "timing %s%s%s", head, base ? " against " : "",
                             base ? base : "");
    }
}

static Trial *run_match(Match *match, GError **error) {
    Session *session = match->tester->session;
    g_autoptr(GPtrArray) case_comparisons = comparison_build(session, &match->request, error);
    if (case_comparisons == NULL) {
        return NULL;
    }
    match->case_comparisons = case_comparisons;
    announce(match);
    Trial *recalled = NULL;
    if (!recall(match, &recalled, error) || recalled != NULL || !play(match, error)) {
        return recalled;
    }
    g_autoptr(GPtrArray) evidence = evidence_array_new();
    g_autoptr(GPtrArray) trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free);
    for (guint i = 0; i < case_comparisons->len; i++) {
        add_trials(match, i, evidence, trials);
    }
    if (trials->len == 0) {
        g_ptr_array_add(trials, describe_lack(match, 0));
    }
    return comparison_store(session, &match->request, case_comparisons, evidence, error)
               ? followed_series_choose(trials)
               : NULL;
}

Trial *tester_run(const Tester *tester, const BisectQuery *query, const Commit *base,
                  const Commit *head, GError **error) {
    const Source sources[SIDE_COUNT] = {tester_source(base), tester_source(head)};
    const Source *base_source = query->ask == ASK_WORKS ? NULL : &sources[BASE];
    g_autoptr(GArray) positions = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(ComparisonPlan) comparison_plan =
        tester_line_up(tester, base_source, &sources[HEAD], positions, error);
    g_autoptr(GPtrArray) borrowed = g_ptr_array_new_with_free_func(g_free);
    Match match = {
        .tester = tester,
        .query = query,
        .request = {.base = base_source,
                    .head = &sources[HEAD],
                    .comparison_plan = comparison_plan,
                    .judge = tester->followed_series.judge,
                    .budget_s = tester->budget_s,
                    .times_identical = tester->times_identical},
        .positions = positions,
        .borrowed = borrowed,
        .interest = 1,
    };
    Trial *trial = comparison_plan ? run_match(&match, error) : NULL;
    session_release_builds(tester->session);
    return trial;
}
