#include "tracker/cli/steps/result_file.h"
#include "tracker/superbench/analysis/summary_rule.h"
#include "tracker/superbench/output/json_files.h"
#include "tracker/superbench/output/statistics_view.h"

static const Option baseline_options[] = {
    {"summary-rule-file", "FILE", "The summary rules, which choose and pool the metrics", "sr"},
    {"diagnosis-rule-file", "FILE", "Drop the values that break these rules", "dr"},
    {"baseline-file", "FILE", "Keep this earlier file's entries, except those of -1", "b"},
    {"strict", NULL, "Exit with 1 on a warning", NULL},
    {0},
};

static const ResultKind baseline_kind = {"baseline", RESULT_JSON, RESULT_JSON, "summary-rule-file"};

static FleetBaselines *compute(const ResultFile *file, const Arguments *arguments, GError **error) {
    const char *rule_path = arguments_value(arguments, "diagnosis-rule-file");
    const char *earlier_path = arguments_value(arguments, "baseline-file");
    g_autoptr(GPtrArray) rules = rule_path != NULL ? rules_load_superbench(rule_path, error) : NULL;
    if (rule_path != NULL && rules == NULL) {
        return NULL;
    }
    g_autoptr(BaselineFile) earlier =
        earlier_path != NULL ? baseline_file_load(earlier_path, error) : NULL;
    if (earlier_path != NULL && earlier == NULL) {
        return NULL;
    }
    g_autoptr(GPtrArray) summary_rules = summary_rules_load(file->rule_path, error);
    g_autoptr(RawData) data = summary_rules != NULL ? raw_data_load(file->data_path, error) : NULL;
    BaselineRequest request = {data, summary_rules, rules, earlier, file->decimals};
    return data != NULL ? fleet_baselines_new(&request, error) : NULL;
}

static void report(const ResultFile *file, const FleetBaselines *baselines, bool as_json) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_object) json = as_json ? json_object_new_object() : NULL;
    Terminal terminal = terminal_detect(stdout);
    if (as_json) {
        baselines_view_put_json(baselines, json);
    } else {
        baselines_view_render(baselines, &terminal, text);
    }
    result_file_report(file, baselines->warnings, text, json);
}

static ExitCode run_generate_baseline(const Arguments *arguments, GError **error) {
    g_auto(ResultFile) file = {0};
    if (!result_file_plan(&file, &baseline_kind, arguments, error)) {
        return EXIT_BAD_INPUT;
    }
    g_autoptr(FleetBaselines) baselines = compute(&file, arguments, error);
    if (baselines == NULL || !result_file_open(&file, error)) {
        return EXIT_BAD_INPUT;
    }
    json_files_write_baselines(baselines, file.output.stream);
    if (!output_file_finish(&file.output, error)) {
        return EXIT_BAD_INPUT;
    }
    report(&file, baselines, arguments_has(arguments, "json"));
    return baselines->warnings->len > 0 && arguments_has(arguments, "strict") ? EXIT_REGRESSION
                                                                              : EXIT_PASS;
}

const Command result_generate_baseline_command = {
    .name = "result generate-baseline",
    .operands = "-d FILE -sr FILE",
    .summary = "Work out baselines from SuperBench's raw data",
    .description =
        "Takes the place of `sb result generate-baseline`, and writes the same baseline.json.\n"
        "A baseline is the fleet's mean; with -dr, the mean without the outliers.",
    .option_groups = {raw_data_options, baseline_options, result_file_options},
    .run = run_generate_baseline,
};
