#include "base/text/quantity.h"
#include "tracker/analysis/changes/selection.h"
#include "tracker/cli/output/messages.h"
#include "tracker/cli/steps/series_choice.h"
#include "tracker/cli/steps/stored_history.h"
#include "tracker/report/history/changes_view.h"

#include <string.h>

static const Option changes_options[] = {
    {"input", "FILE", "Read a CSV of series,index,value instead of the store; - is stdin", NULL},
    {"threshold", "PERCENT", "Only changes of at least this size, such as 5%", NULL},
    {"limit", "N", "Only changes within the last N points of each series", "n"},
    {"all", NULL, "Include the metrics that do not gate", NULL},
    {"each-index", NULL, "Follow every rank, channel or card instead of their mean", NULL},
    {0},
};

// A row at a time: a file of noise can have more changes than is wise to hold as one json-c value.
static void print_rows(const Changes *changes, MoveKind kind) {
    const char *separator = "";
    for (guint i = 0; i < changes->groups->len; i++) {
        const ChangeGroup *group = changes->groups->pdata[i];
        for (guint j = 0; group->kind == kind && j < group->changes->len; j++) {
            g_autoptr(json_object) row = change_to_json(group->changes->pdata[j]);
            fputs(separator, stdout);
            print_json(row);
            separator = ",";
        }
    }
}

// Returns how many series were chosen.
static guint print_changes(Changes *changes, ChangeSelection *selection,
                           const Arguments *arguments) {
    change_selection_apply(selection, changes);
    guint series_count = selection->series_count;
    guint short_count = selection->short_count;
    if (arguments_has(arguments, "json")) {
        printf("{\n\"series_count\": %u,\n\"changes\": [\n", series_count);
        print_rows(changes, MOVE_STEP);
        puts("],\n\"drifts\": [");
        print_rows(changes, MOVE_DRIFT);
        puts("]\n}");
    } else if (series_count > 0) {
        Terminal terminal = terminal_detect(stdout);
        g_autoptr(GString) out = g_string_new(NULL);
        const char *path = arguments_value(arguments, "input");
        changes_render(changes, g_strcmp0(path, "-") == 0 ? "stdin" : path, series_count, &terminal,
                       out);
        print_rendered(out);
    }
    if (short_count > 0) {
        print_status("%u series ha%s fewer than %d points, which is too few to be sure.",
                     short_count, short_count == 1 ? "s" : "ve", FEWEST_TELLING_POINTS);
    }
    if (selection->omitted_count > 0) {
        print_status("Left out: %u change%s of minor series, such as CPU time; --series or --all "
                     "shows them.",
                     selection->omitted_count, selection->omitted_count == 1 ? "" : "s");
    }
    return series_count;
}

static bool refuse_store_options(const Arguments *arguments, GError **error) {
    static const char *const options[] = {"benchmark", "variant", "machine"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (arguments_has(arguments, options[i])) {
            g_set_error(error, USAGE_ERROR, 0,
                        "--%s chooses from the store; with --input, use --series REGEX",
                        options[i]);
            return false;
        }
    }
    if (arguments_operand(arguments, 0)) {
        g_set_error(error, USAGE_ERROR, 0, "a file has no revisions; leave out '%s' or --input",
                    arguments_operand(arguments, 0));
        return false;
    }
    return true;
}

static bool report_on_file(const Arguments *arguments, ChangeSelection *selection, GError **error) {
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) series =
        refuse_store_options(arguments, error)
            ? series_file_read(arguments_value(arguments, "input"), warnings, error)
            : NULL;
    if (!series) {
        return false;
    }
    print_warnings(warnings);
    g_autoptr(Changes) changes = changes_find_in_file(series);
    if (print_changes(changes, selection, arguments) == 0) {
        print_warning(series->len > 0 ? "no series in the file matches --series"
                                      : "the file has no values");
    }
    return true;
}

static bool has_gating_series(const History *history) {
    for (guint i = 0; i < history->series->len; i++) {
        if (!((const HistorySeries *)history->series->pdata[i])->incidental) {
            return true;
        }
    }
    return false;
}

static bool report_on_store(const Arguments *arguments, const SeriesChoice *choice,
                            ChangeSelection *selection, GError **error) {
    const char *pattern = arguments_value(arguments, "series");
    bool names_an_index = pattern && strchr(pattern, ':');
    HistoryQuery query = {.fold = !arguments_has(arguments, "each-index") && !names_an_index};
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    g_auto(StoredHistory) stored = {0};
    if (!stored_history_load(&stored, workspace, query, error)) {
        return false;
    }
    selection->omit_incidental =
        !pattern && !arguments_has(arguments, "all") && has_gating_series(stored.history);
    g_autoptr(Changes) changes = changes_find(stored.history);
    if (print_changes(changes, selection, arguments) > 0) {
        return true;
    }
    if (stored.history->timeline->left_out > 0 && stored.history->series->len == 0) {
        print_status("Only other branches have results; name one, as in `paceline changes main`.");
    } else if (stored.history->series->len == 0) {
        stored_history_print_first_steps();
    }
    return series_choice_warn(choice, stored.store, error);
}

static ExitCode run_changes(const Arguments *arguments, GError **error) {
    g_auto(SeriesChoice) choice = {0};
    ChangeSelection selection = {.limit = G_MAXINT};
    const char *threshold = arguments_value(arguments, "threshold");
    if (threshold && !quantity_parse_threshold(threshold, &selection.least_size, error)) {
        g_prefix_error(error, "--threshold: ");
        return EXIT_BAD_INPUT;
    }
    if (!arguments_integer(arguments, "limit", 1, G_MAXINT, &selection.limit, error) ||
        !series_choice_init(&choice, arguments, error)) {
        return EXIT_BAD_INPUT;
    }
    selection.filter = choice.filter;
    bool ok = arguments_has(arguments, "input")
                  ? report_on_file(arguments, &selection, error)
                  : report_on_store(arguments, &choice, &selection, error);
    return ok ? EXIT_PASS : EXIT_BAD_INPUT;
}

const Command changes_command = {
    .name = "changes",
    .operands = "[REV]",
    .summary = "Find where each series stepped or drifted",
    .description =
        "Looks at the whole history of REV, or of HEAD, on every machine. It tells which\n"
        "steps were accepted or undone, and which came with a new compiler, new flags or a\n"
        "slower machine. It judges nothing: `paceline check` does.",
    .option_groups = {series_options, changes_options, selection_options},
    .max_operands = 1,
    .run = run_changes,
};
