// The kernel's share of a change, on made-up runs, since real ticks agree only by chance.
#include "tests/unit/support/testing.h"
#include "tracker/measure/explain/attribution.h"

#define TICK_S 0.004

// Every run of the base has no system time, and every run of the head has `system_s`.
static bool blames_kernel(guint count, double system_s) {
    g_autoptr(GArray) base = g_array_new(FALSE, FALSE, sizeof(LaunchResult));
    g_autoptr(GArray) head = g_array_new(FALSE, FALSE, sizeof(LaunchResult));
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
    g_autoptr(GPtrArray) functions = function_changes_new();
    for (guint pair = 0; pair < count; pair++) {
        LaunchResult run = {.elapsed_s = system_s, .user_s = system_s};
        g_array_append_val(base, run);
        run = (LaunchResult){.elapsed_s = system_s, .system_s = system_s};
        g_array_append_val(head, run);
        g_ptr_array_add(profiles, profile_new());
    }
    Target target = {.item = &(Case){.variant = "baseline"},
                     .session = &(Session){.host = &(Host){.cpu_count = 1}}};
    TargetSampler pairs = {.sides = {&target, &target}, .runs = {base, head}};
    attribution_update(&(ProfiledCase){.pairs = &pairs,
                                       .timing = &(PairDriver){.sampler = &pairs.sampler},
                                       .explained = &(CaseExplanation){.functions = functions},
                                       .profiler = &perf_profiler,
                                       .profiles = {profiles, profiles}});
    return functions->len == 1 &&
           g_str_equal(((FunctionChange *)functions->pdata[0])->function, KERNEL_FUNCTION);
}

static void a_few_ticks_that_agree_are_not_a_change(G_GNUC_UNUSED void **state) {
    assert_false(blames_kernel(6, TICK_S / 4));
    assert_false(blames_kernel(6, TICK_S));
}

static void many_ticks_are_a_change_in_long_runs_or_in_many_runs(G_GNUC_UNUSED void **state) {
    assert_true(blames_kernel(6, 10 * TICK_S));
    assert_true(blames_kernel(60, TICK_S));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_few_ticks_that_agree_are_not_a_change),
        cmocka_unit_test(many_ticks_are_a_change_in_long_runs_or_in_many_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
