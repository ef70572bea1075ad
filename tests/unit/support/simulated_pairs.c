#include "tests/unit/support/simulated_pairs.h"

#include <math.h>

typedef struct {
    Sampler sampler;
    const Simulation *simulation;
} FakeSampler;

static bool run_pair(Sampler *sampler, const PairOrder *order, PairResult *result,
                     G_GNUC_UNUSED GError **error) {
    const Simulation *simulation = ((const FakeSampler *)sampler)->simulation;
    SeriesPair pair;
    for (int turn = 0; turn < SIDE_COUNT; turn++) {
        int side = order->base_first ? turn : !turn;
        double time_s = simulation->time_of(simulation->data, side, order);
        pair.values[side] = pair.cpu[side] = time_s;
        result->usages[side] = (Usage){.elapsed_s = time_s, .cpu_s = time_s};
    }
    g_array_append_val(result->series, pair);
    result->spent_s = simulation->pair_s > 0 ? simulation->pair_s : 1;
    return true;
}

static KnownNoise known_noise(Sampler *sampler, G_GNUC_UNUSED guint series) {
    return ((const FakeSampler *)sampler)->simulation->known;
}

static bool is_clear(const Change *change, const void *threshold) {
    return sequential_test_is_clear(change, *(const double *)threshold);
}

static SeriesGoal goal_of(void *data, G_GNUC_UNUSED guint series) {
    const Simulation *simulation = data;
    SeriesGoal goal = simulation->goal;
    goal.is_wanted = true;
    goal.context = goal.is_clear ? goal.context : &simulation->goal.threshold;
    goal.is_clear = goal.is_clear ? goal.is_clear : is_clear;
    return goal;
}

Simulated simulate_pairs(const Simulation *simulation) {
    FakeSampler fake = {{.run = run_pair,
                         .known_noise = known_noise,
                         .layouts = simulation->layouts,
                         .objection = simulation->overlaps ? NULL : "it is turned off",
                         .available_bytes = INFINITY},
                        simulation};
    StoppingRule rule = {
        .goal_of = goal_of, .data = (void *)simulation, .budget_s = simulation->budget_s};
    g_autoptr(PairDriver) driver = pair_driver_new(&fake.sampler, &rule, simulation->seed);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    Simulated found = {0};
    if (!pair_driver_run(driver, NULL) ||
        !conclusion_of_series(driver, ELAPSED_SERIES, &found.comparison, notes)) {
        g_error("the simulated pairs gave no result");
    }
    found.verdict = comparison_verdict(&found.comparison, simulation->goal.threshold, BETTER_LOWER);
    found.pairs =
        driver->counts[PAIR_SOLO] + driver->counts[PAIR_OVERLAPPED] + driver->as_built_count;
    return found;
}
