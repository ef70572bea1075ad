// What goes into a store comes back.
#include "tests/unit/support/sample_runs.h"
#include "tests/unit/support/testing.h"

#include <math.h>

static const double three[] = {0.30000000000000004, 9, 2};

static void test_every_field_comes_back(void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Store) store = sample_open(*state, "results.db", STORE_WRITE);
    for (int i = 0; i < 50; i++) {
        g_autoptr(Run) run = sample_random_run(random);
        record_set_text(&run->commit->id, run->id);
        record_set_text(&run->log_tail, "the end");
        sample_add(store, run);
        g_autoptr(GPtrArray) runs = store_runs_at(store, run->commit->id, NULL);
        assert_int_equal(runs->len, 1);
        g_autofree char *expected = sample_describe_run(run);
        g_autofree char *actual = sample_describe_run(runs->pdata[0]);
        assert_string_equal(actual, expected);
        assert_string_equal(((Run *)runs->pdata[0])->log_tail, "the end");
    }
}

static void test_adding_twice_adds_once(void **state) {
    g_autoptr(Store) store = sample_open(*state, "results.db", STORE_WRITE);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    int added = 0;
    for (int round = 0; round < 3; round++) {
        g_ptr_array_add(runs, sample_run("c1", three, 3));
        assert_true(store_add_runs(store, runs, &added, NULL));
        assert_int_equal(added, 1);
    }
    g_autoptr(GPtrArray) series = store_series(store, NULL);
    assert_int_equal(series->len, 1);
    assert_int_equal(((StoredSeries *)series->pdata[0])->measurement_count, 3);
}

static void test_a_batch_is_whole_or_absent(void **state) {
    g_autoptr(Store) store = sample_open(*state, "results.db", STORE_WRITE);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_ptr_array_add(runs, sample_run("c1", three, 3));
    g_ptr_array_add(runs, sample_run("c1", (double[]){NAN}, 1));
    g_autoptr(GError) error = NULL;
    assert_false(store_add_runs(store, runs, NULL, &error));
    assert_contains(error->message, "bench/elapsed");
    assert_int_equal(sample_count_runs(store, "c1"), 0);

    assert_true(store_begin(store, NULL));
    sample_add(store, runs->pdata[0]);
    store_rollback(store);
    assert_int_equal(sample_count_runs(store, "c1"), 0);
    sample_add(store, runs->pdata[0]);
    assert_int_equal(sample_count_runs(store, "c1"), 1);
}

static void sum_medians(const StoredPoint *point, void *sum) {
    *(double *)sum += point->level;
}

static void test_a_retraction_may_come_before_its_run(void **state) {
    g_autoptr(Store) store = sample_open(*state, "results.db", STORE_WRITE);
    g_autoptr(Run) bad = sample_run("c1", (double[]){100}, 1);
    g_autoptr(Run) odd = sample_run("c1", three, 3);
    g_autoptr(Run) even = sample_run("c1", (double[]){40, 10, 20, 90}, 4);
    g_autoptr(Retraction) retraction = retraction_new(bad->id, "noisy", "me");
    assert_true(store_add_retraction(store, retraction, NULL));
    sample_add(store, bad);
    sample_add(store, odd);
    sample_add(store, even);
    assert_int_equal(sample_count_runs(store, "c1"), 2);

    g_autoptr(GPtrArray) series = store_series(store, NULL);
    double sum = 0;
    assert_true(store_each_point(store, series->pdata[0], sum_medians, &sum, NULL));
    assert_near(sum, 32, 0);
    assert_true(store_each_point(store, NULL, sum_medians, &sum, NULL));
    assert_near(sum, 64, 0);
}

static void test_commits_by_prefix(void **state) {
    g_autoptr(Store) store = sample_open(*state, "results.db", STORE_WRITE);
    const char *ids[] = {"abcd12", "abcd34", "v1", "v1.0", "v1.0.1", "wxyzé"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        g_autoptr(Run) run = sample_run(ids[i], three, 3);
        sample_add(store, run);
    }
    const char *cases[][2] = {{"abcd1", "abcd12"}, {"v1", "v1"}, {"v1.0", "v1.0"},
                              {"wxyz", "wxyzé"},   {"wxy", ""},  {"ffff", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Commit) commit = NULL;
        assert_true(store_find_commit(store, cases[i][0], &commit, NULL));
        assert_string_equal(commit ? commit->id : "", cases[i][1]);
    }
    g_autoptr(Commit) commit = NULL;
    g_autoptr(GError) error = NULL;
    assert_false(store_find_commit(store, "abcd", &commit, &error));
    assert_contains(error->message, "several commits");
}

static void test_commits_in_order_of_arrival(void **state) {
    g_autoptr(Store) store = sample_open(*state, "results.db", STORE_WRITE);
    const char *ids[] = {"z", "a", "m"};
    for (size_t i = 0; i < G_N_ELEMENTS(ids); i++) {
        g_autoptr(Run) run = sample_run(ids[i], three, 3);
        sample_add(store, run);
    }
    const char *cases[][2] = {{NULL, "m"}, {"a", "z"}, {"z", ""}, {"unknown", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Commit) commit = NULL;
        assert_true(store_commit_before(store, cases[i][0], &commit, NULL));
        assert_string_equal(commit ? commit->id : "", cases[i][1]);
    }
}

static void test_local_values(void **state) {
    g_autoptr(Store) store = sample_open(*state, "results.db", STORE_WRITE);
    const char *values[] = {"one", "two", NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        g_autofree char *value = NULL;
        assert_true(store_set_local(store, "key", values[i], NULL));
        assert_true(store_get_local(store, "key", &value, NULL));
        assert_int_equal(g_strcmp0(value, values[i]), 0);
    }
}

static void test_series_names(void **state G_GNUC_UNUSED) {
    g_auto(Series) series = {0};
    series_init(&series, "b", "omp", (const char *[]){"threads=4", "n2=1", "n=7", NULL}, "bw", "3");
    g_autofree char *name = series_name(&series);
    assert_string_equal(name, "b/omp/n=7/n2=1/threads=4/bw:3");
    assert_string_equal(series_param(&series, "n"), "7");
    assert_int_equal(series_threads(&series), 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_every_field_comes_back),
        SCRATCH_TEST(test_adding_twice_adds_once),
        SCRATCH_TEST(test_a_batch_is_whole_or_absent),
        SCRATCH_TEST(test_a_retraction_may_come_before_its_run),
        SCRATCH_TEST(test_commits_by_prefix),
        SCRATCH_TEST(test_commits_in_order_of_arrival),
        SCRATCH_TEST(test_local_values),
        cmocka_unit_test(test_series_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
