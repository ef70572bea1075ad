#include "tests/unit/support/testing.h"
#include "tracker/stats/distributions.h"

#include <math.h>

// Upper critical values as statistical tables print them.
static void test_critical_values_match_the_published_table(G_GNUC_UNUSED void **state) {
    static const double tails[] = {0.10, 0.05, 0.025, 0.01, 0.005, 0.001};
    static const double rows[][7] = {
        {1, 3.078, 6.314, 12.706, 31.821, 63.657, 318.309},
        {2, 1.886, 2.920, 4.303, 6.965, 9.925, 22.327},
        {5, 1.476, 2.015, 2.571, 3.365, 4.032, 5.893},
        {10, 1.372, 1.812, 2.228, 2.764, 3.169, 4.144},
        {30, 1.310, 1.697, 2.042, 2.457, 2.750, 3.385},
        {100, 1.290, 1.660, 1.984, 2.364, 2.626, 3.174},
        {INFINITY, 1.282, 1.645, 1.960, 2.326, 2.576, 3.090},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(rows); row++) {
        for (size_t i = 0; i < G_N_ELEMENTS(tails); i++) {
            assert_near(student_critical(tails[i], rows[row][0]), rows[row][i + 1], 0.0006);
        }
    }
}

static void test_far_tails_match_the_closed_forms(G_GNUC_UNUSED void **state) {
    for (int exponent = 1; exponent <= 12; exponent++) {
        double tail = pow(10, -exponent);
        assert_near(student_critical(tail, 1) * tan(G_PI * tail), 1, 1e-9);
        assert_near(student_critical(tail, 2) * sqrt(2 * tail * (1 - tail)) / (1 - 2 * tail), 1,
                    1e-9);
        assert_near(student_critical(tail, 1e6), student_critical(tail, INFINITY), 1e-3);
    }
}

static void test_tail_is_defined_everywhere(G_GNUC_UNUSED void **state) {
    assert_near(student_tail(0, 3), 0.5, 0);
    assert_near(student_tail(-1, 1), 0.75, 1e-12);
    assert_near(student_tail(INFINITY, 3), 0, 0);
    assert_near(student_tail(1e200, 3), 0, 0);
}

static void test_prediction_limit(G_GNUC_UNUSED void **state) {
    assert_near(12 + student_critical(0.05, 2) * 2 * sqrt(1 + 1.0 / 3), 18.74, 0.005);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_critical_values_match_the_published_table),
        cmocka_unit_test(test_far_tails_match_the_closed_forms),
        cmocka_unit_test(test_tail_is_defined_everywhere),
        cmocka_unit_test(test_prediction_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
