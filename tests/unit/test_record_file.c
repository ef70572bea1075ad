// Record files, and merging stores through them.
#include "store/record_file.h"
#include "tests/unit/support/sample_runs.h"
#include "tests/unit/support/testing.h"
#include "tracker/sync/sync.h"

#include <string.h>

static void test_every_field_but_the_log_comes_back(void **state) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GString) content = record_file_begin();
    for (int i = 0; i < 50; i++) {
        Run *run = sample_random_run(random);
        record_set_text(&run->log_tail, "private");
        g_ptr_array_add(runs, run);
        record_file_append(content, &(Record){.run = run});
    }
    record_file_end(content);
    g_autofree char *path = g_build_filename(*state, "task" RECORD_FILE_SUFFIX, NULL);
    assert_true(record_file_save(path, content, NULL));
    g_autoptr(RecordSet) set = record_file_read(path, NULL);
    assert_int_equal(set->runs->len, runs->len);
    for (guint i = 0; i < runs->len; i++) {
        g_autofree char *expected = sample_describe_run(runs->pdata[i]);
        g_autofree char *actual = sample_describe_run(set->runs->pdata[i]);
        assert_string_equal(actual, expected);
        assert_string_equal(((Run *)set->runs->pdata[i])->log_tail, "");
    }
}

static bool parses(const char *text, size_t length) {
    g_autoptr(GBytes) content = g_bytes_new(text, length);
    g_autoptr(GError) error = NULL;
    g_autoptr(RecordSet) set = record_file_parse("name", content, &error);
    assert_true(set || (error->domain == RECORD_FILE_ERROR && strstr(error->message, "name:")));
    return set != NULL;
}

static void test_any_cut_or_flipped_bit_is_noticed(void **state G_GNUC_UNUSED) {
    g_autoptr(Run) run = sample_run("c1", (double[]){1, 2}, 2);
    g_autoptr(GString) content = record_file_begin();
    record_file_append(content, &(Record){.run = run});
    record_file_end(content);
    assert_true(parses(content->str, content->len));
    // The last newline is not needed.
    for (size_t i = 0; i < content->len - 1; i++) {
        assert_false(parses(content->str, i));
        content->str[i] ^= 1;
        assert_false(parses(content->str, content->len));
        content->str[i] ^= 1;
    }
}

enum {
    STORE_COUNT = 4,
    FOLDER_COUNT = STORE_COUNT - 1,
};

// The same seed gives the same records. All stores also hold one import, each with its own time
// and unit.
static void fill_store(Store *store, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int i = 0; i < 10; i++) {
        g_autoptr(Run) run = sample_random_run(random);
        g_autoptr(Acceptance) acceptance = acceptance_new(run->commit->id, "a.*", "wanted", "me");
        g_autoptr(Retraction) retraction = retraction_new("", "noisy", "me");
        char **ids[] = {&run->id, &acceptance->id, &retraction->id, &retraction->run};
        for (size_t k = 0; k < G_N_ELEMENTS(ids); k++) {
            g_free(*ids[k]);
            // The last names a run of the next store.
            *ids[k] = g_strdup_printf("%u-%zu-%d", seed + (k == 3), k % 3, i);
        }
        acceptance->time_us = retraction->time_us = run->time_us;
        sample_add(store, run);
        assert_true(i % 3 != 0 || store_add_acceptance(store, acceptance, NULL));
        assert_true(i % 4 != 0 || store_add_retraction(store, retraction, NULL));
    }
    g_autoptr(Run) import = sample_run("a", (double[]){1}, 1);
    record_set_text(&import->id, "import");
    import->time_us = g_rand_int(random);
    g_autofree char *unit = g_strdup_printf("unit %u", seed);
    record_set_text(&run_find_measurement(import, "elapsed")->unit, unit);
    sample_add(store, import);
}

static int sync_with(Store *store, const char *directory, int folder) {
    g_autofree char *target = g_strdup_printf("./folder%d", folder);
    SyncRequest request = {.target = target, .directory = directory, .push = true};
    g_auto(SyncResult) result = {0};
    assert_true(sync_store(store, &request, &result, NULL));
    assert_int_equal(result.warnings->len, 0);
    return result.sent.runs + result.received.runs;
}

static void merge_at_random(const char *directory, guint32 seed, const char *expected) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) stores = g_ptr_array_new_with_free_func((GDestroyNotify)store_free);
    for (guint32 i = 0; i < STORE_COUNT; i++) {
        g_autofree char *name = g_strdup_printf("%u.db", i);
        g_ptr_array_add(stores, sample_open(directory, name, STORE_WRITE));
        fill_store(stores->pdata[i], i);
    }
    for (int left = g_rand_int_range(random, 0, 15); left > 0; left--) {
        Store *store = stores->pdata[g_rand_int_range(random, 0, STORE_COUNT)];
        sync_with(store, directory, g_rand_int_range(random, 0, FOLDER_COUNT));
    }
    // Only neighbours share a folder, so each store must pass on what it has learned.
    for (int moved = 1; moved > 0;) {
        moved = 0;
        for (int folder = 0; folder < FOLDER_COUNT; folder++) {
            for (int turn = 0; turn < 3; turn++) {
                guint store = (seed + (guint)(folder + turn % 2)) % STORE_COUNT;
                moved += sync_with(stores->pdata[store], directory, folder);
            }
        }
    }
    for (guint i = 0; i < STORE_COUNT; i++) {
        g_autofree char *actual = sample_describe_store(stores->pdata[i]);
        assert_string_equal(actual, expected);
    }
}

static void test_merging_gives_one_result_in_any_order(void **state) {
    g_autoptr(Store) whole = sample_open(*state, "whole.db", STORE_WRITE);
    for (guint32 i = 0; i < STORE_COUNT; i++) {
        fill_store(whole, i);
    }
    g_autofree char *expected = sample_describe_store(whole);
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autofree char *directory = g_strdup_printf("%s/%u", (char *)*state, seed);
        merge_at_random(directory, seed, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_every_field_but_the_log_comes_back),
        cmocka_unit_test(test_any_cut_or_flipped_bit_is_noticed),
        SCRATCH_TEST(test_merging_gives_one_result_in_any_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
