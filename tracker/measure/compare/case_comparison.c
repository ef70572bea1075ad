#include "tracker/measure/compare/case_comparison.h"

#include "tracker/measure/compare/budget.h"
#include "tracker/measure/target/readings.h"

#include <math.h>
#include <string.h>

// Bounds the memory and the time of the statistics for a program that takes no time.
#define MOST_PAIRS 100000

// Less CPU time than alone means that it spins on a clock or a device; more, that caches suffer.
#define LEAST_INFLATION 0.7
#define NOTABLE_INFLATION 1.2
#define PAIRS_TO_JUDGE_INFLATION 5

CaseComparison *case_comparison_new(Target *base, Target *head, double budget_s) {
    CaseComparison *case_comparison = g_new0(CaseComparison, 1);
    pairs_init(&case_comparison->pairs, base, head);
    case_comparison->series_tests =
        g_ptr_array_new_with_free_func((GDestroyNotify)series_test_free);
    case_comparison->budget_s = budget_s;
    return case_comparison;
}

void case_comparison_free(CaseComparison *case_comparison) {
    g_ptr_array_unref(case_comparison->series_tests);
    pairs_clear(&case_comparison->pairs);
    g_free(case_comparison);
}

static guint solo_count(const CaseComparison *case_comparison) {
    return case_comparison->pairs.solo_usages[HEAD]->len;
}

bool case_comparison_open(CaseComparison *case_comparison, GError **error) {
    const Target *head = case_comparison->pairs.sides[HEAD];
    double started_s = session_now_s();
    bool ran = true;
    for (int round = -head->item->warmup; ran && round <= 0 && target_ok(head); round++) {
        ran = pairs_run_solo(&case_comparison->pairs, round == 0, error);
    }
    case_comparison->spent_s = session_now_s() - started_s;
    return ran;
}

void case_comparison_abandon(CaseComparison *case_comparison, const char *reason) {
    case_comparison->abandoned = target_ok(case_comparison->pairs.sides[HEAD]);
    if (case_comparison->abandoned) {
        target_fail(case_comparison->pairs.sides[HEAD], STATUS_NO_VALUE, reason, "", NULL);
    }
}

static const Measurement *find_base(const CaseComparison *case_comparison,
                                    const Measurement *head) {
    const Measurement *base =
        pairs_both_ok(&case_comparison->pairs)
            ? run_find_measurement(case_comparison->pairs.sides[BASE]->run, head->series.metric)
            : NULL;
    return base != NULL && base->status == STATUS_OK && head->status == STATUS_OK ? base : NULL;
}

int case_comparison_count_gating(const CaseComparison *case_comparison, const Judge *judge) {
    const GPtrArray *measurements = case_comparison->pairs.sides[HEAD]->run->measurements;
    int count = 0;
    for (guint i = 0; i < measurements->len; i++) {
        count += find_base(case_comparison, measurements->pdata[i]) != NULL &&
                 judge_gates_on_base(judge, measurements->pdata[i]);
    }
    return count;
}

void case_comparison_ask(CaseComparison *case_comparison, const Judge *judge, double alpha) {
    if (!pairs_both_ok(&case_comparison->pairs)) {
        return;
    }
    case_comparison->objection = pairs_overlap_objection(&case_comparison->pairs);
    case_comparison->overlap_ruled_out = case_comparison->objection != NULL;
    const Run *run = case_comparison->pairs.sides[HEAD]->run;
    for (guint i = 0; i < run->measurements->len; i++) {
        const Measurement *head = run->measurements->pdata[i];
        const Measurement *base = find_base(case_comparison, head);
        bool is_elapsed = strcmp(head->series.metric, METRIC_ELAPSED) == 0;
        if (base != NULL) {
            SeriesTest *series_test = series_test_new(
                judge, run, base, head, alpha, is_elapsed && !case_comparison->overlap_ruled_out);
            g_ptr_array_add(case_comparison->series_tests, series_test);
            case_comparison->elapsed = is_elapsed ? series_test : case_comparison->elapsed;
            series_test_catch_up(series_test);
        }
    }
}

