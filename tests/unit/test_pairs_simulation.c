// The promises of `compare`, from the real driver on seeded noise. For false alarms the threshold
// is 0, which is the hardest case: any interval that leaves zero on the wrong side is an alarm.
// Give a number to multiply the trials, and then a pattern to run only some tests.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/support/simulated_pairs.h"
#include "tests/unit/support/testing.h"
#include "variants/layouts/layouts.h"

#define ALL_LAYOUTS ((2U << LAYOUT_COUNT) - 2)

typedef enum {
    NORMAL,
    DRIFT,
    TWO_MODES,
    OUTLIERS,
    BURSTS,
    ALTERNATION,
    NOISE_COUNT,
    STALLS, // of a chosen spread, for the power of a verdict
    QUIET,  // the same without its stalls
} NoiseKind;

static const char *const noise_names[] = {"normal",   "drift",  "two modes",
                                          "outliers", "bursts", "alternation"};

typedef struct {
    GRand *random;
    NoiseKind kind;
    int calls;
    double level;
    double spread;
} Noise;

static double next_time(Noise *machine) {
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
    case QUIET:
        return exp(machine->spread * testing_normal(random));
    default:
        return exp(0.05 * testing_normal(random));
    }
}

typedef struct {
    NoiseKind kind;
    double spreads[PAIR_KIND_COUNT]; // for STALLS and QUIET
    double slowdown;
    double slow_share; // of the head's runs, which then take `slow_ratio` times as long
    double slow_ratio;
    double placement;                 // the most by which one layout is slower than another
    bool placement_wanders;           // it costs that only in some spells of the machine
    double overlap_costs[SIDE_COUNT]; // the share of CPU time that a side loses to its partner
    Simulation driver;
} Setting;

typedef struct {
    const Setting *setting;
    Noise noises[PAIR_KIND_COUNT];
    double placements[SIDE_COUNT][LAYOUT_COUNT + 1];
    int runs;
    bool is_calm; // placement costs nothing just now
} Program;

static double time_of(void *data, int side, const PairOrder *order) {
    Program *program = data;
    const Setting *setting = program->setting;
    bool is_solo = order->method == OVERLAP_NONE;
    Noise *noise = &program->noises[!is_solo && setting->spreads[PAIR_OVERLAPPED] > 0];
    program->is_calm ^= setting->placement_wanders && program->runs++ % SIDE_COUNT == 0 &&
                        g_rand_int_range(noise->random, 0, 25) == 0;
    double time_s = next_time(noise) *
                    (program->is_calm ? 1 : program->placements[side][order->layout]) *
                    (is_solo ? 1 : 1 + setting->overlap_costs[side]);
    bool is_slow = setting->slow_share > 0 && g_rand_double(noise->random) < setting->slow_share;
    return side == BASE ? time_s
                        : time_s * (1 + setting->slowdown) * (is_slow ? setting->slow_ratio : 1);
}

// Moved code meets the same placements as before, under other layouts. As built it meets any.
static void place(Program *program, GRand *random) {
    double most = log1p(program->setting->placement);
    int shift = g_rand_int_range(random, 0, LAYOUT_COUNT);
    for (int layout = 0; layout <= LAYOUT_COUNT; layout++) {
        program->placements[BASE][layout] =
            exp(most * (g_rand_boolean(random) ? g_rand_boolean(random) : g_rand_double(random)));
        program->placements[HEAD][layout == 0 ? 0 : 1 + (layout + shift) % LAYOUT_COUNT] =
            layout == 0 ? exp(most * g_rand_double(random)) : program->placements[BASE][layout];
    }
}

static Simulated compare(GRand *random, const Setting *setting) {
    Program program = {
        setting, .noises = {{random, setting->kind, .spread = setting->spreads[PAIR_SOLO]},
                            {random, setting->kind, .spread = setting->spreads[PAIR_OVERLAPPED]}}};
    place(&program, random);
    Simulation simulation = setting->driver;
    simulation.time_of = time_of;
    simulation.data = &program;
    simulation.seed = g_rand_int(random);
    simulation.goal.alpha = simulation.goal.alpha > 0 ? simulation.goal.alpha : FALSE_ALARM_RATE;
    return simulate_pairs(&simulation);
}

typedef struct {
    double verdicts[VERDICT_COUNT]; // shares of the trials
    double stopped;                 // regressed or unproved, so that the job does not pass
    double pairs;                   // on average
} Tally;

static Tally tally(const char *name, const Setting *setting, int trials) {
    g_autoptr(GRand) random = g_rand_new_with_seed(7);
    Tally counts = {0};
    for (int trial = 0; trial < trials; trial++) {
        Simulated found = compare(random, setting);
        counts.verdicts[found.verdict]++;
        counts.stopped += found.verdict == VERDICT_REGRESSED || found.comparison.unproved;
        counts.pairs += found.pairs;
    }
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        counts.verdicts[verdict] /= trials;
    }
    counts.stopped /= trials;
    counts.pairs /= trials;
    printf("%-44s %5.1f%% regressed, %5.1f%% stopped, %5.1f%% improved, %5.1f%% unchanged, %5.1f "
           "pairs\n",
           name, 100 * counts.verdicts[VERDICT_REGRESSED], 100 * counts.stopped,
           100 * counts.verdicts[VERDICT_IMPROVED], 100 * counts.verdicts[VERDICT_UNCHANGED],
           counts.pairs);
    return counts;
}

