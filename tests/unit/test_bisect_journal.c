#include "tests/unit/support/testing.h"
#include "tracker/measure/bisect/journal.h"

#include <math.h>

static Trial *reopened(Store *store, const char *identity) {
    Journal *journal = journal_open(store, identity, false, NULL);
    Trial *trial = journal_find(journal, "question");
    journal_free(journal);
    return trial;
}

static void a_trial_comes_back_whole_until_the_journal_is_closed(void **state) {
    g_autofree char *path = g_build_filename(*state, "results.db", NULL);
    g_autoptr(Store) store = store_open(path, STORE_WRITE, NULL);
    g_autoptr(Trial) trial = trial_new("b/it's \"µ\"\n", 3, "t", "GB/s");
    trial->better = BETTER_HIGHER;
    trial->ran[HEAD] = true;
    trial->statuses[HEAD] = STATUS_TIMED_OUT;
    trial->comparison = comparison_of((Change){1.0 / 3, -NAN, NAN, -INFINITY, INFINITY}, 4, "solo");
    trial->comparison.needed_s = 1e300;
    g_ptr_array_add(trial->notes, g_strdup("bad \xff byte"));
    Journal *journal = journal_open(store, "one", false, NULL);
    assert_true(journal_add(journal, "question", trial, NULL));

    g_autoptr(Trial) found = reopened(store, "one");
    assert_non_null(found);
    assert_string_equal(found->name, trial->name);
    assert_true(found->item == 3 && found->better == BETTER_HIGHER && trial_timed_out(found));
    const Comparison *numbers = &found->comparison;
    assert_true(numbers->base == 1.0 / 3 && isnan(numbers->head) && isnan(numbers->change));
    assert_true(numbers->low == -INFINITY && numbers->high == INFINITY);
    assert_string_equal(numbers->method, "solo");
    assert_contains(found->notes->pdata[0], "byte");
    assert_null(reopened(store, "another"));

    assert_true(journal_close(journal, NULL));
    journal_free(journal);
    assert_null(reopened(store, "one"));
}

static void text_that_is_no_journal_counts_as_an_empty_one(void **state) {
    g_autofree char *path = g_build_filename(*state, "results.db", NULL);
    g_autoptr(Store) store = store_open(path, STORE_WRITE, NULL);
    const char *const texts[] = {"", "{'question': <(", "{'question': <12>}"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        assert_true(store_set_local(store, "bisect one", texts[i], NULL));
        assert_null(reopened(store, "one"));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(a_trial_comes_back_whole_until_the_journal_is_closed,
                                        scratch_setup, scratch_teardown),
        cmocka_unit_test_setup_teardown(text_that_is_no_journal_counts_as_an_empty_one,
                                        scratch_setup, scratch_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
