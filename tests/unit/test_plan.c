#include "runners/shell.h"
#include "tests/unit/support/testing.h"
#include "variants/plan/plan.h"

#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// High enough that the machine under test tells nothing about their cores.
enum {
    FIRST_CPU = 900,
    CPU_COUNT_OF_HOST = 52,
    SOCKET_SIZE = 26
};

typedef struct {
    Config *config;
    Plan *plan;
    GError *error;
} Planned;

static void planned_clear(Planned *planned) {
    plan_free(planned->plan);
    config_free(planned->config);
    g_clear_error(&planned->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planned, planned_clear)

static Planned plan_text(const char *text, PlanOverrides overrides) {
    Host host = {.cpu_count = CPU_COUNT_OF_HOST, .socket_size = SOCKET_SIZE};
    for (int i = 0; i < host.cpu_count; i++) {
        CPU_SET(FIRST_CPU + i, &host.cpus);
    }
    Planned planned = {0};
    if (text != NULL) {
        planned.config = config_parse(text, strlen(text), "p.yaml", NULL, NULL);
        assert_non_null(planned.config);
    }
    planned.plan = plan_new(planned.config, &overrides, &host, &planned.error);
    return planned;
}

static const Case *case_at(const Planned *planned, guint index) {
    assert_string_equal(planned->error != NULL ? planned->error->message : "", "");
    assert_in_range(index, 0, planned->plan->cases->len - 1);
    return planned->plan->cases->pdata[index];
}

static void assert_joined(GStrv texts, const char *expected) {
    g_autofree char *joined = g_strjoinv("|", texts);
    assert_string_equal(joined, expected);
}

static void assert_names(const char *text, PlanOverrides overrides, const char *expected) {
    g_auto(Planned) planned = plan_text(text, overrides);
    assert_non_null(case_at(&planned, 0));
    g_auto(GStrv) names = g_new0(char *, planned.plan->cases->len + 1);
    for (guint i = 0; i < planned.plan->cases->len; i++) {
        names[i] = case_name(case_at(&planned, i));
    }
    assert_joined(names, expected);
}

static void assert_refused(const char *text, PlanOverrides overrides, const char *message) {
    g_auto(Planned) planned = plan_text(text, overrides);
    assert_null(planned.plan);
    assert_contains(planned.error->message, message);
}

static void flags_beat_benchmarks_beat_variants_beat_the_top(G_GNUC_UNUSED void **state) {
    const char *text =
        "{build: top, timeout: 1, warmup: 1, repetitions: 1, setup: top,\n"
        " variants: {v: {run: mine, timeout: 2, warmup: 2, repetitions: 2, setup: ''}},\n"
        " benchmarks: {b: {run: shared, warmup: 3, repetitions: 3}}}";
    g_auto(Planned) planned = plan_text(text, (PlanOverrides){.repetitions = "4"});
    const Case *item = case_at(&planned, 0);
    assert_string_equal(item->build, "top");
    assert_near(item->timeout_s, 2, 0);
    assert_int_equal(item->warmup, 3);
    assert_int_equal(item->repetitions, 4);
    assert_string_equal(item->run, "mine");
    assert_null(item->setup);
    assert_true(item->is_reference && item->overlap);
}

static void sweeps_multiply_in_order(G_GNUC_UNUSED void **state) {
    PlanOverrides none = {0};
    assert_names("{params: {N: [b, a], M: 1}, threads: [2, 1], benchmarks: {k: ./k}}", none,
                 "k/M=1/N=b/threads=1|k/M=1/N=b/threads=2|k/M=1/N=a/threads=1|k/M=1/N=a/threads=2");
    assert_names("{ranks: [1..2, 2-3, 8], benchmarks: {k: ./k}}", none,
                 "k/ranks=1|k/ranks=2|k/ranks=3|k/ranks=8");
    assert_names("{params: {N: 1}, benchmarks: {k: {run: a, params: {N: null}}}}", none, "k");
    assert_names("benchmarks: {k: ./k}", (PlanOverrides){.threads = "auto"},
                 "k/threads=1|k/threads=2|k/threads=4|k/threads=8|k/threads=16|k/threads=26|"
                 "k/threads=32|k/threads=52");
}

static void selections_keep_the_order_of_the_config(G_GNUC_UNUSED void **state) {
    const char *text = "{run: x, variants: {O2: , O3: , fast: }, benchmarks: {all: , some: "
                       "{variants: [fast, O3]}}}";
    assert_names(text, (PlanOverrides){.variants = WORDS("O3", "O2")}, "all/O2|all/O3|some/O3");
    g_auto(Planned) planned = plan_text(text, (PlanOverrides){.variants = WORDS("O3")});
    assert_false(case_at(&planned, 0)->is_reference);
    assert_true(case_at(&planned, 1)->is_reference);
    assert_refused(text, (PlanOverrides){.variants = WORDS("fsat")},
                   "--variant: unknown variant 'fsat'; did you mean 'fast'?");
    assert_refused(text, (PlanOverrides){.benchmarks = WORDS("some"), .variants = WORDS("O2")},
                   "none of the chosen");
}

static void one_build_serves_all_values_that_it_does_not_mention(G_GNUC_UNUSED void **state) {
    g_auto(Planned) planned =
        plan_text("{run: x, build: make $THREADS_MAX, threads: 4, params: {N: 9, M: $x},"
                  " env: {CFLAGS: '-DN=${N}', OMP_NUM_THREADS: 1}}",
                  (PlanOverrides){0});
    const Case *item = case_at(&planned, 0);
    assert_joined(item->build_params, "N=9");
    assert_joined(item->build_env, "CFLAGS=-DN=9|N=9|OMP_NUM_THREADS=1");
    assert_joined(item->run_env, "CFLAGS=-DN=9|M=$$x|N=9|OMP_NUM_THREADS=4|THREADS=4");
    g_auto(Planned) rebuilt =
        plan_text("{run: x, build: make T=$THREADS, threads: 4}", (PlanOverrides){0});
    assert_joined(case_at(&rebuilt, 0)->build_params, "threads=4");
}

static void env_values_refer_to_each_other_and_to_the_outside(G_GNUC_UNUSED void **state) {
    g_auto(Planned) planned =
        plan_text("run: x -t $THREADS\n"
                  "env: {CFLAGS: $OPT -g, OPT: -O2, GONE: 1, PATH: '/opt:$PATH', RPATH: $$ORIGIN}\n"
                  "variants: {v: {env: {OPT: -O3, CFLAGS: $CFLAGS -x$UNSET, GONE: null}}}\n",
                  (PlanOverrides){0});
    g_auto(GStrv) env = plan_environment_apply(WORDS("PATH=/bin", "GONE=outer"),
                                               (const char *const *)case_at(&planned, 0)->run_env);
    assert_joined(env, "PATH=/opt:/bin|CFLAGS=-O3 -g -x|OPT=-O3|RPATH=$ORIGIN|THREADS=1");
}

static void pinning_gives_cpus_and_openmp_settings(G_GNUC_UNUSED void **state) {
    g_auto(Planned) chosen =
        plan_text("{run: x, pin: true, threads: 2, ranks: 3}", (PlanOverrides){0});
    assert_int_equal(CPU_COUNT(case_at(&chosen, 0)->cpus), 6);
    assert_contains(chosen.plan->warnings->pdata[0], "mentions $RANKS");
    g_auto(Planned) listed =
        plan_text("{run: x, env: {OMP_PLACES: sockets}}", (PlanOverrides){.pin = "900-903,908"});
    assert_int_equal(CPU_COUNT(case_at(&listed, 0)->cpus), 5);
    assert_joined(case_at(&listed, 0)->run_env, "OMP_PLACES=sockets|OMP_PROC_BIND=close");
    g_auto(Planned) spread = plan_text("{run: x, pin: spread}", (PlanOverrides){0});
    assert_null(case_at(&spread, 0)->cpus);
    assert_joined(case_at(&spread, 0)->run_env, "OMP_PLACES=cores|OMP_PROC_BIND=spread");
    g_auto(Planned) off = plan_text("{run: x, pin: spread}", (PlanOverrides){.pin = "false"});
    assert_joined(case_at(&off, 0)->run_env, "");
    assert_refused("{run: x, pin: 0}", (PlanOverrides){0}, "'pin' names CPU 0");
}

static void the_launcher_goes_in_front(G_GNUC_UNUSED void **state) {
    g_auto(Planned) planned = plan_text(
        "{launcher: mpiexec -n $RANKS, ranks: 2, benchmarks: {a: ./a < in, b: cd b && ./b}}",
        (PlanOverrides){0});
    assert_string_equal(case_at(&planned, 0)->run, "mpiexec -n $RANKS ./a < in");
    assert_string_equal(case_at(&planned, 1)->run, "mpiexec -n $RANKS /bin/sh -c 'cd b && ./b'");
}

static void a_program_needs_no_config_and_keeps_its_words(G_GNUC_UNUSED void **state) {
    PlanOverrides overrides = {
        .build = "make", .program = WORDS("./bin/my prog", "a b", "", "$HOME;", "-t$THREADS")};
    g_auto(Planned) planned = plan_text(NULL, overrides);
    const Case *item = case_at(&planned, 0);
    assert_string_equal(item->benchmark, "my prog");
    assert_int_equal(item->repetitions, 10);
    g_auto(GStrv) argv = shell_command_argv(item->run, (const char *const *)item->run_env);
    assert_joined(argv, "./bin/my prog|a b||$HOME;|-t1");
    assert_names("{variants: {v: {run: x}}, benchmarks: {b: ./b}}", overrides, "my prog/v");
    g_auto(Planned) replaced = plan_text("{run: ./other, check: {contains: ok}}", overrides);
    assert_null(case_at(&replaced, 0)->check);
    assert_refused(NULL, (PlanOverrides){0}, "paceline init");
    assert_refused("benchmarks: {b: }", (PlanOverrides){0},
                   "p.yaml:1: benchmark 'b', variant 'default': nothing to run");
    assert_refused("run: x", (PlanOverrides){.timeout = "soon"}, "--timeout: ");
}

static void a_vast_matrix_is_refused_by_arithmetic(G_GNUC_UNUSED void **state) {
    assert_refused("{run: x, threads: 1..2000000000, ranks: 1..1000}", (PlanOverrides){0},
                   "2000000000000 cases, past the limit of 10000");
    g_autoptr(GString) text = g_string_new("run: x\nenv:\n  V0: x\n");
    for (int i = 1; i < 100; i++) {
        g_string_append_printf(text, "  V%d: $V%d$V%d\n", i, i - 1, i - 1);
    }
    assert_refused(text->str, (PlanOverrides){0}, "grows past the limit of 128 KiB");
}

static void test_the_base_is_built_with_its_own_flags(G_GNUC_UNUSED void **state) {
    g_auto(Planned) head =
        plan_text("{run: new, build: make, variants: {fast: {env: {CFLAGS: -O0}}, added: }}",
                  (PlanOverrides){0});
    const char *text = "{run: old, build: make old, variants: {fast: {env: {CFLAGS: -O3}}}}";
    g_autoptr(Config) base = config_parse(text, strlen(text), "base", NULL, NULL);
    g_autoptr(Case) fast = plan_case_built_by(head.plan, case_at(&head, 0), base, NULL);
    assert_string_equal(fast->build, "make old");
    assert_string_equal(fast->run, "new");
    assert_joined(fast->build_env, "CFLAGS=-O3");
    g_autoptr(Case) added = plan_case_built_by(head.plan, case_at(&head, 1), base, NULL);
    assert_string_equal(added->build, "make");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_beat_benchmarks_beat_variants_beat_the_top),
        cmocka_unit_test(sweeps_multiply_in_order),
        cmocka_unit_test(selections_keep_the_order_of_the_config),
        cmocka_unit_test(one_build_serves_all_values_that_it_does_not_mention),
        cmocka_unit_test(env_values_refer_to_each_other_and_to_the_outside),
        cmocka_unit_test(pinning_gives_cpus_and_openmp_settings),
        cmocka_unit_test(the_launcher_goes_in_front),
        cmocka_unit_test(a_program_needs_no_config_and_keeps_its_words),
        cmocka_unit_test(a_vast_matrix_is_refused_by_arithmetic),
        cmocka_unit_test(test_the_base_is_built_with_its_own_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
