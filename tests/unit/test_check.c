// `check` on a real store whose commits are labels.
#include "tests/unit/support/testing.h"
#include "tracker/analysis/check/check.h"

#include <math.h>
#include <string.h>

typedef struct {
    Store *store;
    Summary *summary;
    int commits;
    char label[16]; // of the last
} History;

static void history_clear(History *history) {
    g_clear_pointer(&history->store, store_free);
    g_clear_pointer(&history->summary, summary_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(History, history_clear)

static History history_new(void **state) {
    g_autofree char *name = record_id_new();
    g_autofree char *path = g_build_filename(*state, name, NULL);
    return (History){.store = store_open(path, STORE_WRITE, NULL)};
}

// Stores one run at the last commit. `values` is as "sort/elapsed=1,2,3 copy/bw=4"; a metric named
// `rate` is better higher, and a series with no samples has no value.
static void add_run(History *history, const char *machine_name, const char *values) {
    g_autoptr(Commit) commit = commit_new(history->label, NULL, 0, "", "");
    g_autoptr(Machine) machine = machine_new(machine_name);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    Run *run = run_new(ORIGIN_IMPORTED, commit, machine);
    g_ptr_array_add(runs, run);
    g_auto(GStrv) entries = g_strsplit(values, " ", -1);
    for (char **entry = entries; *entry != NULL; entry++) {
        g_auto(GStrv) parts = g_strsplit_set(*entry, "/=,", -1);
        g_auto(Series) series = {0};
        series_init(&series, parts[0], NULL, NULL, parts[1], NULL);
        Measurement *measurement = run_add_measurement(
            run, &series, "s", strcmp(parts[1], "rate") == 0 ? BETTER_HIGHER : BETTER_LOWER);
        measurement->gates = true;
        measurement->status = parts[2] != NULL ? STATUS_OK : STATUS_NO_VALUE;
        for (char **sample = parts + 2; *sample != NULL; sample++) {
            double value = g_ascii_strtod(*sample, NULL);
            g_array_append_val(measurement->samples, value);
        }
    }
    assert_true(store_add_runs(history->store, runs, NULL, NULL));
}

static void add_commit(History *history, const char *values) {
    g_snprintf(history->label, sizeof history->label, "v%d", ++history->commits);
    add_run(history, "node", values);
}

// One commit for each word, as "100*20 150 99,100,101"; `+` adds a run to the last commit.
static void add_commits(History *history, const char *script) {
    g_auto(GStrv) words = g_strsplit(script, " ", -1);
    for (char **word = words; *word != NULL; word++) {
        g_auto(GStrv) parts = g_strsplit(*word + (**word == '+'), "*", 2);
        g_autofree char *values = g_strconcat("sort/elapsed=", parts[0], NULL);
        for (gint64 i = parts[1] ? g_ascii_strtoll(parts[1], NULL, 10) : 1; i > 0; i--) {
            if (**word == '+') {
                add_run(history, "node", values);
            } else {
                add_commit(history, values);
            }
        }
    }
}

// The most urgent row.
static const VerdictRow *check(History *history, const char *config_text) {
    g_autoptr(Config) config =
        config_parse(config_text, strlen(config_text), "paceline.yaml", NULL, NULL);
    assert_non_null(config);
    g_autoptr(Judge) judge = judge_new(config, NULL, NULL);
    CheckRequest request = {
        .store = history->store, .config = config, .judge = judge, .commit = history->label};
    g_clear_pointer(&history->summary, summary_free);
    history->summary = check_commit(&request, NULL);
    assert_non_null(history->summary);
    return history->summary->rows->pdata[0];
}

typedef struct {
    const char *script;
    Verdict verdict;
    double base;
    const char *method;
} Expectation;

static void assert_histories(void **state, const Expectation *cases, size_t count) {
    for (const Expectation *expected = cases; expected < cases + count; expected++) {
        g_auto(History) history = history_new(state);
        add_commits(&history, expected->script);
        const VerdictRow *row = check(&history, "threshold: 5%");
        if (row->verdict != expected->verdict || row->base != expected->base ||
            strcmp(row->method, expected->method) != 0) {
            fail_msg("%s: %s against %g by %s", expected->script, verdict_name(row->verdict),
                     row->base, row->method);
        }
        assert_false(isinf(row->change) || isinf(row->low) || isinf(row->high));
    }
}

static void test_a_spike_is_not_a_step(void **state) {
    static const Expectation cases[] = {
        {"100*20 150 100", VERDICT_UNCHANGED, 100, "history"},
        {"100*20 150 100*20", VERDICT_UNCHANGED, 100, "history"},
        {"100*20 50 101", VERDICT_UNCHANGED, 100, "history"},
        {"100*20 150 120", VERDICT_REGRESSED, 100, "history"},
        {"100 101 99 100 60 100 101 99 100 112", VERDICT_REGRESSED, 100, "history"},
    };
    assert_histories(state, cases, G_N_ELEMENTS(cases));
}

static void test_the_baseline_is_the_current_level(void **state) {
    static const Expectation cases[] = {
        {"100*30 50 56", VERDICT_REGRESSED, 50, "history"},
        {"100 101 99 100 101 99 100 101 99 100 50 56", VERDICT_REGRESSED, 50, "history"},
        {"100*15 50*2 100", VERDICT_REGRESSED, 50, "history"},
        {"100*15 150 150", VERDICT_UNCHANGED, 150, "history"},
        {"100*5 200*5 100*5 110", VERDICT_REGRESSED, 100, "history"},
        {"300*6 200*6 100*3 110", VERDICT_REGRESSED, 100, "history"},
    };
    assert_histories(state, cases, G_N_ELEMENTS(cases));
}

static void test_habitual_spikes_need_a_second_run(void **state) {
    static const Expectation cases[] = {
        {"100*5 140 100*5 135 100*5 130", VERDICT_INCONCLUSIVE, 100, "history"},
        {"100*5 140 100*5 135 100*5 130 +130", VERDICT_REGRESSED, 100, "history"},
        {"100*5 140 100*5 135 100*5 200", VERDICT_REGRESSED, 100, "history"},
    };
    assert_histories(state, cases, G_N_ELEMENTS(cases));
}

static void test_runs_at_one_commit_are_evidence(void **state) {
    static const Expectation cases[] = {
        {"100 +101 +99 +100 130", VERDICT_REGRESSED, 100, "history"},
        {"100 +140 +70 +100 130", VERDICT_INCONCLUSIVE, 100, "history"},
        {"100 130 +131 +129", VERDICT_REGRESSED, 100, "history"},
        {"100*5 150 +100", VERDICT_UNCHANGED, 100, "history"},
        {"100*5 100 +100 +150", VERDICT_UNCHANGED, 100, "history"},
    };
    assert_histories(state, cases, G_N_ELEMENTS(cases));
}

static void test_few_runs_rest_on_the_samples(void **state) {
    static const Expectation cases[] = {
        {"99,100,101 129,130,131", VERDICT_REGRESSED, 100, "samples"},
        {"99,100,101 109,110,111", VERDICT_INCONCLUSIVE, 100, "samples"},
        {"80,100,120 90,110,130", VERDICT_INCONCLUSIVE, 100, "samples"},
        {"100,100 100,100", VERDICT_UNCHANGED, 100, "samples"},
        {"129,130,131 99,100,101 119,120,121", VERDICT_INCONCLUSIVE, 100, "samples"},
        {"100 130", VERDICT_REGRESSED, 100, "single"},
        {"100 70", VERDICT_IMPROVED, 100, "single"},
        {"1 1.05", VERDICT_UNCHANGED, 1, "single"},
        {"100 100 130", VERDICT_REGRESSED, 100, "single"},
    };
    assert_histories(state, cases, G_N_ELEMENTS(cases));
}

static void test_zeros_and_extremes(void **state) {
    static const Expectation cases[] = {
        {"0 0", VERDICT_UNCHANGED, 0, "single"},
        {"0*5 0", VERDICT_UNCHANGED, 0, "history"},
        {"0,0 5,5", VERDICT_REGRESSED, 0, "samples"},
        {"0*5 5", VERDICT_REGRESSED, 0, "history"},
        {"5*5 0", VERDICT_IMPROVED, 5, "history"},
        {"0 3 0 4 0 5", VERDICT_INCONCLUSIVE, 0, "history"},
        {"-10*5 -5", VERDICT_REGRESSED, -10, "history"},
        {"1e-300*5 1e300", VERDICT_REGRESSED, 1e-300, "history"},
    };
    assert_histories(state, cases, G_N_ELEMENTS(cases));
}

static void test_a_series_without_a_value_fails_alone(void **state) {
    g_auto(History) history = history_new(state);
    add_commit(&history, "sort/elapsed=1 sort/rate=5");
    add_commit(&history, "sort/elapsed=1 sort/rate");
    assert_string_equal(check(&history, "threshold: 5%")->name, "sort/rate");
    g_autofree char *headline = summary_headline(history.summary);
    assert_contains(headline, "1 failed, 0 improved, 1 unchanged");
    assert_int_equal(summary_exit_code(history.summary, false), EXIT_NOT_MEASURED);
}

static void test_machines_keep_their_own_history(void **state) {
    g_auto(History) history = history_new(state);
    add_commit(&history, "sort/elapsed=1");
    add_run(&history, "slow", "sort/elapsed=9");
    add_commit(&history, "sort/elapsed=2");
    add_run(&history, "slow", "sort/elapsed=9");
    assert_string_equal(check(&history, "threshold: 5%")->machine, "node");
    assert_int_equal(summary_count(history.summary, VERDICT_REGRESSED), 1);
    assert_int_equal(summary_count(history.summary, VERDICT_UNCHANGED), 1);
}

static void accept_step(History *history, const char *label, const char *pattern) {
    g_autoptr(Acceptance) acceptance = acceptance_new(label, pattern, "worth it", "");
    assert_true(store_add_acceptance(history->store, acceptance, NULL));
}

static void test_an_acceptance_excuses_a_step_and_cuts_the_baseline(void **state) {
    g_auto(History) history = history_new(state);
    add_commits(&history, "100*9 150");
    accept_step(&history, "v10", "^other/");
    assert_true(verdict_row_blocks(check(&history, "threshold: 5%")));
    accept_step(&history, "v10", "^sort/");
    assert_string_equal(check(&history, "threshold: 5%")->excuse, "accepted at v10: worth it");
    add_commits(&history, "120");
    assert_int_equal(check(&history, "threshold: 5%")->verdict, VERDICT_IMPROVED);
    add_commits(&history, "200");
    assert_true(verdict_row_blocks(check(&history, "threshold: 5%")));
}

static void test_the_noise_from_before_an_acceptance_still_counts(void **state) {
    g_auto(History) history = history_new(state);
    add_commits(&history, "100 105 96 103 95 104 97 101 99 146");
    accept_step(&history, "v10", "^sort/");
    add_commits(&history, "157");
    const VerdictRow *row = check(&history, "threshold: 5%");
    assert_int_equal(row->verdict, VERDICT_INCONCLUSIVE);
    assert_string_equal(row->method, "history");
    assert_true(row->base == 146);
    add_commits(&history, "220");
    assert_int_equal(check(&history, "threshold: 5%")->verdict, VERDICT_REGRESSED);
}

static void test_a_variance_rule_needs_an_interval_that_excludes_zero(void **state) {
    const char *config = "threshold: off\n"
                         "rules: {tight: {function: variance, criteria: x > 0.01, metrics: sort}}";
    g_auto(History) history = history_new(state);
    add_commits(&history, "100 102 98 100 101 99 103");
    assert_int_equal(check(&history, config)->verdict, VERDICT_INCONCLUSIVE);
    add_commits(&history, "120");
    assert_int_equal(check(&history, config)->verdict, VERDICT_REGRESSED);
    assert_int_equal(history.summary->rows->len, 1);
}

static void test_a_combination_of_stored_rules_has_one_row(void **state) {
    const char *config =
        "threshold: off\n"
        "rules:\n"
        "  slow: {function: variance, criteria: x > 0.1, metrics: elapsed, store: true}\n"
        "  both: {function: multi_rules, criteria: 'label[\"slow\"] >= 2'}";
    g_auto(History) history = history_new(state);
    add_commit(&history, "a/elapsed=1 b/elapsed=1");
    add_commit(&history, "a/elapsed=1 b/elapsed=2");
    assert_int_equal(check(&history, config)->verdict, VERDICT_UNCHANGED);
    add_commit(&history, "a/elapsed=4 b/elapsed=4");
    const VerdictRow *row = check(&history, config);
    assert_true(verdict_row_blocks(row));
    assert_string_equal(row->name, "both");
    assert_string_equal(row->notes->pdata[2], "slow: b/elapsed");
    assert_int_equal(history.summary->rows->len, 1);
}

static void test_failure_check_flags_a_machine_that_lacks_a_series(void **state) {
    g_auto(History) history = history_new(state);
    add_commit(&history, "a/code=0 b/code=0");
    add_run(&history, "dead", "a/code=0");
    const VerdictRow *row =
        check(&history, "rules: {ran: {function: failure_check, criteria: x != 0, metrics: code}}");
    assert_string_equal(row->machine, "dead");
    assert_string_equal(row->name, "b/code");
    assert_int_equal(summary_count(history.summary, VERDICT_REGRESSED), 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_spike_is_not_a_step),
        cmocka_unit_test(test_the_baseline_is_the_current_level),
        cmocka_unit_test(test_habitual_spikes_need_a_second_run),
        cmocka_unit_test(test_runs_at_one_commit_are_evidence),
        cmocka_unit_test(test_few_runs_rest_on_the_samples),
        cmocka_unit_test(test_zeros_and_extremes),
        cmocka_unit_test(test_a_series_without_a_value_fails_alone),
        cmocka_unit_test(test_machines_keep_their_own_history),
        cmocka_unit_test(test_an_acceptance_excuses_a_step_and_cuts_the_baseline),
        cmocka_unit_test(test_the_noise_from_before_an_acceptance_still_counts),
        cmocka_unit_test(test_a_variance_rule_needs_an_interval_that_excludes_zero),
        cmocka_unit_test(test_a_combination_of_stored_rules_has_one_row),
        cmocka_unit_test(test_failure_check_flags_a_machine_that_lacks_a_series),
    };
    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
