#include "tracker/measure/pairs/driver.h"

#include <math.h>

#include "tracker/measure/pairs/next_pair.h"
#include "tracker/measure/pairs/series_overlap.h"
#include "variants/layouts/layouts.h"

// So long a pair is worth saving, if the noise is known.
#define EXPENSIVE_PAIR_S 5.0
// A short program is timed for so long before it is called unchanged, and up to twice as long for
// the pairs that meet a slow run in ten 99 times in 100.
#define LEAST_FOR_UNCHANGED_S 1.0
#define AMPLE_PAIRS 44

static void series_state_clear(gpointer data) {
    SeriesState *state = data;
    sequential_test_free(state->test);
    g_array_unref(state->solo);
    g_array_unref(state->overlapped);
    g_array_unref(state->as_built);
}

static GArray *series_pairs_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(SeriesPair));
}

PairDriver *pair_driver_new(Sampler *sampler, const StoppingRule *rule, guint32 seed) {
    PairDriver *driver = g_new(PairDriver, 1);
    *driver = (PairDriver){.sampler = sampler,
                           .rule = *rule,
                           .random = g_rand_new_with_seed(seed),
                           .series = g_array_new(FALSE, FALSE, sizeof(SeriesState)),
                           .first = series_pairs_new(),
                           .solo_usages = {g_array_new(FALSE, FALSE, sizeof(Usage)),
                                           g_array_new(FALSE, FALSE, sizeof(Usage))}};
    g_array_set_clear_func(driver->series, series_state_clear);
    return driver;
}

void pair_driver_free(PairDriver *driver) {
    g_rand_free(driver->random);
    g_array_unref(driver->series);
    g_array_unref(driver->first);
    g_array_unref(driver->solo_usages[BASE]);
    g_array_unref(driver->solo_usages[HEAD]);
    g_free(driver);
}

guint pair_driver_layouts(const PairDriver *driver) {
    return MAX(__builtin_popcount(driver->sampler->layouts), 1);
}

SeriesState *pair_driver_series(const PairDriver *driver, guint series) {
    return &g_array_index(driver->series, SeriesState, series);
}

static bool has_both(const double values[SIDE_COUNT]) {
    return !isnan(values[BASE]) && !isnan(values[HEAD]);
}

static void add_solo(PairDriver *driver, guint series, const SeriesPair *pair) {
    SeriesState *state = pair_driver_series(driver, series);
    g_array_append_vals(state->solo, pair, 1);
    sequential_test_add(state->test, PAIR_SOLO, pair->values[BASE], pair->values[HEAD]);
    bool is_early = state->solo->len == 2 || state->solo->len == 3;
    if (is_early && state->goal.is_wanted && driver->solo_pair_s > EXPENSIVE_PAIR_S &&
        driver->sampler->known_noise != NULL) {
        KnownNoise known = driver->sampler->known_noise(driver->sampler, series);
        sequential_test_use_known_noise(state->test, &known);
    }
    series_overlap_review(driver, series);
}

void pair_driver_set_goals(PairDriver *driver) {
    for (guint i = 0; !driver->has_goals && driver->rule.goal_of != NULL && i < driver->first->len;
         i++) {
        const SeriesPair *pair = &g_array_index(driver->first, SeriesPair, i);
        SeriesGoal goal = driver->rule.goal_of(driver->rule.data, i);
        bool may_overlap =
            driver->sampler->objection == NULL && has_both(pair->cpu) && goal.is_wanted;
        TestPlan plan = {
            goal.alpha,    may_overlap, goal.higher_is_better, pair_driver_layouts(driver),
            goal.is_clear, goal.context};
        SeriesState state = {goal,
                             sequential_test_new(&plan),
                             series_pairs_new(),
                             series_pairs_new(),
                             g_array_new(FALSE, FALSE, sizeof(double)),
                             !has_both(pair->values),
                             has_both(pair->cpu) ? driver->sampler->objection : NULL,
                             !may_overlap};
        g_array_append_val(driver->series, state);
        if (!state.is_void) {
            add_solo(driver, i, pair);
        }
    }
    driver->has_goals = true;
}

static void take_series(PairDriver *driver, const NextPair *next, guint series,
                        const SeriesPair *pair) {
    SeriesState *state = pair_driver_series(driver, series);
    bool is_solo = next->method == OVERLAP_NONE;
    const double *values = is_solo ? pair->values : pair->cpu;
    double idle = !is_solo && series == ELAPSED_SERIES ? driver->idle_s : 0;
    if (state->is_void ||
        (!is_solo && (next->is_as_built ? state->is_ruled_out || state->objection != NULL
                                        : !series_overlap_takes(state)))) {
        return;
    }
    idle -= next->method == OVERLAP_SLICES ? series_overlap_switching_s(state, pair) : 0;
    if (next->is_as_built) {
        if (values[BASE] > 0 && values[HEAD] > 0) {
            g_array_append_vals(state->as_built,
                                &(double){log((values[HEAD] + idle) / (values[BASE] + idle))}, 1);
        }
    } else if (is_solo) {
        state->is_void = !has_both(values);
        if (!state->is_void) {
            add_solo(driver, series, pair);
        }
    } else if (values[BASE] > 0 && values[HEAD] > 0) {
        g_array_append_vals(state->overlapped, pair, 1);
        series_overlap_review_cost(driver, state);
        sequential_test_add(state->test, PAIR_OVERLAPPED, values[BASE] + idle, values[HEAD] + idle);
    } else {
        series_overlap_rule_out(state, "it gives no CPU time when it is overlapped");
    }
    if (state->test->disagreed) {
        series_overlap_rule_out(state, NULL);
    }
    bool is_ample = state->solo->len + state->overlapped->len >= AMPLE_PAIRS;
    if (driver->spent_s >= LEAST_FOR_UNCHANGED_S * (is_ample ? 1 : 2)) {
        sequential_test_confirm(state->test);
    }
}

