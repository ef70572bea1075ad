#include "tracker/cli/output/messages.h"
#include "tracker/cli/output/output_file.h"
#include "tracker/cli/steps/series_choice.h"
#include "tracker/cli/steps/workspace.h"
#include "tracker/formats/export/export.h"

static const Option export_options[] = {
    {"format", "FORMAT", "csv or jsonl; by default as the output's name ends, else csv", NULL},
    {"output", "FILE", "Write to FILE instead of stdout", "o"},
    {0},
};

static const ExportFormat *choose_format(const Arguments *arguments, GError **error) {
    static const ExportFormat *const formats[] = {&export_csv, &export_jsonl};
    const char *name = arguments_value(arguments, "format");
    const char *output = arguments_value(arguments, "output");
    if (!name) {
        return output && g_str_has_suffix(output, ".jsonl") ? &export_jsonl : &export_csv;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_ascii_strcasecmp(name, formats[i]->name) == 0) {
            return formats[i];
        }
    }
    g_set_error(error, USAGE_ERROR, 0, "--format must be csv or jsonl, not '%s'", name);
    return NULL;
}

static void print_written(const char *name, const ExportFormat *format, int64_t row_count,
                          bool as_json) {
    if (!as_json) {
        print_status("Wrote %" G_GINT64_FORMAT " row%s to %s", row_count, row_count == 1 ? "" : "s",
                     name);
        return;
    }
    g_autoptr(json_object) object = json_object_new_object();
    json_put_text(object, "output", name);
    json_put_text(object, "format", format->name);
    json_put_integer(object, "row_count", row_count);
    print_json(object);
}

static ExitCode run_export(const Arguments *arguments, GError **error) {
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    g_auto(SeriesChoice) choice = {0};
    g_auto(OutputFile) output = {0};
    const ExportFormat *format = choose_format(arguments, error);
    Store *store = format ? workspace_results(workspace, error) : NULL;
    if (!store || !series_choice_init(&choice, arguments, error) ||
        !output_file_open(&output, arguments_value(arguments, "output"), store_path(store),
                          error)) {
        return EXIT_BAD_INPUT;
    }
    bool as_json = arguments_has(arguments, "json");
    bool to_file = output.stream != stdout;
    int64_t row_count = 0;
    if (!export_store(store, &choice.filter, as_json && !to_file ? &export_json : format,
                      output.stream, &row_count, error) ||
        !output_file_finish(&output, error) ||
        (row_count == 0 && !series_choice_warn(&choice, store, error))) {
        return EXIT_BAD_INPUT;
    }
    if (to_file) {
        print_written(output.name, format, row_count, as_json);
    }
    return EXIT_PASS;
}

const Command export_command = {
    .name = "export",
    .operands = "",
    .summary = "Write the stored samples as CSV or JSON lines",
    .description = "Each sample is a row, and each failure a row without a value. Retracted runs\n"
                   "are left out.",
    .option_groups = {export_options, series_options, selection_options},
    .run = run_export,
};
