#include "tests/unit/support/testing.h"
#include "tracker/measure/pairs/overlap_policy.h"

static const Usage busy = {
    .elapsed_s = 0.1, .cpu_s = 0.0998, .voluntary_switches = 1, .max_rss_bytes = 1e6};
static const Usage parallel = {
    .elapsed_s = 0.1, .cpu_s = 0.19, .voluntary_switches = 4, .max_rss_bytes = 1e6};

// Of six runs, the head's first `like_base` are as the base's.
static OverlapMethod choose_mixed(Usage base, Usage head, int like_base, const char **objection) {
    g_autoptr(GArray) bases = g_array_new(FALSE, FALSE, sizeof(Usage));
    g_autoptr(GArray) heads = g_array_new(FALSE, FALSE, sizeof(Usage));
    for (int i = 0; i < 6; i++) {
        g_array_append_val(bases, base);
        g_array_append_vals(heads, i < like_base ? &base : &head, 1);
    }
    OverlapFacts facts = {{bases, heads}, .threshold = 0.02, .available_bytes = 1e9};
    return overlap_policy_choose(&facts, objection);
}

static OverlapMethod choose(Usage base, Usage head, const char **objection) {
    return choose_mixed(base, head, 0, objection);
}

static void assert_refused(Usage base, Usage head, const char *why) {
    const char *objection = NULL;
    assert_int_equal(choose(base, head, &objection), OVERLAP_NONE);
    assert_contains(objection, why);
}

static void busy_programs_overlap(G_GNUC_UNUSED void **state) {
    const char *objection = NULL;
    assert_int_equal(choose(busy, busy, &objection), OVERLAP_ONE_CORE);
    assert_int_equal(choose(parallel, parallel, &objection), OVERLAP_SLICES);
}

static void queueing_for_a_busy_machine_is_no_wait(G_GNUC_UNUSED void **state) {
    Usage queued = {.elapsed_s = 0.2, .cpu_s = 0.0998, .queued_s = 0.1, .voluntary_switches = 3};
    const char *objection = NULL;
    assert_int_equal(choose(busy, queued, &objection), OVERLAP_ONE_CORE);
}

static void a_loss_in_half_the_runs_is_a_wait_only_if_they_block(G_GNUC_UNUSED void **state) {
    Usage late = busy;
    late.elapsed_s += 0.01;
    const char *objection = NULL;
    assert_int_equal(choose_mixed(busy, late, 3, &objection), OVERLAP_ONE_CORE);
    late.voluntary_switches += 2;
    assert_int_equal(choose_mixed(busy, late, 3, &objection), OVERLAP_NONE);
}

static void a_new_wait_of_one_percent_is_not_hidden(G_GNUC_UNUSED void **state) {
    Usage sleepy = busy;
    sleepy.elapsed_s += 0.001;
    sleepy.voluntary_switches++;
    assert_refused(busy, sleepy, "wait for different times");
    // Whether a process's exit counts as a switch is a matter of chance.
    sleepy.voluntary_switches = busy.voluntary_switches;
    assert_refused(busy, sleepy, "wait for different times");
    Usage sleepy_threads = parallel;
    sleepy_threads.elapsed_s += 0.001;
    assert_refused(parallel, sleepy_threads, "idle for different times");
}

static void a_lost_parallel_loop_is_not_hidden(G_GNUC_UNUSED void **state) {
    Usage serial = parallel;
    serial.elapsed_s = serial.cpu_s;
    assert_refused(parallel, serial, "idle for different times");
}

static void idle_large_and_short_programs_run_alone(G_GNUC_UNUSED void **state) {
    Usage idle = {.elapsed_s = 0.1, .cpu_s = 0.01, .voluntary_switches = 9};
    assert_refused(idle, idle, "waiting");
    Usage large = busy;
    large.max_rss_bytes = 4e8;
    assert_refused(busy, large, "memory");
    Usage brief = {.elapsed_s = 0.001, .cpu_s = 0.001};
    assert_refused(brief, brief, "too short");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(busy_programs_overlap),
        cmocka_unit_test(queueing_for_a_busy_machine_is_no_wait),
        cmocka_unit_test(a_loss_in_half_the_runs_is_a_wait_only_if_they_block),
        cmocka_unit_test(a_new_wait_of_one_percent_is_not_hidden),
        cmocka_unit_test(a_lost_parallel_loop_is_not_hidden),
        cmocka_unit_test(idle_large_and_short_programs_run_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
