#include "tracker/cli/output/messages.h"
#include "tracker/cli/steps/series_choice.h"
#include "tracker/cli/steps/stored_history.h"
#include "tracker/report/history/history_view.h"

#define DEFAULT_TABLE_POINTS 20

static const Option history_options[] = {
    {"limit", "N", "Only the last N points of each series", "n"},
    {"all", NULL, "Include other branches, and the metrics that do not gate", NULL},
    {"each-index", NULL, "List every rank, channel or card instead of their mean", NULL},
    {0},
};

// A series at a time: a million points as one json-c value would take gigabytes.
static void print_as_json(const History *history, const Timeline *timeline) {
    printf("{\n\"commits_left_out\": %u,\n\"series\": [\n", timeline->left_out);
    for (guint i = 0; i < history->series->len; i++) {
        g_autoptr(json_object) series = history_series_to_json(history->series->pdata[i]);
        fputs(i > 0 ? "," : "", stdout);
        print_json(series);
    }
    puts("]\n}");
}

static void print_as_text(const History *history, guint limit) {
    Terminal terminal = terminal_detect(stdout);
    g_autoptr(GString) out = g_string_new(NULL);
    if (history_has_one_name(history)) {
        for (guint i = 0; i < history->series->len; i++) {
            g_string_append(out, i > 0 ? "\n" : "");
            history_render_series(history->series->pdata[i], limit ? limit : DEFAULT_TABLE_POINTS,
                                  &terminal, out);
        }
    } else {
        history_render_overview(history, &terminal, out);
    }
    print_rendered(out);
}

static void print_hints(const History *history, const Timeline *timeline) {
    if (history->omitted_count > 0) {
        print_status(
            "Left out: %u minor series, such as CPU time and memory; --series or --all shows them.",
            history->omitted_count);
    }
    if (timeline->left_out > 0) {
        print_status("Left out: %u measured commit%s on other branches; --all shows every branch.",
                     timeline->left_out, timeline->left_out == 1 ? "" : "s");
    } else if (timeline->commits->len == 0) {
        stored_history_print_first_steps();
    }
}

static ExitCode run_history(const Arguments *arguments, GError **error) {
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    g_auto(SeriesChoice) choice = {0};
    int limit = 0;
    if (!arguments_integer(arguments, "limit", 1, G_MAXINT, &limit, error) ||
        !series_choice_init(&choice, arguments, error)) {
        return EXIT_BAD_INPUT;
    }
    bool as_json = arguments_has(arguments, "json");
    HistoryQuery query = {.filter = choice.filter,
                          .all_branches = arguments_has(arguments, "all"),
                          .fold = !arguments_has(arguments, "each-index"),
                          .omit_incidental =
                              !as_json && !choice.pattern && !arguments_has(arguments, "all"),
                          .limit = (guint)limit};
    g_auto(StoredHistory) stored = {0};
    if (!stored_history_load(&stored, workspace, query, error) ||
        (stored.history->series->len == 0 && !series_choice_warn(&choice, stored.store, error))) {
        return EXIT_BAD_INPUT;
    }
    if (as_json) {
        print_as_json(stored.history, stored.history->timeline);
    } else {
        print_as_text(stored.history, query.limit);
    }
    print_hints(stored.history, stored.history->timeline);
    return EXIT_PASS;
}

const Command history_command = {
    .name = "history",
    .operands = "[REV]",
    .summary = "Show each series over commits",
    .description =
        "Follows the first parents of REV, or of HEAD, on every machine. When the options\n"
        "leave one series, it gets a larger plot and a table of its commits and runs.",
    .option_groups = {series_options, history_options, selection_options},
    .max_operands = 1,
    .run = run_history,
};
