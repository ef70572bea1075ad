#include "tests/unit/support/testing.h"
#include "tracker/rules/engine/baseline_file.h"
#include "tracker/rules/engine/engine.h"

#include <math.h>
#include <string.h>

static const char *const columns[] = {"copy/bw:0",   "copy/bw:1",   "copy:peer/bw",
                                      "copy/status", "gemm/a[0]+b", "uptime"};
static const double baselines[] = {100, 100, 0, NAN, NAN, NAN};

static GPtrArray *parse(const char *text, Dialect dialect, GError **error) {
    g_autoptr(YamlTree) tree =
        yaml_tree_parse(text, strlen(text), "rules.yaml", YAML_REPEATS_LAST_WINS, NULL);
    assert_non_null(tree);
    return rules_parse(yaml_tree_root(tree), dialect, error);
}

// The findings as "KIND subject category;", after "defective;" if the node is.
static void assert_findings(const char *rules_text, const double *values, const char *expected) {
    static const char *const kinds[] = {"violation", "missing", "unmatched", "combination",
                                        "no-baseline"};
    g_autoptr(GPtrArray) rules = parse(rules_text, DIALECT_SUPERBENCH, NULL);
    g_autoptr(Engine) engine = engine_new(rules, columns, G_N_ELEMENTS(columns));
    g_autoptr(Outcome) outcome = outcome_new(engine);
    engine_evaluate(engine, baselines, deviation_from_baselines, baselines, outcome);
    engine_evaluate(engine, values, deviation_from_baselines, baselines, outcome);
    g_autoptr(GString) found = g_string_new(outcome->defective ? "defective;" : "");
    for (guint i = 0; i < outcome->findings->len; i++) {
        const RuleFinding *finding = &g_array_index(outcome->findings, RuleFinding, i);
        g_string_append_printf(found, "%s %s %s;", kinds[finding->kind], finding->subject,
                               finding->category);
    }
    assert_string_equal(found->str, expected);
}

static guint count_selected(const char *pattern, Dialect dialect) {
    g_autofree char *text =
        g_strdup_printf("r: {store: yes, categories: c, metrics: '%s'}", pattern);
    g_autoptr(GPtrArray) rules = parse(text, dialect, NULL);
    g_autoptr(Engine) engine = engine_new(rules, columns, G_N_ELEMENTS(columns));
    return engine_selected(engine, rules->pdata[0])->len;
}

static void test_dialects_select_differently(G_GNUC_UNUSED void **state) {
    assert_int_equal(count_selected("copy/bw", DIALECT_SUPERBENCH), 2);
    assert_int_equal(count_selected("copy:*.*/bw", DIALECT_SUPERBENCH), 3);
    assert_int_equal(count_selected("gemm/a[0]+b", DIALECT_SUPERBENCH), 1);
    assert_int_equal(count_selected(".*/bw", DIALECT_SUPERBENCH), 0);
    assert_int_equal(count_selected(".*/bw", DIALECT_PACELINE), 3);
    assert_int_equal(count_selected("uptime", DIALECT_SUPERBENCH), 0);
    assert_int_equal(count_selected("time", DIALECT_PACELINE), 1);
}

static void test_variance_needs_a_value_and_a_baseline(G_GNUC_UNUSED void **state) {
    const char *rules = "r: {function: variance, criteria: x<-0.05, categories: BW,"
                        "    metrics: 'copy:*.*/bw'}";
    assert_findings(rules, (double[]){94, 95, NAN, 0, 0, 0},
                    "defective;violation copy/bw:0 BW;missing copy:peer/bw FailedTest;");
    assert_findings(rules, (double[]){NAN, 95, 7, 0, 0, 0},
                    "missing copy/bw:0 FailedTest;no-baseline copy:peer/bw ;");
}

static void test_failure_check_counts_what_is_absent(G_GNUC_UNUSED void **state) {
    const char *status =
        "r: {function: failure_check, criteria: x!=0, categories: F, metrics: copy/status}";
    assert_findings(status, (double[]){0, 0, 0, 0, 0, 0}, "");
    assert_findings(status, (double[]){0, 0, 0, 3, 0, 0}, "defective;violation copy/status F;");
    assert_findings(status, (double[]){0, 0, 0, NAN, 0, 0},
                    "defective;missing copy/status FailedTest;");
    assert_findings("r: {function: failure_check, criteria: x!=0, categories: F, metrics: a/b}",
                    baselines, "defective;unmatched a/b F;");
}

