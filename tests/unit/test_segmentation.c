// The detector of `changes` on series whose answer is known.
#include "tests/unit/support/testing.h"
#include "tracker/stats/levels.h"
#include "tracker/stats/segmentation/segmentation.h"

#include <math.h>
#include <string.h>

// Words like "100*20" (a level), "150" (a point) and "100>110*50" (a slope), with relative noise.
static GArray *series_of(const char *script, double spread, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    GArray *values = g_array_new(false, false, sizeof(double));
    g_auto(GStrv) words = g_strsplit(script, " ", -1);
    for (char **word = words; *word; word++) {
        char *rest = NULL;
        double from = g_ascii_strtod(*word, &rest);
        double to = *rest == '>' ? g_ascii_strtod(rest + 1, &rest) : from;
        gint64 count = *rest == '*' ? g_ascii_strtoll(rest + 1, NULL, 10) : 1;
        for (gint64 i = 1; i <= count; i++) {
            double level = from + (to - from) * (double)i / (double)count;
            double value = level * exp(spread * testing_normal(random));
            g_array_append_val(values, value);
        }
    }
    return values;
}

static Segmentation *segmentation_of(const char *script, double spread, guint32 seed) {
    g_autoptr(GArray) values = series_of(script, spread, seed);
    Segmentation *segmentation = segmentation_find((const double *)values->data, values->len);
    size_t next = 0;
    for (guint i = 0; i < segmentation->pieces->len; i++) {
        const Segment *piece = &g_array_index(segmentation->pieces, Segment, i);
        assert_int_equal(piece->first, next);
        assert_true(piece->last >= piece->first && isfinite(piece->start) && isfinite(piece->end));
        next = piece->last + 1;
    }
    assert_int_equal(next, values->len);
    return segmentation;
}

static const Move *move_at(const Segmentation *segmentation, guint position) {
    return &g_array_index(segmentation->moves, Move, position);
}

// `expected` has the first point of each step, and "drift" for each drift.
static void assert_moves(const char *script, double spread, const char *expected) {
    g_autoptr(Segmentation) segmentation = segmentation_of(script, spread, 1);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < segmentation->moves->len; i++) {
        const Move *move = move_at(segmentation, i);
        g_string_append_printf(found, move->kind == MOVE_DRIFT ? "drift " : "%zu ", move->first);
    }
    if (strcmp(g_strchomp(found->str), expected) != 0) {
        fail_msg("%s with noise %g: '%s' instead of '%s'", script, spread, found->str, expected);
    }
}

static void assert_moves_with_and_without_noise(const char *script, const char *expected) {
    assert_moves(script, 0, expected);
    assert_moves(script, 0.005, expected);
}

static void test_a_spike_is_not_a_step(G_GNUC_UNUSED void **state) {
    assert_moves_with_and_without_noise("100*20 150 100*20", "");
    assert_moves_with_and_without_noise("150 100*20 150", "");
    assert_moves_with_and_without_noise("100*20 150 160 100*20", "");
    assert_moves_with_and_without_noise("100*20 1e300 100*20 110*20", "41");
    assert_moves_with_and_without_noise("100*20 0 100*20 110*20", "41");
}

static void test_an_old_step_does_not_widen_the_noise(G_GNUC_UNUSED void **state) {
    assert_moves_with_and_without_noise("100*100 50*10 56*10", "100 110");
    assert_moves_with_and_without_noise("1000*100 1*30 1.05*30", "100 130");
}

static void test_short_levels(G_GNUC_UNUSED void **state) {
    assert_moves_with_and_without_noise("100*30 120*2", "30");
    assert_moves_with_and_without_noise("100*30 120*3 100*30", "30 33");
    assert_moves_with_and_without_noise("100*3 150*3", "3");
    assert_moves_with_and_without_noise("100*5 110*5", "5");
}

