// The search of `bisect` on simulated commits, through the real statistics of `compare` and seeded
// noise. Give a number as the argument to multiply the trials and print the tallies.
#include "tests/unit/support/simulated_pairs.h"
#include "tests/unit/support/testing.h"
#include "tracker/analysis/bisect/search.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#define THRESHOLD 0.05
#define COMMITS 64

typedef struct {
    double times[COMMITS + 1];
    PointState states[COMMITS + 1];
    double noise;          // the spread of a run's logarithm. One run in twenty is also far slower
    int most_pairs;        // the budget
    int lies;              // so many steering answers point to the wrong half
    int flaky;             // this commit breaks at its second probe, if not 0
    int probes_until_stop; // if not 0
    GRand *random;
    int probes;
    int pairs;
    int visits[COMMITS + 1];
    CommitSpan ends;
} World;

static World world_new(double noise) {
    World world = {.noise = noise, .most_pairs = 50};
    for (int i = 0; i <= COMMITS; i++) {
        world.times[i] = 1;
        world.states[i] = POINT_OK;
    }
    return world;
}

static void step(World *world, int commit, double change) {
    for (int i = commit; i <= COMMITS; i++) {
        world->times[i] *= 1 + change;
    }
}

static void mark(World *world, int first, int last, PointState state) {
    for (int i = first; i <= last; i++) {
        world->states[i] = state;
    }
}

static double run_once(World *world, int commit) {
    GRand *random = world->random;
    double normal =
        sqrt(-2 * log(1 - g_rand_double(random))) * cos(2 * G_PI * g_rand_double(random));
    bool disturbed = world->noise > 0 && g_rand_int_range(random, 0, 20) == 0;
    return world->times[commit] * exp(world->noise * normal) *
           (disturbed ? g_rand_double_range(random, 1.5, 3) : 1);
}

typedef struct {
    World *world;
    const BisectQuery *query;
} Asked;

static double time_of(void *data, int side, G_GNUC_UNUSED const PairOrder *order) {
    const Asked *asked = data;
    return run_once(asked->world, side == BASE ? asked->query->base : asked->query->head);
}

static Comparison time_pairs(World *world, const BisectQuery *query) {
    Simulated found = simulate_pairs(&(Simulation){time_of,
                                                   &(Asked){world, query},
                                                   {.threshold = query->threshold,
                                                    .alpha = FALSE_ALARM_RATE,
                                                    .is_clear = query_is_answered,
                                                    .context = query},
                                                   .budget_s = world->most_pairs,
                                                   .seed = g_rand_int(world->random)});
    world->pairs += (int)found.pairs;
    return found.comparison;
}

static PointState visit(World *world, int commit) {
    world->visits[commit]++;
    bool breaks = world->flaky > 0 && commit == world->flaky && world->visits[commit] > 1;
    return breaks ? POINT_BROKEN : world->states[commit];
}

static bool simulate(const BisectQuery *query, Probe *probe, void *data) {
    World *world = data;
    if (++world->probes == world->probes_until_stop) {
        return false;
    }
    assert_true(world->probes < 1000);
    probe->head = visit(world, query->head);
    if (query->ask != ASK_WORKS && probe->head != POINT_BROKEN) {
        probe->base = visit(world, query->base);
    }
    if (probe_is_measured(probe)) {
        probe->comparison = time_pairs(world, query);
    }
    if (query->ask == ASK_WHICH_HALF && world->lies > 0) {
        world->lies--;
        double lie = probe_size(probe->comparison.change) / query->expected > 0.5
                         ? 0
                         : expm1(query->expected);
        probe->comparison = comparison_of((Change){1, 1 + lie, lie, lie - 0.2, lie + 0.2}, 6, "");
    }
    return true;
}

// As "step 20, hidden 29..33".
static char *describe(const GArray *findings, bool with_unchecked) {
    static const char *const kinds[] = {"step",    "hidden",    "gradual",
                                        "unclear", "unchecked", "open"};
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < findings->len; i++) {
        const BisectFinding *finding = &g_array_index(findings, BisectFinding, i);
        if (finding->kind == FINDING_UNCHECKED && !with_unchecked) {
            continue;
        }
        g_string_append_printf(text, "%s%s ", text->len > 0 ? ", " : "", kinds[finding->kind]);
        if (finding->kind != FINDING_STEP) {
            g_string_append_printf(text, "%d..", finding->span.from);
        }
        g_string_append_printf(text, "%d", finding->span.to);
    }
    return g_string_free(text, FALSE);
}

