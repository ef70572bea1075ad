// The false-alarm promise of `compare`, on seeded noise. The threshold is 0, which is the hardest
// case: any interval that leaves zero on the wrong side is an alarm. Give a number as the argument
// to multiply the trials.
#include "tests/unit/support/testing.h"
#include "tracker/rules/verdict/evidence.h"
#include "tracker/stats/sequential_test.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef enum {
    NORMAL,
    DRIFT,
    TWO_MODES,
    OUTLIERS,
    BURSTS,
    ALTERNATION,
    NOISE_COUNT,
    STALLS, // of a chosen spread, for the power of a verdict
} NoiseKind;

static const char *const noise_names[] = {"normal",   "drift",  "two modes",
                                          "outliers", "bursts", "alternation"};

typedef struct {
    GRand *random;
    NoiseKind kind;
    int calls;
    double level;
    double spread;
} Simulation;

static double next_time(Simulation *machine) {
    GRand *random = machine->random;
    double jitter = exp(0.002 * testing_normal(random));
    machine->calls++;
    switch (machine->kind) {
    case DRIFT:
        return jitter * pow(1.02, machine->calls);
    case TWO_MODES:
        return jitter * (g_rand_boolean(random) ? 1 : 1.3);
    case OUTLIERS:
        return exp(0.02 * testing_normal(random)) *
               (g_rand_double(random) < 0.1 ? 1 / g_rand_double_range(random, 0.05, 1) : 1);
    case BURSTS:
        machine->level = g_rand_double(random) < 0.3 ? g_rand_double(random) : machine->level;
        return jitter * (1 + machine->level);
    case ALTERNATION:
        return jitter * (machine->calls % 2 ? 1.3 : 1);
    case STALLS:
        return exp(machine->spread / G_SQRT2 * testing_normal(random) +
                   (g_rand_double(random) < 0.08 ? g_rand_double_range(random, 0, 0.25) : 0));
    default:
        return exp(0.05 * testing_normal(random));
    }
}

static bool is_clear(const Change *change, const void *threshold) {
    return sequential_test_is_clear(change, *(const double *)threshold);
}

typedef struct {
    double alpha;
    double threshold;
    double slowdown;
    size_t most_pairs;
} Setting;

// As a case comparison goes: solo pairs up to the first look or a large hint, then as the
// sequential test advises. `machines` gives the times of each kind of pair, and has NULL for a kind
// that is not used.
static Verdict play_on(Simulation *const machines[PAIR_KIND_COUNT], const Setting *setting,
                       size_t *pairs) {
    GRand *random = machines[PAIR_SOLO]->random;
    g_autoptr(SequentialTest) sequential_test =
        sequential_test_new(setting->alpha, true, is_clear, &setting->threshold);
    const PairStream *solo = &sequential_test->streams[PAIR_SOLO];
    bool went_first[PAIR_KIND_COUNT] = {false};
    int in_a_row = 0;
    for (*pairs = 0; *pairs < setting->most_pairs && !sequential_test->settled; ++*pairs) {
        bool young = solo->looks.taken == 0 && !sequential_test_wants_quick_look(sequential_test);
        bool alone = machines[PAIR_OVERLAPPED] == NULL || sequential_test->disagreed || young ||
                     in_a_row >= sequential_test_overlapped_to_follow(
                                     sequential_test, (double)(setting->most_pairs - *pairs));
        in_a_row = alone ? 0 : in_a_row + 1;
        PairKind pair = alone ? PAIR_SOLO : PAIR_OVERLAPPED;
        bool base_first = sequential_test_base_goes_first(sequential_test->streams[pair].base->len,
                                                          went_first[pair], g_rand_boolean(random));
        went_first[pair] = base_first;
        double first = next_time(machines[pair]);
        double second = next_time(machines[pair]);
        sequential_test_add(sequential_test, pair, base_first ? first : second,
                            (base_first ? second : first) * (1 + setting->slowdown));
    }
    sequential_test_finish(sequential_test);
    Comparison comparison = comparison_of(sequential_test->result, (int)sequential_test->pairs, "");
    return comparison_verdict(&comparison, setting->threshold, BETTER_LOWER);
}

static Verdict play(GRand *random, NoiseKind kind, const Setting *setting, size_t *pairs) {
    Simulation machine = {.random = random, .kind = kind};
    return play_on((Simulation *[]){&machine, g_rand_boolean(random) ? &machine : NULL}, setting,
                   pairs);
}

