#include "base/text/units.h"
#include "tests/unit/support/testing.h"
#include "tracker/report/text/table.h"

#include <math.h>

static void assert_text(char *actual, const char *expected) {
    assert_string_equal(actual, expected);
    g_free(actual);
}

static void numbers_get_sensible_units(G_GNUC_UNUSED void **state) {
    assert_text(units_format(0.0123456, "s"), "12.3 ms");
    assert_text(units_format(0.99996, "s"), "1.00 s");
    assert_text(units_format(9.9e-7, "s"), "990 ns");
    assert_text(units_format(1.5 * 1024 * 1024, "B"), "1.50 MiB");
    assert_text(units_format(4400, "ops/s"), "4400 ops/s");
    assert_text(units_format(0, "s"), "0 s");
    assert_text(units_format(NAN, "s"), "");
    assert_text(units_format_change(-0.0042), "-0.42%");
    assert_text(units_format_percent(0.05), "5%");
    assert_text(units_format_duration(130), "2 min 10 s");
    assert_text(units_format_duration(7200), "2 h");
}

static void columns_align_by_what_is_seen(G_GNUC_UNUSED void **state) {
    g_autoptr(Table) table = table_new((const char *const[]){"name", "unused", ">time", NULL});
    const char *const cells[] = {"格子格", "", "1 µs", "a\033[31mb", "", "100 ms"};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        table_add(table, TONE_BAD, cells[i]);
    }
    g_autoptr(GString) out = g_string_new(NULL);
    table_render(table, &(Terminal){.columns = 80}, out);
    assert_string_equal(out->str, "  name      time\n  格子格    1 µs\n  ab      100 ms\n");
}

static void users_text_commands_nobody(G_GNUC_UNUSED void **state) {
    g_autoptr(GString) out = g_string_new(NULL);
    terminal_append_lines(out, &(Terminal){0}, TONE_PLAIN, "",
                          " \u200b::error::x\nstd::sort ##[group]\r::y \xff\a");
    assert_string_equal(out->str, " \\::error::x\nstd::sort ##\\[group] ::y \ufffd \n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_get_sensible_units),
        cmocka_unit_test(columns_align_by_what_is_seen),
        cmocka_unit_test(users_text_commands_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