static GArray *bisect(World *world, guint32 seed) {
    world->random = g_rand_new_with_seed(seed);
    g_autoptr(Line) line = line_new(COMMITS + 1, simulate, world);
    world->ends = (CommitSpan){0, COMMITS};
    Probe ends;
    bool differ =
        line_compare_ends(line, &world->ends, THRESHOLD, &ends) && probe_differs(&ends, THRESHOLD);
    GArray *findings = differ ? search_steps(line, world->ends, &ends, THRESHOLD)
                              : g_array_new(FALSE, FALSE, sizeof(BisectFinding));
    g_clear_pointer(&world->random, g_rand_free);
    return findings;
}

static void assert_finds(World *world, const char *expected) {
    g_autoptr(GArray) findings = bisect(world, 1);
    g_autofree char *found = describe(findings, true);
    assert_string_equal(found, expected);
}

static void one_step_is_found_anywhere_in_few_probes(G_GNUC_UNUSED void **state) {
    for (int commit = 1; commit <= COMMITS; commit++) {
        World world = world_new(0);
        step(&world, commit, commit % 2 ? 0.3 : -0.3);
        g_autofree char *expected = g_strdup_printf("step %d", commit);
        assert_finds(&world, expected);
        // The ends, six halvings, the confirmation and the two sides.
        assert_in_range(world.probes, 8, 10);
    }
}

static void ends_that_agree_cost_one_probe(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 20, 0.03);
    assert_finds(&world, "");
    assert_int_equal(world.probes, 1);
}

static void a_small_step_is_not_lost_beside_a_large_one(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 7, 0.07);
    step(&world, 40, 3);
    step(&world, 41, 0.07);
    assert_finds(&world, "step 7, step 40, step 41");
}

static void a_step_and_its_undoing_are_found_if_a_probe_fell_between(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 5, 0.3);
    step(&world, 10, 0.25);
    step(&world, 50, -0.2);
    assert_finds(&world, "step 5, step 10, step 50");
}

static void many_small_steps_blame_their_range_and_no_commit(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    for (int commit = 34; commit <= 60; commit++) {
        step(&world, commit, 0.01);
    }
    assert_finds(&world, "gradual 33..64");
}

static void wrong_turns_are_mended(G_GNUC_UNUSED void **state) {
    for (int lies = 1; lies <= 8; lies++) {
        World world = world_new(0);
        world.lies = lies;
        step(&world, 23, 0.3);
        assert_finds(&world, "step 23");
    }
}

static void broken_commits_are_passed_without_trying_them_all(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 58, 0.3);
    mark(&world, 10, 45, POINT_BROKEN);
    assert_finds(&world, "step 58");
    assert_in_range(world.probes, 1, 14);
}

static void broken_commits_that_hide_the_step_are_named(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 31, 0.3);
    step(&world, 50, 0.3);
    mark(&world, 30, 33, POINT_BROKEN);
    assert_finds(&world, "hidden 29..34, step 50");
    for (int commit = 30; commit <= 33; commit++) {
        assert_int_equal(world.visits[commit], 1);
    }
}

static void broken_ends_are_replaced_by_the_nearest_that_work(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 28, 0.3);
    mark(&world, 0, 26, POINT_BROKEN);
    mark(&world, COMMITS, COMMITS, POINT_BROKEN);
    assert_finds(&world, "step 28");
    assert_int_equal(world.ends.from, 27);
    assert_int_equal(world.ends.to, COMMITS - 1);
    assert_in_range(world.probes, 1, 24);

    world = world_new(0);
    mark(&world, 0, COMMITS, POINT_BROKEN);
    assert_finds(&world, "");
}

static void a_commit_that_breaks_midway_is_passed(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 45, 0.3);
    world.flaky = 32;
    assert_finds(&world, "step 45");
}

static void a_time_out_is_slow(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 9, 0.3);
    mark(&world, 41, COMMITS, POINT_TIMED_OUT);
    assert_finds(&world, "step 9, step 41");

    world = world_new(0);
    step(&world, 50, 0.3);
    mark(&world, 30, 35, POINT_TIMED_OUT);
    assert_finds(&world, "step 30, step 36, step 50");
}