static void assert_promise(int series, int trials) {
    g_autoptr(GRand) random = g_rand_new_with_seed(series);
    for (NoiseKind kind = 0; kind < NOISE_COUNT; kind++) {
        int alarms = 0;
        for (int trial = 0; trial < trials; trial++) {
            // Budgets run out anywhere, from before the first look to long after it.
            Setting setting = {FALSE_ALARM_RATE / series, 0, 0, g_rand_int_range(random, 3, 61)};
            bool alarm = false;
            for (int i = 0; i < series; i++) {
                alarm |= play(random, kind, &setting, &(size_t){0}) == VERDICT_REGRESSED;
            }
            alarms += alarm;
        }
        printf("%3d series, %-11s %3d false alarms in %d comparisons\n", series, noise_names[kind],
               alarms, trials);
        assert_true(alarms <= ceil(FALSE_ALARM_RATE * trials));
    }
}

static void one_series_keeps_the_promise(void **scale) {
    assert_promise(1, 2500 * **(int **)scale);
}

static void two_hundred_series_keep_it_together(void **scale) {
    assert_promise(200, 60 * **(int **)scale);
}

static double share_with(Verdict verdict, NoiseKind kind, const Setting *setting,
                         double *mean_pairs) {
    enum {
        TRIALS = 300
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    int hits = 0;
    *mean_pairs = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        size_t pairs = 0;
        hits += play(random, kind, setting, &pairs) == verdict;
        *mean_pairs += (double)pairs / TRIALS;
    }
    return (double)hits / TRIALS;
}

static void slowdowns_are_caught_and_large_ones_early(G_GNUC_UNUSED void **state) {
    double pairs = 0;
    assert_true(share_with(VERDICT_REGRESSED, NORMAL, &(Setting){0.01, 0.02, 0.05, 60}, &pairs) >
                0.9);
    assert_true(share_with(VERDICT_REGRESSED, OUTLIERS, &(Setting){0.01, 0.02, 0.05, 60}, &pairs) >
                0.9);
    assert_true(share_with(VERDICT_REGRESSED, NORMAL, &(Setting){0.01, 0.05, 0.3, 60}, &pairs) ==
                1);
    assert_true(pairs < 7);
}

// Ten seconds of runs of 100 ms, 2% slower at a threshold of 1%.
static void a_small_slowdown_is_caught_by_the_quieter_kind_of_pair(void **scale) {
    const struct {
        double spreads[PAIR_KIND_COUNT];
        double least_caught;
    } hosts[] = {{{0.05, 0.005}, 0.95},
                 {{0.05, 0.016}, 0.88},
                 {{0.016, 0.016}, 0.9},
                 {{0.016, 0.05}, 0.78},
                 {{0.05, 0.03}, 0.4}};
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int trials = 400 * **(int **)scale;
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        Simulation solo = {random, STALLS, .spread = hosts[i].spreads[PAIR_SOLO]};
        Simulation overlapped = {random, STALLS, .spread = hosts[i].spreads[PAIR_OVERLAPPED]};
        int caught = 0;
        for (int trial = 0; trial < trials; trial++) {
            caught += play_on((Simulation *[]){&solo, &overlapped},
                              &(Setting){0.01, 0.01, 0.02, 48}, &(size_t){0}) == VERDICT_REGRESSED;
        }
        printf("solo %.1f%%, overlapped %.1f%%: caught %.1f%% of %d\n", 100 * solo.spread,
               100 * overlapped.spread, 100.0 * caught / trials, trials);
        assert_true(caught >= hosts[i].least_caught * trials);
    }
}

static void a_slowdown_beyond_the_threshold_is_not_called_unchanged(G_GNUC_UNUSED void **state) {
    double pairs = 0;
    for (NoiseKind kind = 0; kind < NOISE_COUNT; kind++) {
        assert_true(
            share_with(VERDICT_UNCHANGED, kind, &(Setting){0.01, 0.05, 0.055, 60}, &pairs) <= 0.01);
    }
}

