#include "tracker/measure/pairs/conclusion.h"

#include <math.h>

#include "tracker/measure/pairs/next_pair.h"
#include "tracker/stats/describe.h"
#include "tracker/stats/slow_runs.h"

// The head keeps fewer CPUs busy if the base keeps this many times as many.
#define NARROWER_RATIO 1.15
#define FEWEST_STARVED 5

static void note_method(const PairDriver *driver, const SeriesState *state, bool inconclusive,
                        GPtrArray *notes) {
    const SequentialTest *test = state->test;
    if (test->by_mean) {
        g_ptr_array_add(
            notes,
            g_strdup("some runs of one side are far off the rest, so the means are compared"));
    } else if (test->lopsided || (test->leans && inconclusive)) {
        g_ptr_array_add(notes, g_strdup("some runs of one side were far off the rest, so the "
                                        "interval reaches to the change of the mean"));
    } else if (test->by_known_noise) {
        g_ptr_array_add(
            notes, g_strdup("so few pairs are judged by the noise of this series' stored runs"));
    }
    if (test->disagreed) {
        g_ptr_array_add(notes,
                        g_strdup("overlapped and solo pairs disagreed, so the solo pairs decide"));
    } else if (test->method == PAIR_SOLO && state->objection != NULL && state->goal.is_wanted &&
               (inconclusive || driver->method != OVERLAP_NONE)) {
        g_ptr_array_add(notes, g_strconcat("solo pairs, not overlapped: ", state->objection, NULL));
    }
}

static void add_as_built(const SeriesState *state, Verdict verdict, Comparison *comparison,
                         GPtrArray *notes) {
    bool differs = false;
    comparison->as_built = next_pair_as_built(state, &differs);
    comparison->as_built_differs = differs;
    if (differs) {
        g_ptr_array_add(notes,
                        g_strdup_printf("as built %+.0f%%, %s", 100 * comparison->as_built,
                                        verdict == VERDICT_UNCHANGED ? "from placement alone"
                                                                     : "with what placement adds"));
    }
}

// The CPUs that a side would have kept busy, had the machine given them.
static double width_quantile(const GArray *usages, double probability) {
    g_autofree double *widths = g_new(double, usages->len);
    for (guint i = 0; i < usages->len; i++) {
        const Usage *usage = &g_array_index(usages, Usage, i);
        widths[i] = usage->cpu_s / fmax(usage->elapsed_s - usage->queued_s, G_MINDOUBLE);
    }
    return stats_quantile(widths, usages->len, probability);
}

// A busy machine gives two threads no more than one, so there the loss of one costs nothing. The
// interval then reaches to what it would cost with the CPUs free.
static bool allow_for_lost_threads(const PairDriver *driver, const SeriesGoal *goal,
                                   Comparison *comparison) {
    if (2 * driver->starved_count <= driver->solo_usages[HEAD]->len) {
        return false;
    }
    // Starved runs scatter widely, so nearly all of them must show it.
    double ratio = width_quantile(driver->solo_usages[BASE], 0.1) /
                   width_quantile(driver->solo_usages[HEAD], 0.9);
    if (!(ratio > NARROWER_RATIO && driver->starved_count >= FEWEST_STARVED) &&
        !driver->sampler->has_lost_threads) {
        return false;
    }
    ratio = fmax(ratio, 1 + 2 * goal->threshold);
    comparison->high =
        goal->higher_is_better ? comparison->high : fmax(comparison->high, ratio - 1);
    comparison->low =
        goal->higher_is_better ? fmin(comparison->low, 1 / ratio - 1) : comparison->low;
    return true;
}

bool conclusion_of_series(PairDriver *driver, guint series, Comparison *comparison,
                          GPtrArray *notes) {
    static const char *const methods[] = {
        [OVERLAP_NONE] = "solo", [OVERLAP_ONE_CORE] = "overlap", [OVERLAP_SLICES] = "slices"};
    if (series >= driver->series->len || pair_driver_series(driver, series)->is_void) {
        return false;
    }
    const SeriesState *state = pair_driver_series(driver, series);
    SequentialTest *test = state->test;
    double threshold = state->goal.threshold;
    bool asks = state->goal.is_wanted && driver->sampler->known_noise != NULL &&
                state->solo->len > 1 && sequential_test_lacks_pairs(test);
    KnownNoise known =
        asks ? driver->sampler->known_noise(driver->sampler, series) : (KnownNoise){0};
    sequential_test_finish(test, &known);
    *comparison =
        comparison_of(test->result, (int)test->pairs,
                      methods[test->method == PAIR_OVERLAPPED ? driver->method : OVERLAP_NONE]);
    comparison->layouts = (int)MIN(pair_driver_layouts(driver), test->pairs);
    Better better = state->goal.higher_is_better ? BETTER_HIGHER : BETTER_LOWER;
    Verdict verdict = comparison_verdict(comparison, threshold, better);
    double effort = sequential_test_effort_needed(test, threshold);
    comparison->needed_s = state->goal.is_muted || test->lopsided ? NAN : driver->spent_s * effort;
    if (comparison->low == -INFINITY && comparison->high == INFINITY) {
        g_ptr_array_add(
            notes, g_strdup_printf("no change of any size can be seen in fewer than %.0f pairs",
                                   effort * comparison->n));
    }
    comparison->unproved =
        verdict == VERDICT_INCONCLUSIVE && sequential_test_looks_far_worse(test, threshold);
    if (comparison->unproved) {
        g_ptr_array_add(
            notes,
            g_strdup("the head looks far worse, so it does not pass unproved; raise --budget"));
    }
    if (verdict != VERDICT_REGRESSED && state->goal.is_wanted &&
        allow_for_lost_threads(driver, &state->goal, comparison)) {
        verdict = comparison_verdict(comparison, threshold, better);
        comparison->unproved = true;
        comparison->needed_s = NAN;
        g_ptr_array_add(
            notes, g_strdup("the head uses fewer threads, and this machine was too busy to show "
                            "what that costs"));
    }
    if (verdict == VERDICT_UNCHANGED && state->goal.is_wanted) {
        comparison->unseen_share =
            slow_runs_unseen_share(state->solo->len + test->streams[PAIR_OVERLAPPED].base->len);
    }
    note_method(driver, state, verdict == VERDICT_INCONCLUSIVE, notes);
    add_as_built(state, verdict, comparison, notes);
    return true;
}
