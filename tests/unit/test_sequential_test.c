// How the two kinds of pair settle one series between them.
#include "tests/unit/support/testing.h"
#include "tracker/stats/sequential_test.h"

static const double threshold = 0.05;

static bool is_clear(const Change *change, G_GNUC_UNUSED const void *context) {
    return sequential_test_is_clear(change, threshold);
}

static const TestPlan plan = {
    .alpha = 0.01, .may_overlap = true, .layouts = 1, .is_clear = is_clear};

static void solo_pairs_win_a_disagreement(G_GNUC_UNUSED void **state) {
    g_autoptr(SequentialTest) sequential_test = sequential_test_new(&plan);
    for (int i = 0; i < 6; i++) {
        sequential_test_add(sequential_test, PAIR_SOLO, 1, 1.01 + 0.03 * i);
    }
    assert_false(sequential_test->settled);
    for (int i = 0; i < 11; i++) {
        sequential_test_add(sequential_test, PAIR_OVERLAPPED, 1, 1);
    }
    assert_true(sequential_test->disagreed);
    sequential_test_finish(sequential_test, NULL);
    assert_int_equal(sequential_test->method, PAIR_SOLO);
    assert_true(sequential_test->result.change > threshold && sequential_test->result.low > 0);
}

// Two solo pairs on a machine whose speed jumps, then four overlapped pairs of about `ratio`.
static bool settles_quickly(double solo_ratio, double ratio, double scatter) {
    g_autoptr(SequentialTest) sequential_test = sequential_test_new(&plan);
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solo_pairs_win_a_disagreement),
        cmocka_unit_test(four_overlapped_pairs_settle_only_a_large_and_steady_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