static void test_series_with_little_to_go_on(G_GNUC_UNUSED void **state) {
    const char *scripts[] = {"", "5", "0", "5 9", "10 12 14", "0*50", "7*50", "0*20 1 0*20"};
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        assert_moves(scripts[i], 0, "");
    }
}

static void test_a_step_too_small_to_matter(G_GNUC_UNUSED void **state) {
    assert_moves("100*50 100.5*50", 0, "");
    assert_moves("100*50 101*50", 0, "50");
}

static void test_drift_is_no_staircase(G_GNUC_UNUSED void **state) {
    assert_moves_with_and_without_noise("100*50 100>110*50 110*50", "drift");
    assert_moves_with_and_without_noise("100>110*50", "drift");
    assert_moves_with_and_without_noise("100*50 100>160*30 160*50", "drift");
    assert_moves_with_and_without_noise("100>400*3000", "drift");
    assert_moves_with_and_without_noise("100*30 100>110*50 110>100*50 100*30", "drift drift");
    assert_moves_with_and_without_noise("100*30 100>110*50 110*20 130*30", "drift 100");
    assert_moves_with_and_without_noise("100>105*50 125>130*50", "drift 50 drift");
}

static void test_changes_that_reach_no_quiet_level(G_GNUC_UNUSED void **state) {
    assert_moves("100*80 100>160*15", 0.001, "drift");
    assert_moves("100*80 120>160*5", 0.001, "80");
    assert_moves("100*80 150 131 177 160 143 185 122 168 139 155 172 128 163 147", 0.001, "80");
}

static void test_a_staircase_is_no_drift(G_GNUC_UNUSED void **state) {
    assert_moves_with_and_without_noise("100*10 105*10 110*10 115*10 120*10", "10 20 30 40");
}

static void test_intervals_and_places_hold_their_level(G_GNUC_UNUSED void **state) {
    int sizes_held = 0;
    int places_held = 0;
    for (guint32 seed = 1; seed <= 400; seed++) {
        g_autoptr(Segmentation) segmentation = segmentation_of("100*60 105*60", 0.02, seed);
        const Move *move = segmentation->moves->len == 1 ? move_at(segmentation, 0) : &(Move){0};
        sizes_held += move->change.low < 0.05 && move->change.high > 0.05;
        places_held += move->earliest <= 60 && move->latest >= 60;
    }
    assert_in_range(sizes_held, 360, 392);
    assert_in_range(places_held, 372, 400);
}

// `check` sorts its last runs into levels by a test of its own, which has to agree on plain cases.
static void test_check_sees_the_same_steps(G_GNUC_UNUSED void **state) {
    const char *scripts[] = {"100*20", "100*10 110*10", "100*16 90*4", "100*7 120*6 100*7"};
    for (guint32 seed = 0; seed < 20; seed++) {
        const char *script = scripts[seed % G_N_ELEMENTS(scripts)];
        g_autoptr(GArray) values = series_of(script, 0.005, seed);
        g_autoptr(Segmentation) segmentation = segmentation_of(script, 0.005, seed);
        Levels levels = levels_find((const double *)values->data, values->len, 0.002);
        guint steps = 0;
        for (size_t i = 1; i < values->len; i++) {
            if (levels.level[i] != levels.level[i - 1]) {
                assert_true(steps < segmentation->moves->len &&
                            move_at(segmentation, steps++)->first == i);
            }
        }
        assert_int_equal(steps, segmentation->moves->len);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_spike_is_not_a_step),
        cmocka_unit_test(test_an_old_step_does_not_widen_the_noise),
        cmocka_unit_test(test_short_levels),
        cmocka_unit_test(test_series_with_little_to_go_on),
        cmocka_unit_test(test_a_step_too_small_to_matter),
        cmocka_unit_test(test_drift_is_no_staircase),
        cmocka_unit_test(test_changes_that_reach_no_quiet_level),
        cmocka_unit_test(test_a_staircase_is_no_drift),
        cmocka_unit_test(test_intervals_and_places_hold_their_level),
        cmocka_unit_test(test_check_sees_the_same_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