static void test_stored_rules_only_feed_later_ones(G_GNUC_UNUSED void **state) {
    const char *counts =
        "low: {function: value, criteria: x<50, store: true, categories: L, metrics: copy/bw}\n"
        "both: {function: multi_rules, criteria: 'label[\"low\"]>=2', categories: B}";
    assert_findings(counts, (double[]){40, 60, 0, 0, 0, 0}, "violation copy/bw:0 ;");
    assert_findings(counts, (double[]){40, 40, 0, 0, 0, 0},
                    "defective;violation copy/bw:0 ;violation copy/bw:1 ;combination both B;");
    const char *values = "v: {store: true, categories: V, metrics: 'copy:*.*/bw'}\n"
                         "spread: {function: multi_rules, categories: S, criteria: "
                         "\"min(label['v'].values())/max(label['v'].values())<0.9\"}";
    assert_findings(values, (double[]){NAN, 80, 100, 0, 0, 0}, "defective;combination spread S;");
    assert_findings(values, (double[]){NAN, NAN, NAN, 0, 0, 0}, "");
}

static void assert_refused(const char *text, Dialect dialect, const char *cause) {
    g_autoptr(GError) error = NULL;
    assert_null(parse(text, dialect, &error));
    assert_contains(error->message, cause);
}

static void test_bad_rules_are_refused_with_their_line(G_GNUC_UNUSED void **state) {
    const char *extra = "r:\n store: true\n categories:\n metrics: a/b\n severty: warn";
    g_autoptr(GPtrArray) lenient = parse(extra, DIALECT_SUPERBENCH, NULL);
    assert_non_null(lenient);
    assert_refused(extra, DIALECT_PACELINE,
                   "rules.yaml:5: unknown key 'severty'; did you mean 'severity'?");
    assert_refused("r: {store: true, metrics: a/b}", DIALECT_SUPERBENCH, "no 'categories'");
    assert_refused("r: {function: varience}", DIALECT_PACELINE, "did you mean 'variance'?");
    assert_refused("r: {function: value, metrics: a}", DIALECT_PACELINE, "no 'criteria'");
    assert_refused("r: {store: true, metrics: '*a'}", DIALECT_PACELINE, "not a valid regex");
    assert_refused("r: {store: true, metrics: a, categories: [x]}", DIALECT_PACELINE, "one name");
    assert_refused("r: {function: variance, criteria: x>0, metrics: a, baseline: O3}",
                   DIALECT_PACELINE, "{variant: NAME}");
    assert_refused("m: {function: multi_rules, criteria: 'label[\"s\"]>0'}\n"
                   "s: {store: true, metrics: a}",
                   DIALECT_PACELINE, "rules.yaml:1: criteria of rule 'm': 's' is not an earlier");
}

static BaselineFile *load_baseline(const char *folder, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, "baseline.json", NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    return baseline_file_load(path, error);
}

static void test_baseline_file_has_one_fall_back(void **state) {
    g_autoptr(BaselineFile) file =
        load_baseline(*state,
                      "\xEF\xBB\xBF{\"a/x:1\": 1, \"a/x\": 2.5,\r\n\"a\": 3, \"a/x:2\": null, "
                      "\"b/y\": \"1.3e-05\","
                      "\"b/z\": \"fast\"}\r\n",
                      NULL);
    assert_near(baseline_file_lookup(file, "a/x:1"), 1, 0);
    assert_near(baseline_file_lookup(file, "a/x:0"), 2.5, 0);
    assert_near(baseline_file_lookup(file, "a/other"), 3, 0);
    assert_near(baseline_file_lookup(file, "a:ib/other"), 3, 0);
    assert_near(baseline_file_lookup(file, "b/y"), 1.3e-5, 0);
    assert_true(isnan(baseline_file_lookup(file, "a/other:0")));
    assert_true(isnan(baseline_file_lookup(file, "a/x:2")));
    assert_true(isnan(baseline_file_lookup(file, "b/z")));
}

static void test_bad_baseline_files_are_refused_with_their_line(void **state) {
    static const char *const cases[][2] = {
        {"", "baseline.json:1: "},
        {"[1,\n2]", "baseline.json:1: not a JSON object"},
        {"{\"a\": 1,\n\"b\" 2}", "baseline.json:2: "},
        {"{\"a\": 1}\n{\"a\": 2}", "baseline.json:2: more text"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(load_baseline(*state, cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_dialects_select_differently),
        cmocka_unit_test(test_variance_needs_a_value_and_a_baseline),
        cmocka_unit_test(test_failure_check_counts_what_is_absent),
        cmocka_unit_test(test_stored_rules_only_feed_later_ones),
        cmocka_unit_test(test_bad_rules_are_refused_with_their_line),
        cmocka_unit_test(test_baseline_file_has_one_fall_back),
        cmocka_unit_test(test_bad_baseline_files_are_refused_with_their_line),
    };
    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
