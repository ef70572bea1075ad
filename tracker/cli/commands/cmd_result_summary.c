#include "tracker/cli/steps/result_file.h"
#include "tracker/superbench/analysis/summary_rule.h"
#include "tracker/superbench/output/excel.h"
#include "tracker/superbench/output/markup.h"
#include "tracker/superbench/output/statistics_view.h"

static const Option summary_options[] = {
    {"rule-file", "FILE", "The summary rules, in YAML", "r"},
    {"output-file-format", "FORMAT", "md (the default), html or excel", NULL},
    {"strict", NULL, "Exit with 1 if a pattern selects nothing", NULL},
    {0},
};

static const ResultKind summary_kind = {"results-summary", RESULT_MARKDOWN, RESULT_HTML,
                                        "rule-file"};

static bool write_file(ResultFile *file, const FleetStatistics *statistics, GError **error) {
    if (!result_file_open(file, error)) {
        return false;
    }
    if (file->format != RESULT_EXCEL) {
        markup_write_statistics(file->format == RESULT_HTML ? &markup_html : &markup_markdown,
                                statistics, file->decimals, file->output.stream);
    } else if (!excel_write_statistics(statistics, file->decimals, result_file_open_name(file),
                                       error)) {
        g_prefix_error(error, "%s: ", file->path);
        return false;
    }
    return output_file_finish(&file->output, error);
}

static void report(const ResultFile *file, const FleetStatistics *statistics, bool as_json) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_object) json = as_json ? json_object_new_object() : NULL;
    Terminal terminal = terminal_detect(stdout);
    if (as_json) {
        statistics_view_put_json(statistics, json);
    } else {
        statistics_view_render(statistics, file->decimals, &terminal, text);
    }
    result_file_report(file, statistics->warnings, text, json);
}

static ExitCode run_summary(const Arguments *arguments, GError **error) {
    g_auto(ResultFile) file = {0};
    if (!result_file_plan(&file, &summary_kind, arguments, error)) {
        return EXIT_BAD_INPUT;
    }
    g_autoptr(GPtrArray) rules = summary_rules_load(file.rule_path, error);
    g_autoptr(RawData) data = rules != NULL ? raw_data_load(file.data_path, error) : NULL;
    g_autoptr(FleetStatistics) statistics =
        data != NULL ? fleet_statistics_new(data, rules, error) : NULL;
    if (statistics == NULL || !write_file(&file, statistics, error)) {
        return EXIT_BAD_INPUT;
    }
    report(&file, statistics, arguments_has(arguments, "json"));
    return statistics->warnings->len > 0 && arguments_has(arguments, "strict") ? EXIT_REGRESSION
                                                                               : EXIT_PASS;
}

const Command result_summary_command = {
    .name = "result summary",
    .operands = "-d FILE -r FILE",
    .summary = "Give a fleet's statistics from SuperBench's raw data",
    .description =
        "Takes the place of `sb result summary`, and writes the same results-summary file.",
    .option_groups = {raw_data_options, summary_options, result_file_options},
    .run = run_summary,
};
