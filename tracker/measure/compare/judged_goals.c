#include "tracker/measure/compare/judged_goals.h"

#include <math.h>
#include <string.h>

#include "tracker/measure/target/harness.h"

struct JudgedGoals {
    const TargetSampler *pairs;
    const Judge *const *judges;
    double alpha;
    int gating; // series
    GPtrArray *questions;
};

// The context of one series' ClearTest.
typedef struct {
    const JudgedGoals *goals;
    const Measurement *head;
} Question;

JudgedGoals *judged_goals_new(const TargetSampler *pairs, const Judge *const *judges,
                              double alpha) {
    JudgedGoals *goals = g_new(JudgedGoals, 1);
    *goals = (JudgedGoals){pairs, judges, alpha, 0, g_ptr_array_new_with_free_func(g_free)};
    return goals;
}

void judged_goals_free(JudgedGoals *goals) {
    g_ptr_array_unref(goals->questions);
    g_free(goals);
}

// How many rules would be broken if the change were exactly this.
static int count_broken_rules(const Question *question, const Judge *judge, const Change *change,
                              double size) {
    const Run *run = question->goals->pairs->sides[HEAD]->run;
    g_autoptr(GPtrArray) evidence = evidence_array_new();
    Evidence *supposed = evidence_new(run, question->head);
    supposed->comparison =
        comparison_of((Change){change->base, change->head, size, NAN, NAN}, 1, "pairs");
    g_ptr_array_add(evidence, supposed);
    g_autoptr(Summary) summary = summary_new(run->commit, false, NULL);
    judge_apply(judge, evidence, true, summary);
    int count = 0;
    for (guint i = 0; i < summary->rows->len; i++) {
        const VerdictRow *row = summary->rows->pdata[i];
        count += row->verdict == VERDICT_REGRESSED && strcmp(row->rule, THRESHOLD_RULE) != 0;
    }
    return count;
}

// A rule is settled once its criterion says the same over the whole interval.
static bool is_clear_to(const Question *question, const Judge *judge, const Change *change) {
    double threshold = judge_threshold(judge, question->head);
    if (!isnan(threshold) && !sequential_test_is_clear(change, threshold)) {
        return false;
    }
    int broken = count_broken_rules(question, judge, change, change->change);
    return count_broken_rules(question, judge, change, change->low) == broken &&
           count_broken_rules(question, judge, change, change->high) == broken;
}

static bool is_clear(const Change *change, const void *context) {
    const Question *question = context;
    bool clear = true;
    for (const Judge *const *judge = question->goals->judges; clear && *judge != NULL; judge++) {
        clear = is_clear_to(question, *judge, change);
    }
    return clear;
}

static int count_gating(const JudgedGoals *goals) {
    const GPtrArray *measurements = goals->pairs->sides[HEAD]->run->measurements;
    int count = 0;
    for (guint i = 0; i < measurements->len; i++) {
        bool gates = false;
        for (const Judge *const *judge = goals->judges; *judge != NULL; judge++) {
            gates |= judge_gates_on_base(*judge, measurements->pdata[i]);
        }
        count += gates;
    }
    return MAX(count, 1);
}

SeriesGoal judged_goals_of(void *data, guint series) {
    JudgedGoals *goals = data;
    const Target *target = goals->pairs->sides[HEAD];
    const Measurement *head = target->run->measurements->pdata[series];
    goals->gating = series == 0 ? count_gating(goals) : goals->gating;
    Question *question = g_memdup2(&(Question){goals, head}, sizeof *question);
    g_ptr_array_add(goals->questions, question);
    SeriesGoal goal = {.is_muted = true,
                       .is_case = harness_has_case(target->item, head->series.metric),
                       .higher_is_better = head->better == BETTER_HIGHER,
                       .threshold = NAN,
                       .alpha = goals->alpha / goals->gating,
                       .is_clear = is_clear,
                       .context = question};
    for (const Judge *const *judge = goals->judges; *judge != NULL; judge++) {
        goal.is_wanted |= judge_needs_base(*judge, head);
        goal.is_muted &= judge_is_muted(*judge, head);
        goal.threshold = fmin(goal.threshold, judge_threshold(*judge, head));
    }
    goal.threshold = isnan(goal.threshold) ? CONFIG_DEFAULT_THRESHOLD : goal.threshold;
    return goal;
}