static int count_open(const CaseComparison *case_comparison) {
    int count = 0;
    for (guint i = 0; i < case_comparison->series_tests->len; i++) {
        count += series_test_is_open(case_comparison->series_tests->pdata[i]);
    }
    return count;
}

bool case_comparison_is_young(const CaseComparison *case_comparison) {
    return case_comparison->elapsed != NULL &&
           !case_comparison->elapsed->sequential_test->settled &&
           case_comparison->elapsed->sequential_test->streams[PAIR_SOLO].looks.taken == 0;
}

static double budget_left_s(const CaseComparison *case_comparison) {
    double pair_s = case_comparison->pairs.solo_pair_s;
    if (case_comparison->budget_s > 0) {
        return case_comparison->budget_s - case_comparison->spent_s;
    }
    double left_s = budget_default_left_s(pair_s, case_comparison->spent_s,
                                          solo_count(case_comparison) +
                                              case_comparison->pairs.overlapped_usages->len);
    return case_comparison_is_young(case_comparison) ? fmax(left_s, pair_s) : left_s;
}

double case_comparison_seconds_left(const CaseComparison *case_comparison) {
    const Target *head = case_comparison->pairs.sides[HEAD];
    double pair_s = case_comparison->pairs.solo_pair_s;
    double left_s = budget_left_s(case_comparison);
    if (!target_ok(head) || solo_count(case_comparison) == 0 ||
        solo_count(case_comparison) >= MOST_PAIRS || left_s < pair_s / 2) {
        return 0;
    }
    // With no base, the head is timed as `run` would, for the history.
    if (!pairs_both_ok(&case_comparison->pairs)) {
        return fmin(left_s,
                    MAX(head->item->repetitions - (int)solo_count(case_comparison), 0) * pair_s);
    }
    return count_open(case_comparison) > 0 || case_comparison_is_young(case_comparison) ? left_s
                                                                                        : 0;
}

static void rule_out_overlap(CaseComparison *case_comparison, const char *objection) {
    case_comparison->overlap_ruled_out = true;
    case_comparison->objection = objection;
    sequential_test_drop_overlapped(case_comparison->elapsed->sequential_test);
}

// Asked again after every solo pair, since each adds to what is known about the program's waits.
static OverlapMethod choose_method(CaseComparison *case_comparison) {
    OverlapFacts facts = {
        .usages = {case_comparison->pairs.solo_usages[BASE],
                   case_comparison->pairs.solo_usages[HEAD]},
        .threads = MAX(case_comparison->pairs.sides[BASE]->item->threads,
                       case_comparison->pairs.sides[HEAD]->item->threads),
        .threshold = case_comparison->elapsed->threshold,
        .available_bytes = (double)host_available_memory_bytes(),
    };
    OverlapMethod method = overlap_policy_choose(&facts, &case_comparison->objection);
    case_comparison->idle_s = overlap_policy_idle_s(&facts);
    if (method != OVERLAP_NONE && case_comparison->method != OVERLAP_NONE &&
        method != case_comparison->method) {
        rule_out_overlap(case_comparison, "the program's use of CPUs varies");
        return OVERLAP_NONE;
    }
    return method;
}

static bool overlap_is_worthwhile(const CaseComparison *case_comparison) {
    const SequentialTest *sequential_test = case_comparison->elapsed->sequential_test;
    const PairStream *stream = &sequential_test->streams[PAIR_OVERLAPPED];
    double pairs_lacking = (double)looks_fewest_pairs(&stream->looks) - stream->base->len;
    return budget_left_s(case_comparison) >= pairs_lacking * case_comparison->pairs.solo_pair_s;
}

// The program's own metrics and the speed-ups of a sweep need solo pairs whatever elapsed time
// does.
static bool may_overlap_early(const CaseComparison *case_comparison) {
    return count_open(case_comparison) == 1 &&
           case_comparison->pairs.sides[HEAD]->item->threads == 0 &&
           sequential_test_wants_quick_look(case_comparison->elapsed->sequential_test);
}