static void a_slowdown_of_one_run_in_four_is_seldom_called_unchanged(void **state) {
    (void)state;
    enum {
        TRIALS = 400
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    double threshold = 0.05;
    int unchanged = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        g_autoptr(SequentialTest) sequential_test =
            sequential_test_new(0.01, true, is_clear, &threshold);
        for (int pair = 0; pair < 48 && !sequential_test->settled; pair++) {
            double factor = g_rand_double(random) < 0.25 ? 3 : 1;
            sequential_test_add(sequential_test, PAIR_SOLO, exp(0.01 * testing_normal(random)),
                                factor * exp(0.01 * testing_normal(random)));
        }
        sequential_test_finish(sequential_test);
        unchanged += sequential_test->result.high <= threshold;
    }
    printf("one run in four slower: %d of %d unchanged\n", unchanged, TRIALS);
    // The first six pairs have no slow run 18% of the time.
    assert_true(unchanged < 0.25 * TRIALS);
}

static void four_pairs_are_never_a_verdict_and_five_can_be(G_GNUC_UNUSED void **state) {
    double pairs = 0;
    assert_true(share_with(VERDICT_INCONCLUSIVE, NORMAL, &(Setting){0.01, 0.05, 9, 4}, &pairs) ==
                1);
    assert_true(share_with(VERDICT_REGRESSED, NORMAL, &(Setting){0.01, 0.05, 9, 5}, &pairs) == 1);
}

static void solo_pairs_win_a_disagreement(G_GNUC_UNUSED void **state) {
    double threshold = 0.05;
    g_autoptr(SequentialTest) sequential_test =
        sequential_test_new(0.01, true, is_clear, &threshold);
    for (int i = 0; i < 6; i++) {
        sequential_test_add(sequential_test, PAIR_SOLO, 1, 1.01 + 0.03 * i);
    }
    assert_false(sequential_test->settled);
    for (int i = 0; i < 11; i++) {
        sequential_test_add(sequential_test, PAIR_OVERLAPPED, 1, 1);
    }
    assert_true(sequential_test->disagreed);
    sequential_test_finish(sequential_test);
    assert_int_equal(sequential_test->method, PAIR_SOLO);
    assert_true(sequential_test->result.change > threshold && sequential_test->result.low > 0);
}

// Two solo pairs on a machine whose speed jumps, then four overlapped pairs of about `ratio`.
static bool settles_quickly(double solo_ratio, double ratio, double scatter) {
    double threshold = 0.05;
    g_autoptr(SequentialTest) sequential_test =
        sequential_test_new(0.01, true, is_clear, &threshold);
    sequential_test_add(sequential_test, PAIR_SOLO, 1, solo_ratio);
    sequential_test_add(sequential_test, PAIR_SOLO, 1.3, 1.3 * solo_ratio);
    assert_true(sequential_test_wants_quick_look(sequential_test));
    for (int i = 0; i < 4; i++) {
        assert_false(sequential_test->settled);
        sequential_test_add(sequential_test, PAIR_OVERLAPPED, 1,
                            ratio + (i % 2 ? scatter : -scatter));
    }
    assert_false(sequential_test_wants_quick_look(sequential_test));
    return sequential_test->settled;
}

static void four_overlapped_pairs_settle_only_a_large_and_steady_change(void **state) {
    (void)state;
    assert_true(settles_quickly(1.2, 1.3, 0.02));
    assert_true(settles_quickly(0.8, 0.7, 0.02));
    assert_false(settles_quickly(1.2, 1.3, 0.15));
    assert_false(settles_quickly(1.2, 1.1, 0.001));
    assert_false(settles_quickly(0.8, 1.3, 0.001));
}

int main(int argc, char **argv) {
    int scale = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(one_series_keeps_the_promise, &scale),
        cmocka_unit_test_prestate(two_hundred_series_keep_it_together, &scale),
        cmocka_unit_test(slowdowns_are_caught_and_large_ones_early),
        cmocka_unit_test_prestate(a_small_slowdown_is_caught_by_the_quieter_kind_of_pair, &scale),
        cmocka_unit_test(a_slowdown_beyond_the_threshold_is_not_called_unchanged),
        cmocka_unit_test(a_slowdown_of_one_run_in_four_is_seldom_called_unchanged),
        cmocka_unit_test(four_pairs_are_never_a_verdict_and_five_can_be),
        cmocka_unit_test(solo_pairs_win_a_disagreement),
        cmocka_unit_test(four_overlapped_pairs_settle_only_a_large_and_steady_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
