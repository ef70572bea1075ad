#include "tracker/measure/pairs/series_overlap.h"

#include <math.h>

#include "tracker/stats/describe.h"

// Less CPU time than alone means that it spins on a clock or a device; more, that caches suffer.
#define LEAST_INFLATION 0.7
#define MOST_INFLATION 1.08
// Threads that are continued wait for each other for a moment. That may cost both sides alike up to
// so much, and is taken off again.
#define MOST_FOR_SWITCHING 1.3
// A case whose own timer shows no more than this over its CPU time does not wait.
#define MOST_OVER_CPU 1.03

enum {
    PAIRS_TO_JUDGE_INFLATION = 8,
    CHEAP_TO_REVIEW = 100
};

static const char inflated[] = "the sides cost more CPU time overlapped than alone";
static const char spins[] = "the program spins on a clock or a device";

static bool is_of_cost(const char *objection) {
    return objection == inflated || objection == spins;
}

static OverlapFacts facts_of(const PairDriver *driver) {
    return (OverlapFacts){.usages = {driver->solo_usages[BASE], driver->solo_usages[HEAD]},
                          .threads = driver->sampler->threads,
                          .threshold =
                              driver->series->len > 0
                                  ? pair_driver_series(driver, ELAPSED_SERIES)->goal.threshold
                                  : 0,
                          .available_bytes = driver->sampler->available_bytes};
}

OverlapMethod series_overlap_method(const PairDriver *driver, const char **objection) {
    OverlapFacts facts = facts_of(driver);
    return overlap_policy_choose(&facts, objection);
}

static const char *object_to_case(const PairDriver *driver, const SeriesState *state) {
    OverlapFacts facts = facts_of(driver);
    double allowed = MOST_OVER_CPU + overlap_policy_queueing(&facts);
    for (int side = 0; side < SIDE_COUNT; side++) {
        g_autofree double *ratios = g_new(double, state->solo->len);
        for (guint i = 0; i < state->solo->len; i++) {
            const SeriesPair *pair = &g_array_index(state->solo, SeriesPair, i);
            ratios[i] = pair->values[side] / pair->cpu[side];
        }
        double least = stats_quantile(ratios, state->solo->len, 0.25);
        if (!(least < allowed && least > 1 / MOST_OVER_CPU)) {
            return "its time is not its CPU time";
        }
    }
    return overlap_policy_object_to_size(&facts);
}

static double cpu_quantile(const GArray *pairs, int side, bool is_rate, double probability) {
    g_autofree double *costs = g_new(double, pairs->len);
    for (guint i = 0; i < pairs->len; i++) {
        double value = g_array_index(pairs, SeriesPair, i).cpu[side];
        costs[i] = is_rate ? 1 / value : value;
    }
    return stats_quantile(costs, pairs->len, probability);
}

// The machine's speed wanders between the two kinds of pair, so it must show at every speed.
// The slower runs scatter most, and speak only if `leniently`.
static bool is_inflated(const SeriesState *state, bool switches, bool leniently) {
    static const double probabilities[] = {0.75, 0.5, 0.25, 0};
    bool is_rate = state->goal.higher_is_better;
    double least[SIDE_COUNT] = {INFINITY, INFINITY};
    double least_gap = INFINITY;
    for (size_t i = !leniently; i < G_N_ELEMENTS(probabilities); i++) {
        double ratios[SIDE_COUNT];
        for (int side = 0; side < SIDE_COUNT; side++) {
            ratios[side] = cpu_quantile(state->overlapped, side, is_rate, probabilities[i]) /
                           cpu_quantile(state->solo, side, is_rate, probabilities[i]);
            least[side] = fmin(least[side], ratios[side]);
        }
        least_gap = fmin(least_gap, fmax(ratios[BASE] / ratios[HEAD], ratios[HEAD] / ratios[BASE]));
    }
    return fmax(least[BASE], least[HEAD]) >
           (switches && least_gap <= MOST_INFLATION ? MOST_FOR_SWITCHING : MOST_INFLATION);
}

double series_overlap_switching_s(const SeriesState *state, const SeriesPair *pair) {
    double alone_s = (cpu_quantile(state->solo, BASE, false, 0.5) +
                      cpu_quantile(state->solo, HEAD, false, 0.5)) /
                     2;
    double most_s = (1 - 1 / MOST_FOR_SWITCHING) * fmin(pair->cpu[BASE], pair->cpu[HEAD]);
    return CLAMP((pair->cpu[BASE] + pair->cpu[HEAD]) / 2 - alone_s, 0, most_s);
}

static bool is_cheaper_overlapped(const SeriesState *state, int side) {
    bool is_rate = state->goal.higher_is_better;
    return cpu_quantile(state->overlapped, side, is_rate, 0.5) <
           LEAST_INFLATION * cpu_quantile(state->solo, side, is_rate, 0);
}

void series_overlap_review_cost(const PairDriver *driver, SeriesState *state) {
    guint count = state->solo->len + state->overlapped->len;
    if (state->overlapped->len == 0 || state->is_ruled_out ||
        (count > CHEAP_TO_REVIEW && count % CHEAP_TO_REVIEW != 0)) {
        return;
    }
    bool switches = driver->method == OVERLAP_SLICES;
    state->test->overlap_is_doubtful = is_inflated(state, switches, false);
    const char *fault = is_cheaper_overlapped(state, BASE) || is_cheaper_overlapped(state, HEAD)
                            ? spins
                        : is_inflated(state, switches, true) ? inflated
                                                             : NULL;
    if (state->objection == NULL || is_of_cost(state->objection)) {
        state->objection = state->overlapped->len < PAIRS_TO_JUDGE_INFLATION ? NULL : fault;
    }
    state->test->overlap_is_sound = fault == NULL && state->objection == NULL;
}

// Each solo pair adds to what is known about the program's waits.
void series_overlap_review(PairDriver *driver, guint series) {
    SeriesState *state = pair_driver_series(driver, series);
    // The policy sorts all runs so far, which is too slow to repeat for thousands of short ones.
    if (state->is_ruled_out || state->test->settled ||
        (state->solo->len > CHEAP_TO_REVIEW && state->solo->len % CHEAP_TO_REVIEW != 0)) {
        return;
    }
    if (state->goal.is_case) {
        state->objection = object_to_case(driver, state);
    } else {
        OverlapFacts facts = facts_of(driver);
        OverlapMethod method = overlap_policy_choose(&facts, &state->objection);
        driver->idle_s = overlap_policy_idle_s(&facts);
        if (method != OVERLAP_NONE && driver->method != OVERLAP_NONE && method != driver->method) {
            series_overlap_rule_out(state, "the program's use of CPUs varies");
        }
    }
    series_overlap_review_cost(driver, state);
}

void series_overlap_rule_out(SeriesState *state, const char *objection) {
    if (!state->is_ruled_out && !state->test->settled) {
        state->is_ruled_out = true;
        state->objection = objection;
        sequential_test_drop_overlapped(state->test);
    }
}

bool series_overlap_takes(const SeriesState *state) {
    return !state->is_ruled_out && !state->test->settled;
}

// A cost may have been a spell of the machine's, so one pair in three goes on looking.
bool series_overlap_is_wanted(const SeriesState *state) {
    bool looks_again = is_of_cost(state->objection) &&
                       state->overlapped->len < state->solo->len / 2 + PAIRS_TO_JUDGE_INFLATION / 2;
    return series_overlap_takes(state) && (state->objection == NULL || looks_again) &&
           !(state->test->looks_unchanged && state->test->method == PAIR_SOLO);
}
