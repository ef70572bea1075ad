#include "tests/unit/support/testing.h"
#include "tracker/measure/pairs/budget.h"
#include "tracker/stats/looks.h"

// After one pair of warm-ups.
static unsigned pairs_allowed(double run_s) {
    unsigned pairs = 0;
    while (budget_default_left_s(2 * run_s, 2 * run_s * (pairs + 1), pairs) >= run_s) {
        pairs++;
    }
    return pairs;
}

static void short_runs_get_ten_seconds_and_middling_ones_thirty_pairs(G_GNUC_UNUSED void **state) {
    assert_int_equal(pairs_allowed(0.1), 49);
    assert_int_equal(pairs_allowed(1), 29);
}

static void long_runs_get_few_pairs_but_enough_for_a_verdict(G_GNUC_UNUSED void **state) {
    Looks among_two_hundred_series = looks_plan(0.45 * 0.01 / 200, true);
    assert_int_equal(pairs_allowed(60), 10);
    assert_int_equal(pairs_allowed(3600), 10);
    assert_int_equal(looks_fewest_pairs(&among_two_hundred_series), 9);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(short_runs_get_ten_seconds_and_middling_ones_thirty_pairs),
        cmocka_unit_test(long_runs_get_few_pairs_but_enough_for_a_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