static void a_search_that_is_stopped_says_how_far_it_came(G_GNUC_UNUSED void **state) {
    World world = world_new(0);
    step(&world, 23, 0.3);
    world.probes_until_stop = 4;
    assert_finds(&world, "open 16..32");
    assert_int_equal(world.probes, 4);
}

typedef struct {
    const char *name;
    double noise;
    int most_pairs;
    int commits[3]; // 0 ends them
    double changes[3];
    double least_exact; // the share of trials that must name these steps and nothing else
} Scenario;

static int count_innocent(const GArray *findings, const World *world) {
    int count = 0;
    for (guint i = 0; i < findings->len; i++) {
        const BisectFinding *finding = &g_array_index(findings, BisectFinding, i);
        count += finding->kind == FINDING_STEP &&
                 world->times[finding->span.from] == world->times[finding->span.to];
    }
    return count;
}

static void play_scenario(const Scenario *scenario, int trials, bool prints) {
    int exact = 0;
    int innocent = 0;
    int pairs = 0;
    for (int trial = 0; trial < trials; trial++) {
        World world = world_new(scenario->noise);
        world.most_pairs = scenario->most_pairs;
        g_autoptr(GString) expected = g_string_new(NULL);
        for (int i = 0; i < 3 && scenario->commits[i] > 0; i++) {
            int commit = scenario->commits[i] + trial % 13;
            step(&world, commit, scenario->changes[i]);
            g_string_append_printf(expected, "%sstep %d", i > 0 ? ", " : "", commit);
        }
        g_autoptr(GArray) findings = bisect(&world, trial);
        g_autofree char *found = describe(findings, false);
        exact += g_str_equal(found, expected->str);
        innocent += count_innocent(findings, &world) > 0;
        pairs += world.pairs;
    }
    if (prints) {
        printf("%-36s exact %5.1f%%, innocent blamed %4.1f%%, %d pairs\n", scenario->name,
               100.0 * exact / trials, 100.0 * innocent / trials, pairs / trials);
    }
    assert_true(exact >= scenario->least_exact * trials);
    assert_true(innocent <= 0.02 * trials);
}

static void noise_neither_misleads_nor_blames(void **state) {
    static const Scenario scenarios[] = {
        {"no step, 5% noise", 0.05, 50, {0}, {0}, 0.98},
        {"+30%, 5% noise", 0.05, 50, {20}, {0.3}, 0.95},
        {"+10%, 5% noise", 0.05, 50, {20}, {0.1}, 0.9},
        {"+30%, 15% noise", 0.15, 50, {20}, {0.3}, 0.9},
        {"+15%, +40% and +15%, 5% noise", 0.05, 50, {3, 25, 48}, {0.15, 0.4, 0.15}, 0.9},
        {"+50% then -15%, 5% noise", 0.05, 50, {10, 45}, {0.5, -0.15}, 0.9},
        {"+20%, 15% noise, 12 pairs at most", 0.15, 12, {20}, {0.2}, 0},
    };
    int factor = *(const int *)*state;
    for (size_t i = 0; i < G_N_ELEMENTS(scenarios); i++) {
        play_scenario(&scenarios[i], 100 * factor, factor > 1);
    }
}

int main(int argc, char **argv) {
    int factor = argc > 1 ? MAX((int)strtol(argv[1], NULL, 10), 1) : 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_step_is_found_anywhere_in_few_probes),
        cmocka_unit_test(ends_that_agree_cost_one_probe),
        cmocka_unit_test(a_small_step_is_not_lost_beside_a_large_one),
        cmocka_unit_test(a_step_and_its_undoing_are_found_if_a_probe_fell_between),
        cmocka_unit_test(many_small_steps_blame_their_range_and_no_commit),
        cmocka_unit_test(wrong_turns_are_mended),
        cmocka_unit_test(broken_commits_are_passed_without_trying_them_all),
        cmocka_unit_test(broken_commits_that_hide_the_step_are_named),
        cmocka_unit_test(broken_ends_are_replaced_by_the_nearest_that_work),
        cmocka_unit_test(a_commit_that_breaks_midway_is_passed),
        cmocka_unit_test(a_time_out_is_slow),
        cmocka_unit_test(a_search_that_is_stopped_says_how_far_it_came),
        cmocka_unit_test_prestate(noise_neither_misleads_nor_blames, &factor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
