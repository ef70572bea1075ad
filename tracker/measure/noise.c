#include "tracker/measure/noise.h"

#include "runners/launch_protocol.h"
#include "runners/overlap.h"
#include "tracker/measure/pairs/schedule.h"

#include <math.h>

#define RUN_S 0.04
#define CALIBRATION_SWEEPS 300
#define FEWEST_PAIRS 4

typedef struct {
    Launcher *launchers[2];
    const char *helper;
    const cpu_set_t *cpus;
    char sweeps[24];
} NoiseTest;

static bool run_pair(const NoiseTest *test, NoiseMethod method, LaunchResult results[2],
                     GError **error) {
    const char *width = method == NOISE_SOLO || method == NOISE_ONE_CORE ? "1" : "2";
    const char *const argv[] = {test->helper, LAUNCH_BURN, test->sweeps, width, NULL};
    cpu_set_t one_cpu = overlap_pick_cpu(test->cpus);
    LaunchSpec spec = {.argv = argv, .cpus = method == NOISE_ONE_CORE ? &one_cpu : NULL};
    const LaunchSpec specs[2] = {spec, spec};
    bool ran =
        method == NOISE_ONE_CORE ? overlap_run_together(test->launchers, specs, results, error)
        : method == NOISE_SLICES ? overlap_run_in_slices(test->launchers, specs, results, error)
                                 : launcher_run(test->launchers[0], &spec, &results[0], error) &&
                                       launcher_run(test->launchers[1], &spec, &results[1], error);
    if (ran && !(launch_succeeded(&results[0]) && launch_succeeded(&results[1]))) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM, "cannot run %s", test->helper);
        return false;
    }
    return ran;
}

static double cpu_s(const LaunchResult *result) {
    return MAX(result->user_s + result->system_s, 1e-6);
}

// One method's pairs. It has no series: what it finds goes to the Noise.
typedef struct {
    Sampler sampler; // first, so that its function finds the rest
    const NoiseTest *test;
    NoiseMethod method;
    Noise *noise;
} NoiseSampler;

static bool add_pair(Sampler *sampler, const PairOrder *order, PairResult *result, GError **error) {
    const NoiseSampler *own = (const NoiseSampler *)sampler;
    int64_t started_us = g_get_monotonic_time();
    LaunchResult results[2];
    if (!run_pair(own->test, own->method, results, error)) {
        return false;
    }
    double log_ratio =
        log(order->method != OVERLAP_NONE ? cpu_s(&results[0]) / cpu_s(&results[1])
                                          : results[0].elapsed_s / results[1].elapsed_s);
    g_array_append_val(own->noise->log_ratios[own->method], log_ratio);
    result->spent_s = (double)(g_get_monotonic_time() - started_us) / G_USEC_PER_SEC;
    own->noise->spent_s[own->method] += result->spent_s;
    for (int side = 0; own->method == NOISE_SOLO && side < 2; side++) {
        g_array_append_val(own->noise->solo_times_s, results[side].elapsed_s);
    }
    return true;
}

static bool wants_pair(G_GNUC_UNUSED void *data, const PairDriver *driver) {
    return driver->counts[PAIR_SOLO] + driver->counts[PAIR_OVERLAPPED] < FEWEST_PAIRS ||
           driver->spent_s < driver->rule.budget_s;
}

static double any_time(G_GNUC_UNUSED void *data) {
    return INFINITY;
}

static bool calibrate(NoiseTest *test, GError **error) {
    g_snprintf(test->sweeps, sizeof test->sweeps, "%d", CALIBRATION_SWEEPS);
    LaunchResult results[2];
    if (!run_pair(test, NOISE_SOLO, results, error)) {
        return false;
    }
    double sweeps = CALIBRATION_SWEEPS * RUN_S / MAX(cpu_s(&results[1]), 1e-3);
    g_snprintf(test->sweeps, sizeof test->sweeps, "%.0f", ceil(sweeps));
    return true;
}

Noise *noise_measure(const cpu_set_t *cpus, double budget_s, GError **error) {
    g_autoptr(Launcher) first = launcher_new(error);
    g_autoptr(Launcher) second = first ? launcher_new(error) : NULL;
    g_autofree char *helper = launcher_helper_path("paceline-launch");
    NoiseTest test = {{first, second}, helper, cpus, ""};
    if (second == NULL || !calibrate(&test, error)) {
        return NULL;
    }
    g_autoptr(Noise) noise = g_new0(Noise, 1);
    noise->solo_times_s = g_array_new(FALSE, FALSE, sizeof(double));
    for (NoiseMethod method = 0; method < NOISE_METHOD_COUNT; method++) {
        noise->log_ratios[method] = g_array_new(FALSE, FALSE, sizeof(double));
    }
    NoiseMethod end = CPU_COUNT(cpus) > 1 ? NOISE_METHOD_COUNT : NOISE_SOLO_TWO_CPUS;
    const OverlapMethod overlaps[NOISE_METHOD_COUNT] = {
        [NOISE_ONE_CORE] = OVERLAP_ONE_CORE, [NOISE_SLICES] = OVERLAP_SLICES};
    NoiseSampler samplers[NOISE_METHOD_COUNT];
    g_autoptr(GPtrArray) drivers = g_ptr_array_new_with_free_func((GDestroyNotify)pair_driver_free);
    for (NoiseMethod method = 0; method < end; method++) {
        samplers[method] = (NoiseSampler){{.run = add_pair}, &test, method, noise};
        StoppingRule rule = {
            .wants_pair = wants_pair, .method = overlaps[method], .budget_s = budget_s / end};
        g_ptr_array_add(drivers, pair_driver_new(&samplers[method].sampler, &rule, 0));
    }
    return schedule_run(&(Schedule){.room_s = any_time}, (PairDriver *const *)drivers->pdata,
                        drivers->len, error)
               ? g_steal_pointer(&noise)
               : NULL;
}

void noise_free(Noise *noise) {
    for (NoiseMethod method = 0; method < NOISE_METHOD_COUNT; method++) {
        g_array_unref(noise->log_ratios[method]);
    }
    g_array_unref(noise->solo_times_s);
    g_free(noise);
}
