#include "base/text/quantity.h"
#include "tests/unit/support/testing.h"

#include <math.h>

typedef struct {
    const char *text;
    double value;
} Example;

static void durations_take_units_and_sums(G_GNUC_UNUSED void **state) {
    const Example examples[] = {
        {"10m", 600},   {"1.5s", 1.5},   {"1h30m", 5400}, {"1h 30min", 5400}, {"90", 90},
        {"250ms", .25}, {"2 d", 172800}, {"1e3us", 1e-3}, {"1:30:00", 5400},  {"0", 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        double seconds = -1;
        assert_true(quantity_parse_duration(examples[i].text, &seconds, NULL));
        assert_near(seconds, examples[i].value, 1e-12);
    }
}

static void other_text_is_no_duration(G_GNUC_UNUSED void **state) {
    const char *const texts[] = {"",    "-1s",  "m",    "1h30",  "1:30",  "10 parsecs", "nan",
                                 "inf", "0x10", "1,5s", "1e999", "1e12s", "1:"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        double seconds = 0;
        assert_false(quantity_parse_duration(texts[i], &seconds, &error));
        assert_contains(error->message, texts[i]);
    }
}

static void a_bare_percentage_must_be_clearly_a_fraction(G_GNUC_UNUSED void **state) {
    const Example examples[] = {{"5%", .05}, {"2.5 %", .025}, {"0.05", .05}, {"150%", 1.5}};
    double fraction = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        assert_true(quantity_parse_percentage(examples[i].text, &fraction, NULL));
        assert_near(fraction, examples[i].value, 1e-12);
    }
    g_autoptr(GError) error = NULL;
    assert_false(quantity_parse_percentage("5", &fraction, &error));
    assert_contains(error->message, "write 5% or 500%");
    assert_false(quantity_parse_percentage("-5%", &fraction, NULL));
    assert_false(quantity_parse_percentage("2,5%", &fraction, NULL));
    assert_true(quantity_parse_threshold("off", &fraction, NULL));
    assert_true(isnan(fraction));
}

static void sizes_tell_thousands_from_1024s(G_GNUC_UNUSED void **state) {
    const Example examples[] = {{"1kB", 1000}, {"1KiB", 1024}, {"1.5G", 0x1.8p30}, {"77", 77}};
    int64_t bytes = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(examples); i++) {
        assert_true(quantity_parse_size(examples[i].text, &bytes, NULL));
        assert_int_equal(bytes, (int64_t)examples[i].value);
    }
    assert_false(quantity_parse_size("1GB2", &bytes, NULL));
    assert_false(quantity_parse_size("1e30TB", &bytes, NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations_take_units_and_sums),
        cmocka_unit_test(other_text_is_no_duration),
        cmocka_unit_test(a_bare_percentage_must_be_clearly_a_fraction),
        cmocka_unit_test(sizes_tell_thousands_from_1024s),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