// Only solo pairs serve the program's own metrics, so while one is open they get at least half.
static int overlapped_per_solo(const CaseComparison *case_comparison) {
    int wanted = sequential_test_overlapped_to_follow(case_comparison->elapsed->sequential_test,
                                                      budget_left_s(case_comparison) /
                                                          case_comparison->pairs.solo_pair_s);
    return count_open(case_comparison) > 1 ? MIN(wanted, 1) : wanted;
}

static OverlapMethod next_method(CaseComparison *case_comparison) {
    if (!pairs_both_ok(&case_comparison->pairs) || case_comparison->overlap_ruled_out ||
        !series_test_is_open(case_comparison->elapsed) ||
        (case_comparison_is_young(case_comparison) && !may_overlap_early(case_comparison)) ||
        !overlap_is_worthwhile(case_comparison) ||
        case_comparison->overlapped_in_a_row >= overlapped_per_solo(case_comparison)) {
        return OVERLAP_NONE;
    }
    // The policy sorts all runs so far, which is too slow to repeat for thousands of short ones.
    bool stale = solo_count(case_comparison) < 100 || solo_count(case_comparison) % 100 == 0;
    if (case_comparison->overlapped_in_a_row == 0 && stale) {
        return choose_method(case_comparison);
    }
    return case_comparison->objection == NULL ? case_comparison->method : OVERLAP_NONE;
}

static double inflation(const CaseComparison *case_comparison) {
    const Pairs *pairs = &case_comparison->pairs;
    return pairs->overlapped_usages->len < PAIRS_TO_JUDGE_INFLATION
               ? 1
               : overlap_policy_inflation(pairs->solo_usages[BASE], pairs->overlapped_usages);
}

static bool step_overlapped(CaseComparison *case_comparison, Launcher *second_launcher,
                            GError **error) {
    double cpu_s[SIDE_COUNT] = {0};
    const char *trouble = NULL;
    if (!pairs_run_overlapped(&case_comparison->pairs, case_comparison->method, second_launcher,
                              cpu_s, &trouble, error)) {
        return false;
    }
    case_comparison->overlapped_in_a_row++;
    if (trouble == NULL && inflation(case_comparison) < LEAST_INFLATION) {
        trouble = "the program spins on a clock or a device";
    }
    if (trouble == NULL) {
        sequential_test_add(case_comparison->elapsed->sequential_test, PAIR_OVERLAPPED,
                            cpu_s[BASE] + case_comparison->idle_s,
                            cpu_s[HEAD] + case_comparison->idle_s);
    }
    if (trouble != NULL || case_comparison->elapsed->sequential_test->disagreed) {
        rule_out_overlap(case_comparison, trouble);
    }
    return true;
}

static bool step_solo(CaseComparison *case_comparison, GError **error) {
    case_comparison->overlapped_in_a_row = 0;
    if (!pairs_run_solo(&case_comparison->pairs, true, error)) {
        return false;
    }
    for (guint i = 0;
         pairs_both_ok(&case_comparison->pairs) && i < case_comparison->series_tests->len; i++) {
        series_test_catch_up(case_comparison->series_tests->pdata[i]);
    }
    return true;
}

bool case_comparison_step(CaseComparison *case_comparison, Launcher *second_launcher,
                          GError **error) {
    double started_s = session_now_s();
    OverlapMethod method = next_method(case_comparison);
    case_comparison->method = method != OVERLAP_NONE ? method : case_comparison->method;
    bool ran = method != OVERLAP_NONE ? step_overlapped(case_comparison, second_launcher, error)
                                      : step_solo(case_comparison, error);
    case_comparison->spent_s += session_now_s() - started_s;
    // A side that fails takes its measurements with it.
    if (!pairs_both_ok(&case_comparison->pairs)) {
        g_ptr_array_set_size(case_comparison->series_tests, 0);
        case_comparison->elapsed = NULL;
    }
    return ran;
}