static int scaled(void **scale, int trials) {
    return trials * **(int **)scale;
}

static void assert_promise(int series, double placement, int trials) {
    g_autoptr(GRand) random = g_rand_new_with_seed(series);
    for (NoiseKind kind = 0; kind < NOISE_COUNT; kind++) {
        int alarms = 0;
        for (int trial = 0; trial < trials; trial++) {
            // Budgets run out anywhere, from before the first look to long after it.
            Setting setting = {kind, .placement = placement, .placement_wanders = trial % 2 == 0,
                               .driver = {.goal.alpha = FALSE_ALARM_RATE / series,
                                          .budget_s = g_rand_int_range(random, 3, 61),
                                          .layouts = placement > 0 ? ALL_LAYOUTS : 0,
                                          .overlaps = g_rand_boolean(random)}};
            bool alarm = false;
            for (int i = 0; i < series; i++) {
                alarm |= compare(random, &setting).verdict == VERDICT_REGRESSED;
            }
            alarms += alarm;
        }
        printf("%3d series, placement %2.0f%%, %-11s %3d false alarms in %d comparisons\n", series,
               100 * placement, noise_names[kind], alarms, trials);
        // With one standard error of the count.
        assert_true(alarms <= FALSE_ALARM_RATE * trials + sqrt(FALSE_ALARM_RATE * trials) + 0.5);
    }
}

static void one_series_keeps_the_promise(void **scale) {
    assert_promise(1, 0, scaled(scale, 1500));
}

static void two_hundred_series_keep_it_together(void **scale) {
    assert_promise(200, 0, scaled(scale, 20));
}

static void moved_code_keeps_it_too(void **scale) {
    assert_promise(1, 0.4, scaled(scale, 1000));
    assert_promise(1, 0.05, scaled(scale, 500));
}

static void moved_code_is_unchanged_and_hides_no_slowdown(void **scale) {
    Setting setting = {
        STALLS,
        {0.03, 0.005},
        .placement = 0.4,
        .driver = {
            .goal.threshold = 0.05, .pair_s = 0.2, .layouts = ALL_LAYOUTS, .overlaps = true}};
    assert_true(tally("moved code", &setting, scaled(scale, 400)).verdicts[VERDICT_UNCHANGED] >=
                0.9);
    setting.placement_wanders = true;
    assert_true(tally("moved code, whose cost comes and goes", &setting, scaled(scale, 400))
                    .verdicts[VERDICT_UNCHANGED] >= 0.65);
    setting.slowdown = 0.1;
    assert_true(tally("moved code and 10% more work", &setting, scaled(scale, 400))
                    .verdicts[VERDICT_REGRESSED] >= 0.95);
}

static void slowdowns_are_caught_and_large_ones_early(void **scale) {
    Setting setting = {NORMAL, .slowdown = 0.05,
                       .driver = {.goal.threshold = 0.02, .budget_s = 60}};
    assert_true(
        tally("5% slower, normal", &setting, scaled(scale, 300)).verdicts[VERDICT_REGRESSED] > 0.9);
    setting.kind = OUTLIERS;
    assert_true(
        tally("5% slower, outliers", &setting, scaled(scale, 300)).verdicts[VERDICT_REGRESSED] >
        0.9);
    setting =
        (Setting){NORMAL, .slowdown = 0.3, .driver = {.goal.threshold = 0.05, .budget_s = 60}};
    Tally large = tally("30% slower", &setting, scaled(scale, 300));
    assert_true(large.verdicts[VERDICT_REGRESSED] == 1 && large.pairs < 7);
}

// Ten seconds of runs of 100 ms, 2% slower at a threshold of 1%.
static void a_small_slowdown_is_caught_by_the_quieter_kind_of_pair(void **scale) {
    const struct {
        double solo;
        double overlapped;
        double least_caught;
    } hosts[] = {{0.05, 0.005, 0.95},
                 {0.05, 0.016, 0.85},
                 {0.016, 0.016, 0.87},
                 {0.016, 0.05, 0.75},
                 {0.05, 0.03, 0.35}};
    for (size_t i = 0; i < G_N_ELEMENTS(hosts); i++) {
        Setting setting = {STALLS,
                           {hosts[i].solo, hosts[i].overlapped},
                           0.02,
                           .driver = {.goal.threshold = 0.01, .budget_s = 48, .overlaps = true}};
        g_autofree char *name = g_strdup_printf("2%% slower, solo %.1f%%, overlapped %.1f%%",
                                                100 * hosts[i].solo, 100 * hosts[i].overlapped);
        assert_true(tally(name, &setting, scaled(scale, 400)).verdicts[VERDICT_REGRESSED] >=
                    hosts[i].least_caught);
    }
}

