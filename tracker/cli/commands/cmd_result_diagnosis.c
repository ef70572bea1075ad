#include "tracker/cli/steps/result_file.h"
#include "tracker/superbench/output/diagnosis_view.h"
#include "tracker/superbench/output/excel.h"
#include "tracker/superbench/output/json_files.h"
#include "tracker/superbench/output/markup.h"

static const Option diagnosis_options[] = {
    {"rule-file", "FILE", "The diagnosis rules, in YAML", "r"},
    {"baseline-file", "FILE", "The baselines of the variance rules, in JSON", "b"},
    {"output-file-format", "FORMAT", "excel (the default), json, jsonl, md or html", NULL},
    {"output-all", NULL, "Write every node, with its raw values", NULL},
    {"strict", NULL, "Exit with 1 on a defective node or a missing metric", NULL},
    {0},
};

static const ResultKind diagnosis_kind = {"diagnosis_summary", RESULT_EXCEL, RESULT_JSON_LINES,
                                          "rule-file"};

static bool write_file(ResultFile *file, const Diagnosis *diagnosis, bool all, GError **error) {
    bool is_markup = file->format == RESULT_MARKDOWN || file->format == RESULT_HTML;
    g_autoptr(DiagnosisTable) table =
        diagnosis_table_new(diagnosis, all, is_markup ? file->decimals : 0);
    if (!result_file_open(file, error)) {
        return false;
    }
    FILE *stream = file->output.stream;
    if (is_markup) {
        markup_write_diagnosis(file->format == RESULT_HTML ? &markup_html : &markup_markdown, table,
                               stream);
    } else if (file->format == RESULT_JSON) {
        json_files_write_array(table, stream);
    } else if (file->format == RESULT_JSON_LINES) {
        json_files_write_lines(table, stream);
    } else if (!excel_write_diagnosis(table, result_file_open_name(file), error)) {
        g_prefix_error(error, "%s: ", file->path);
        return false;
    }
    return output_file_finish(&file->output, error);
}

static void report(const ResultFile *file, const Diagnosis *diagnosis, bool as_json) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_object) json = as_json ? json_object_new_object() : NULL;
    Terminal terminal = terminal_detect(stdout);
    if (as_json) {
        diagnosis_view_put_json(diagnosis, json);
    } else {
        diagnosis_view_render(diagnosis, &terminal, text);
    }
    result_file_report(file, diagnosis->warnings, text, json);
}

static ExitCode run_diagnosis(const Arguments *arguments, GError **error) {
    g_auto(ResultFile) file = {0};
    if (!result_file_plan(&file, &diagnosis_kind, arguments, error)) {
        return EXIT_BAD_INPUT;
    }
    const char *baseline_path = arguments_value(arguments, "baseline-file");
    g_autoptr(GPtrArray) rules = rules_load_superbench(file.rule_path, error);
    g_autoptr(BaselineFile) baselines =
        rules != NULL && baseline_path != NULL ? baseline_file_load(baseline_path, error) : NULL;
    if (rules == NULL || (baseline_path != NULL && baselines == NULL)) {
        return EXIT_BAD_INPUT;
    }
    g_autoptr(RawData) data = raw_data_load(file.data_path, error);
    g_autoptr(Diagnosis) diagnosis =
        data != NULL ? diagnosis_run(data, rules, baselines, error) : NULL;
    if (diagnosis == NULL ||
        !write_file(&file, diagnosis, arguments_has(arguments, "output-all"), error)) {
        return EXIT_BAD_INPUT;
    }
    report(&file, diagnosis, arguments_has(arguments, "json"));
    bool faultless = diagnosis->defective_count == 0 && diagnosis->incomplete_count == 0 &&
                     diagnosis->unmatched_count == 0;
    return faultless || !arguments_has(arguments, "strict") ? EXIT_PASS : EXIT_REGRESSION;
}

const Command result_diagnosis_command = {
    .name = "result diagnosis",
    .operands = "-d FILE -r FILE",
    .summary = "Find the defective nodes in SuperBench's raw data",
    .description =
        "Takes the place of `sb result diagnosis`, and writes the same diagnosis_summary file.\n"
        "As there, defective nodes do not change the exit code, unless you give --strict.",
    .option_groups = {raw_data_options, diagnosis_options, result_file_options},
    .run = run_diagnosis,
};