// The layouts that are left count in another order, so all starts again.
static void start_over(PairDriver *driver) {
    g_array_set_size(driver->series, 0);
    g_array_set_size(driver->solo_usages[BASE], 0);
    g_array_set_size(driver->solo_usages[HEAD], 0);
    driver->counts[PAIR_SOLO] = driver->counts[PAIR_OVERLAPPED] = 0;
    driver->as_built_count = driver->starved_count = 0;
    driver->has_goals = false;
}

static void take_result(PairDriver *driver, const NextPair *next, const PairResult *result) {
    bool is_solo = next->method == OVERLAP_NONE;
    driver->as_built_count += next->is_as_built;
    driver->counts[is_solo ? PAIR_SOLO : PAIR_OVERLAPPED] += !next->is_as_built;
    driver->overlapped_in_a_row = is_solo ? 0 : driver->overlapped_in_a_row + 1;
    driver->method = is_solo ? driver->method : next->method;
    if (is_solo && result->is_whole && !next->is_as_built) {
        driver->solo_pair_s = result->spent_s;
        driver->starved_count += result->is_starved;
        g_array_append_val(driver->solo_usages[BASE], result->usages[BASE]);
        g_array_append_val(driver->solo_usages[HEAD], result->usages[HEAD]);
    }
    if (!driver->has_goals) {
        g_array_set_size(driver->first, 0);
        g_array_append_vals(driver->first, result->series->data, result->series->len);
    }
    for (guint i = 0; i < MIN(driver->series->len, result->series->len); i++) {
        // A series that has missed a pair would be out of step with the layouts.
        const SeriesState *state = pair_driver_series(driver, i);
        bool is_in_step =
            next->is_as_built || (is_solo ? state->solo : state->overlapped)->len + 1 ==
                                     driver->counts[is_solo ? PAIR_SOLO : PAIR_OVERLAPPED];
        if (is_in_step && (result->is_whole || next->wanted == NULL || next->wanted[i])) {
            take_series(driver, next, i, &g_array_index(result->series, SeriesPair, i));
        }
    }
}

static bool run_pair(PairDriver *driver, const NextPair *next, GError **error) {
    PairKind kind = next->method == OVERLAP_NONE ? PAIR_SOLO : PAIR_OVERLAPPED;
    bool base_first = g_rand_boolean(driver->random) ||
                      (driver->sampler->base_must_lead && driver->counts[PAIR_SOLO] == 0);
    if (!next->is_as_built) {
        base_first = driver->base_went_first[kind] = sequential_test_base_goes_first(
            driver->counts[kind], driver->base_went_first[kind], base_first);
    }
    PairOrder order = {
        next->method,
        next->is_as_built ? 0 : layouts_for_run(driver->sampler->layouts, driver->counts[kind]),
        base_first, next->wanted, driver->series->len};
    g_autoptr(GArray) series = series_pairs_new();
    PairResult result = {.series = series, .is_whole = true};
    bool ran = driver->sampler->run(driver->sampler, &order, &result, error);
    driver->spent_s += result.spent_s;
    driver->pair_s = result.spent_s;
    if (!ran) {
        return false;
    }
    if (result.outcome == PAIR_LAYOUT_LOST) {
        start_over(driver);
    } else if (result.outcome == PAIR_TROUBLE) {
        driver->rule.method = OVERLAP_NONE;
        driver->method = next->method;
        for (guint i = 0; i < driver->series->len; i++) {
            series_overlap_rule_out(pair_driver_series(driver, i), result.trouble);
        }
    } else {
        driver->state = result.outcome;
        if (driver->state != PAIR_DONE) {
            g_array_set_size(driver->series, 0);
            g_array_set_size(series, 0);
        }
        take_result(driver, next, &result);
    }
    return true;
}

static bool run_first_pair(PairDriver *driver, GError **error) {
    bool ran = true;
    while (ran && driver->state != PAIR_HEAD_FAILED &&
           driver->counts[PAIR_SOLO] + driver->counts[PAIR_OVERLAPPED] == 0) {
        ran = run_pair(driver, &(NextPair){.method = driver->rule.method}, error);
    }
    return ran;
}

bool pair_driver_open(PairDriver *driver, GError **error) {
    PairResult result = {0};
    bool opened =
        driver->sampler->open == NULL || driver->sampler->open(driver->sampler, &result, error);
    driver->spent_s += result.spent_s;
    driver->state = result.outcome;
    driver->is_open = opened && (driver->sampler->is_identical || run_first_pair(driver, error));
    return driver->is_open;
}

bool pair_driver_step(PairDriver *driver, GError **error) {
    NextPair next = next_pair_choose(driver);
    bool ran = run_pair(driver, &next, error);
    g_free(next.wanted);
    if (ran && !driver->has_goals) {
        ran = driver->is_open = run_first_pair(driver, error);
        if (ran) {
            pair_driver_set_goals(driver);
        }
    }
    return ran;
}

bool pair_driver_run(PairDriver *driver, GError **error) {
    bool ran = driver->is_open || pair_driver_open(driver, error);
    if (ran) {
        pair_driver_set_goals(driver);
    }
    while (ran && next_pair_seconds_left(driver) > 0) {
        ran = pair_driver_step(driver, error);
    }
    return ran;
}
