// False alarms and power of `check` on seeded histories. An argument multiplies the trials.
#include "tests/unit/support/testing.h"
#include "tracker/rules/verdict/evidence.h"
#include "tracker/stats/baseline.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_SERIES = 200
};
static const double THRESHOLD = 0.05;

typedef enum {
    NOISE_INDEPENDENT,
    NOISE_SHARED,    // a run's offset moves all of its series
    NOISE_MIXED,     // each series has its own spread, from a tenth of the stated one up to it
    NOISE_TWO_MODES, // three runs in ten are 30% slower
    NOISE_ONE_LUCKY, // one earlier run takes half the time
    NOISE_OLD_STEP,  // the older half of the runs took twice the time
} Noise;

typedef struct {
    Noise noise;
    double spread;
    size_t earlier_runs;
    size_t series;
    double slowdown; // of the first series
    double limit;    // the most false alarms, or with a slowdown the least power
} Scenario;

static double run_factor(const Scenario *scenario, size_t run, GRand *random) {
    switch (scenario->noise) {
    case NOISE_SHARED:
        return exp(scenario->spread * testing_normal(random));
    case NOISE_TWO_MODES:
        return g_rand_double(random) < 0.3 ? 1.3 : 1;
    case NOISE_ONE_LUCKY:
        return run == scenario->earlier_runs / 2 ? 0.5 : 1;
    case NOISE_OLD_STEP:
        return run < scenario->earlier_runs / 2 ? 2 : 1;
    default:
        return 1;
    }
}

// Whether the slowed series is flagged or, where there is none, any series.
static bool flags(const Scenario *scenario, GRand *random) {
    size_t head = scenario->earlier_runs;
    double factors[BASELINE_MOST_RUNS];
    for (size_t run = 0; run <= head; run++) {
        factors[run] = run_factor(scenario, run, random);
    }
    Baseline baselines[MOST_SERIES];
    for (size_t i = 0; i < scenario->series; i++) {
        double spread = scenario->spread * (scenario->noise == NOISE_SHARED ? 0.1 : 1);
        spread *= scenario->noise == NOISE_MIXED ? pow(10, -g_rand_double(random)) : 1;
        RunValue runs[BASELINE_MOST_RUNS];
        for (size_t run = 0; run <= head; run++) {
            double slowdown = i == 0 && run == head ? scenario->slowdown : 0;
            runs[run] =
                (RunValue){factors[run] * exp(spread * testing_normal(random)) * (1 + slowdown), 0};
        }
        baselines[i] = baseline_fit(runs, head, &runs[head], 1, false,
                                    FALSE_ALARM_RATE / (double)scenario->series);
    }
    SharedErrorRate shared_error_rate =
        baseline_shared_error_rate(baselines, scenario->series, FALSE_ALARM_RATE);
    for (size_t i = 0; i < (scenario->slowdown > 0 ? 1 : scenario->series); i++) {
        Comparison comparison =
            comparison_of(baseline_change(&baselines[i], &shared_error_rate), 1, "");
        if (comparison_verdict(&comparison, THRESHOLD, BETTER_LOWER) == VERDICT_REGRESSED) {
            return true;
        }
    }
    return false;
}

static void simulate(const Scenario *scenarios, size_t count, int effort) {
    static const char *const noises[] = {"independent", "shared",    "mixed",
                                         "two modes",   "one lucky", "old step"};
    bool all_met = true;
    for (const Scenario *scenario = scenarios; scenario < scenarios + count; scenario++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(1);
        int trials = effort * (scenario->series > 10 ? 50 : 1000);
        double flagged = 0;
        for (int trial = 0; trial < trials; trial++) {
            flagged += flags(scenario, random);
        }
        double limit = scenario->limit;
        double slack = 2.5 * sqrt(limit * (1 - limit) / trials);
        double rate = flagged / trials;
        bool met = scenario->slowdown > 0 ? rate >= limit - slack : rate <= limit + slack;
        printf("%-11s %2.0f%%, %2zu runs, %3zu series, %3.0f%% slower: %5.1f%% of %d flagged%s\n",
               noises[scenario->noise], 100 * scenario->spread, scenario->earlier_runs,
               scenario->series, 100 * scenario->slowdown, 100 * rate, trials,
               met ? "" : " MISSED");
        all_met &= met;
    }
    assert_true(all_met);
}

static void test_false_alarms_stay_within_the_rate(void **state) {
    static const Scenario scenarios[] = {
        {NOISE_INDEPENDENT, 0.10, 3, 1, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 4, 1, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 5, 1, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 10, 1, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 20, 1, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 3, 4, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 5, 4, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 3, 200, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 5, 200, 0, FALSE_ALARM_RATE},
        {NOISE_INDEPENDENT, 0.10, 20, 200, 0, FALSE_ALARM_RATE},
        {NOISE_SHARED, 0.10, 3, 200, 0, FALSE_ALARM_RATE},
        {NOISE_SHARED, 0.10, 20, 200, 0, FALSE_ALARM_RATE},
        {NOISE_MIXED, 0.10, 3, 200, 0, FALSE_ALARM_RATE},
        {NOISE_MIXED, 0.10, 5, 200, 0, FALSE_ALARM_RATE},
        {NOISE_TWO_MODES, 0.01, 20, 1, 0, FALSE_ALARM_RATE},
        {NOISE_ONE_LUCKY, 0.03, 20, 1, 0, FALSE_ALARM_RATE},
        {NOISE_OLD_STEP, 0.03, 20, 1, 0, FALSE_ALARM_RATE},
    };
    simulate(scenarios, G_N_ELEMENTS(scenarios), *(int *)*state);
}

static void test_slowdowns_are_caught(void **state) {
    static const Scenario scenarios[] = {
        {NOISE_INDEPENDENT, 0.03, 3, 1, 1, 0.98},      {NOISE_INDEPENDENT, 0.03, 3, 4, 1, 0.98},
        {NOISE_INDEPENDENT, 0.03, 3, 200, 1, 0.98},    {NOISE_MIXED, 0.10, 3, 200, 1, 0.8},
        {NOISE_INDEPENDENT, 0.05, 5, 200, 1, 0.98},    {NOISE_INDEPENDENT, 0.02, 20, 1, 0.10, 0.9},
        {NOISE_INDEPENDENT, 0.02, 20, 200, 0.15, 0.9}, {NOISE_ONE_LUCKY, 0.02, 20, 1, 0.10, 0.9},
        {NOISE_OLD_STEP, 0.02, 20, 1, 0.10, 0.9},      {NOISE_ONE_LUCKY, 0.01, 5, 4, 0.30, 0.9},
        {NOISE_OLD_STEP, 0.01, 5, 4, 0.30, 0.9},
    };
    simulate(scenarios, G_N_ELEMENTS(scenarios), *(int *)*state);
}

int main(int argc, char **argv) {
    int effort = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(test_false_alarms_stay_within_the_rate, &effort),
        cmocka_unit_test_prestate(test_slowdowns_are_caught, &effort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