static void a_slowdown_beyond_the_threshold_is_not_called_unchanged(void **scale) {
    for (NoiseKind kind = 0; kind < NOISE_COUNT; kind++) {
        Setting setting = {
            kind, .slowdown = 0.055,
            .driver = {.goal.threshold = 0.05, .budget_s = 60, .overlaps = kind % 2 == 0}};
        g_autofree char *name = g_strconcat("5.5% slower, ", noise_names[kind], NULL);
        assert_true(tally(name, &setting, scaled(scale, 300)).verdicts[VERDICT_UNCHANGED] <= 0.01);
    }
}

// Both are 50% slower on average, in runs of 20 ms.
static void a_head_that_is_slow_now_and_then_does_not_pass(void **scale) {
    Setting setting = {QUIET,
                       {0.01, 0.005},
                       .slow_share = 0.25,
                       .slow_ratio = 3,
                       .driver = {.goal.threshold = 0.05, .pair_s = 0.04, .overlaps = true}};
    assert_true(tally("slow in one run of four", &setting, scaled(scale, 300))
                    .verdicts[VERDICT_REGRESSED] >= 0.97);
    setting.slow_share = 0.1;
    setting.slow_ratio = 6;
    assert_true(
        tally("slow in one run of ten", &setting, scaled(scale, 300)).verdicts[VERDICT_REGRESSED] >=
        0.95);
}

static void overlap_does_not_decide_what_it_distorts(void **scale) {
    Setting setting = {STALLS,
                       {0.25, 0.005},
                       0.2,
                       .overlap_costs = {0.4, 0.05},
                       .driver = {.goal.threshold = 0.05, .pair_s = 0.2, .overlaps = true}};
    Tally found = tally("20% slower, and faster when overlapped", &setting, scaled(scale, 300));
    assert_true(found.verdicts[VERDICT_IMPROVED] + found.verdicts[VERDICT_UNCHANGED] <= 0.01);
}

// Runs of 40 s against 52 s, with 0.2% noise and time for three pairs.
static void expensive_runs_are_judged_by_known_noise(void **scale) {
    Setting setting = {
        QUIET, {0.002}, 0.3, .driver = {.goal.threshold = 0.05, .pair_s = 92, .budget_s = 300}};
    Tally unknown = tally("30% slower, three pairs, no history", &setting, scaled(scale, 300));
    assert_true(unknown.stopped == 1 && unknown.verdicts[VERDICT_REGRESSED] == 0);
    setting.driver.known = (KnownNoise){0.002, 12, 0};
    Tally known = tally("30% slower, known noise", &setting, scaled(scale, 300));
    assert_true(known.verdicts[VERDICT_REGRESSED] == 1 && known.pairs < 2.5);
    setting.slowdown = 0;
    assert_true(tally("unchanged, known noise", &setting, scaled(scale, 1000)).stopped == 0);
    setting.spreads[PAIR_SOLO] = 0.05;
    assert_true(
        tally("unchanged, 25 times the known noise", &setting, scaled(scale, 1000)).stopped <=
        0.01);
}

static void four_pairs_are_never_a_verdict_and_five_can_be(void **scale) {
    Setting setting = {NORMAL, .slowdown = 9, .driver = {.goal.threshold = 0.05, .budget_s = 4}};
    assert_true(
        tally("tenfold, four pairs", &setting, scaled(scale, 100)).verdicts[VERDICT_INCONCLUSIVE] ==
        1);
    setting.driver.budget_s = 5;
    assert_true(
        tally("tenfold, five pairs", &setting, scaled(scale, 100)).verdicts[VERDICT_REGRESSED] ==
        1);
}

int main(int argc, char **argv) {
    int scale = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    cmocka_set_test_filter(argc > 2 ? argv[2] : NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(one_series_keeps_the_promise, &scale),
        cmocka_unit_test_prestate(two_hundred_series_keep_it_together, &scale),
        cmocka_unit_test_prestate(moved_code_keeps_it_too, &scale),
        cmocka_unit_test_prestate(moved_code_is_unchanged_and_hides_no_slowdown, &scale),
        cmocka_unit_test_prestate(slowdowns_are_caught_and_large_ones_early, &scale),
        cmocka_unit_test_prestate(a_small_slowdown_is_caught_by_the_quieter_kind_of_pair, &scale),
        cmocka_unit_test_prestate(a_slowdown_beyond_the_threshold_is_not_called_unchanged, &scale),
        cmocka_unit_test_prestate(a_head_that_is_slow_now_and_then_does_not_pass, &scale),
        cmocka_unit_test_prestate(overlap_does_not_decide_what_it_distorts, &scale),
        cmocka_unit_test_prestate(expensive_runs_are_judged_by_known_noise, &scale),
        cmocka_unit_test_prestate(four_pairs_are_never_a_verdict_and_five_can_be, &scale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
