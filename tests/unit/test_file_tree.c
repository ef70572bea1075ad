// Making the folders above a file, as jobs that share a cache do at the same moment.
#include "base/files/file_tree.h"
#include "tests/unit/support/sample_runs.h"
#include "tests/unit/support/testing.h"

#include <unistd.h>

enum {
    JOBS = 4,
    ROUNDS = 500,
};

// Gives its first error, or NULL.
static void *make_folders(void *root) {
    GError *error = NULL;
    for (int round = 0; error == NULL && round < ROUNDS; round++) {
        g_autofree char *file = g_strdup_printf("%d/objects/info/alternates", round);
        file_tree_make_parents(root, file, &error);
    }
    return error;
}

static void test_jobs_may_make_the_same_folders_at_once(void **state) {
    GThread *jobs[JOBS];
    for (int i = 0; i < JOBS; i++) {
        jobs[i] = g_thread_new("job", make_folders, *state);
    }
    g_autoptr(GString) messages = g_string_new(NULL);
    for (int i = 0; i < JOBS; i++) {
        g_autoptr(GError) error = g_thread_join(jobs[i]);
        g_string_append(messages, error ? error->message : "");
    }
    assert_string_equal(messages->str, "");
}

static void test_a_link_in_the_way_becomes_a_folder(void **state) {
    g_autofree char *folder = g_build_filename(*state, "objects", NULL);
    assert_int_equal(symlink(".", folder), 0);
    assert_true(file_tree_make_parents(*state, "objects/file", NULL));
    assert_false(g_file_test(folder, G_FILE_TEST_IS_SYMLINK));
    assert_true(g_file_test(folder, G_FILE_TEST_IS_DIR));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(test_jobs_may_make_the_same_folders_at_once),
        SCRATCH_TEST(test_a_link_in_the_way_becomes_a_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