static void explain_overlap(const CaseComparison *case_comparison, Evidence *evidence,
                            bool inconclusive) {
    const SequentialTest *sequential_test = case_comparison->elapsed->sequential_test;
    if (sequential_test->disagreed) {
        evidence_note(evidence, "overlapped and solo pairs disagreed, so the solo pairs decide");
    } else if (sequential_test->method == PAIR_OVERLAPPED &&
               inflation(case_comparison) > NOTABLE_INFLATION) {
        evidence_note(evidence, "overlapped runs took %.0f%% more CPU time, so the size is rough",
                      100 * (inflation(case_comparison) - 1));
    } else if (sequential_test->method == PAIR_SOLO && case_comparison->objection != NULL &&
               (inconclusive || case_comparison->method != OVERLAP_NONE)) {
        evidence_note(evidence, "solo pairs, not overlapped: %s", case_comparison->objection);
    }
}

static void answer(const CaseComparison *case_comparison, SeriesTest *series_test,
                   Evidence *evidence) {
    static const char *const methods[] = {
        [OVERLAP_NONE] = "solo", [OVERLAP_ONE_CORE] = "overlap", [OVERLAP_SLICES] = "slices"};
    SequentialTest *sequential_test = series_test->sequential_test;
    sequential_test_finish(sequential_test);
    OverlapMethod method =
        sequential_test->method == PAIR_OVERLAPPED ? case_comparison->method : OVERLAP_NONE;
    Comparison *comparison = &evidence->comparison;
    *comparison =
        comparison_of(sequential_test->result, (int)sequential_test->pairs, methods[method]);
    bool inconclusive = comparison_verdict(comparison, series_test->threshold,
                                           series_test->head->better) == VERDICT_INCONCLUSIVE;
    double effort = sequential_test_effort_needed(sequential_test, series_test->threshold);
    comparison->needed_s =
        series_test->muted || sequential_test->lopsided ? NAN : case_comparison->spent_s * effort;
    if (comparison->low == -INFINITY && comparison->high == INFINITY) {
        evidence_note(evidence, "no change of any size can be seen in fewer than %.0f pairs",
                      effort * comparison->n);
    }
    if (sequential_test->lopsided) {
        evidence_note(evidence, "some runs of one side were far off the rest, so the interval "
                                "reaches to the change of the mean");
    }
    if (series_test == case_comparison->elapsed) {
        explain_overlap(case_comparison, evidence, inconclusive);
    }
}

void case_comparison_conclude(CaseComparison *case_comparison, GPtrArray *evidence) {
    const Target *base = case_comparison->pairs.sides[BASE];
    const Run *run = case_comparison->pairs.sides[HEAD]->run;
    // Overlapped pairs count only if the solo ones, all of them, still allow it.
    if (case_comparison->elapsed != NULL && case_comparison->method != OVERLAP_NONE &&
        !case_comparison->overlap_ruled_out && choose_method(case_comparison) == OVERLAP_NONE) {
        sequential_test_drop_overlapped(case_comparison->elapsed->sequential_test);
    }
    for (guint i = 0, asked = 0; i < run->measurements->len; i++) {
        Evidence *item = evidence_new(run, run->measurements->pdata[i]);
        SeriesTest *series_test = asked < case_comparison->series_tests->len
                                      ? case_comparison->series_tests->pdata[asked]
                                      : NULL;
        bool was_asked = series_test != NULL && series_test->head == item->head;
        asked += was_asked;
        if (was_asked && !series_test_is_void(series_test)) {
            answer(case_comparison, series_test, item);
        } else if (base != NULL && !target_ok(base) && item->head->status == STATUS_OK) {
            evidence_note(item, "the base could not be measured: %s", base->run->failure);
        } else if (pairs_both_ok(&case_comparison->pairs)) {
            evidence_note(item, "the base does not give this metric");
        }
        g_ptr_array_add(evidence, item);
    }
}
