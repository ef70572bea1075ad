#include "tests/unit/support/testing.h"
#include "tracker/report/bisect/view.h"

#include <string.h>

// The report on two commits whose comparison ran out of budget with this estimate.
static char *render_unchecked(double change) {
    GPtrArray *path = g_ptr_array_new_with_free_func((GDestroyNotify)commit_free);
    g_ptr_array_add(path, commit_new("v1", NULL, 0, "", ""));
    g_ptr_array_add(path, commit_new("v2", NULL, 0, "", ""));
    g_autoptr(Bisection) bisection = bisection_new(path, PATH_FORWARD);
    g_autoptr(Trial) trial = trial_new("b/elapsed", 0, "elapsed", "s");
    trial->threshold = 0.1;
    trial->ran[BASE] = trial->ran[HEAD] = true;
    trial->comparison =
        comparison_of((Change){1, 1 + change, change, change - 0.2, change + 0.2}, 60, "solo");
    BisectFinding finding = {FINDING_UNCHECKED, {0, 1}, trial_probe(trial)};
    g_ptr_array_add(bisection->blames, blame_new(&finding, path));
    GString *out = g_string_new(NULL);
    bisect_render(bisection, "", &(Terminal){.columns = 100}, out);
    return g_string_free(out, FALSE);
}

static void noise_makes_suspects_only_of_commits_that_seem_slower(G_GNUC_UNUSED void **state) {
    g_autofree char *level = render_unchecked(0.04);
    assert_non_null(strstr(level, "no step    v1..v2"));
    g_autofree char *slower = render_unchecked(0.15);
    assert_non_null(strstr(slower, "unsure     v1..v2"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_makes_suspects_only_of_commits_that_seem_slower),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
