#include "tracker/cli/output/messages.h"
#include "tracker/cli/steps/comparing.h"
#include "tracker/cli/steps/series_choice.h"
#include "tracker/measure/bisect/bisection.h"
#include "tracker/report/bisect/view.h"
#include "tracker/report/bisect/wording.h"

static const Option bisect_options[] = {
    {"series", "REGEX", "Follow the series that moved most among those that match", NULL},
    {"first-parent", NULL, "Blame a merge, and do not go down into its branch", NULL},
    {"restart", NULL, "Measure afresh, and do not resume an interrupted search", NULL},
    {"strict", NULL, "Fail if noise leaves a part of the answer open", NULL},
    {0},
};

static void show_trial(const Commit *base, const Commit *head, const Trial *trial, bool resumed,
                       G_GNUC_UNUSED void *data) {
    g_autofree char *commits = base ? bisect_describe_range(base, head) : commit_short_id(head->id);
    g_autofree char *outcome = bisect_describe_trial(trial);
    print_status("%s: %s%s", commits, outcome, resumed ? "; known from before" : "");
}

static Bisection *find_range(Workspace *workspace, GError **error) {
    Repo *repo = workspace_repo(workspace, error);
    g_auto(GStrv) ends = repo ? comparing_operands(workspace, error) : NULL;
    PathShape shape = PATH_FORWARD;
    GPtrArray *path =
        ends ? path_between(repo, ends[0], ends[1] ? ends[1] : "HEAD", &shape, error) : NULL;
    return path ? bisection_new(path, shape) : NULL;
}

static bool search(Workspace *workspace, Bisection *bisection, GError **error) {
    const Arguments *arguments = workspace_arguments(workspace);
    g_autoptr(ProgressDisplay) display = progress_display_new();
    g_autofree char *config_path = comparing_own_config_path(workspace);
    g_auto(SeriesChoice) choice = {0};
    BisectionRequest request = {
        .own = {config_path, arguments_value(arguments, "profile"), .always = true},
        .first_parent = arguments_has(arguments, "first-parent"),
        .restart = arguments_has(arguments, "restart"),
        .tried = show_trial,
    };
    SessionSetup setup;
    request.times_identical = arguments_has(arguments, "force");
    if (!arguments_duration(arguments, "budget", &request.budget_s, error) ||
        !series_choice_init(&choice, arguments, error) ||
        !measuring_setup(workspace, display, &setup, error)) {
        return false;
    }
    // A step is a matter of the threshold alone.
    Config judged_by = *setup.config;
    judged_by.rules = NULL;
    g_autoptr(Judge) judge = comparing_judge(&judged_by, arguments, error);
    g_autoptr(Session) session = judge ? measuring_session(workspace, &setup, error) : NULL;
    request.judge = judge;
    request.pattern = choice.pattern;
    return session != NULL && bisection_run(session, &request, bisection, error);
}

static ExitCode run(const Arguments *arguments, GError **error) {
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    g_autoptr(Bisection) bisection = find_range(workspace, error);
    // What was found before an interrupt or --max-time is still shown.
    if (bisection == NULL ||
        (!search(workspace, bisection, error) && (*error)->domain != RUNNER_ERROR)) {
        return EXIT_BAD_INPUT;
    }
    if (arguments_has(arguments, "json")) {
        g_autoptr(json_object) object = bisect_to_json(bisection);
        print_json(object);
    } else {
        Terminal terminal = terminal_detect(stdout);
        g_autoptr(GString) out = g_string_new(NULL);
        g_autofree char *options = measuring_options_again(arguments);
        bisect_render(bisection, options, &terminal, out);
        print_rendered(out);
    }
    return bisection_exit_code(bisection, arguments_has(arguments, "strict"));
}

const Command bisect_command = {
    .name = "bisect",
    .operands = "GOOD [BAD] [-- PROGRAM ARG...]",
    .summary = "Find the commits that made a series slower",
    .description =
        "BAD defaults to HEAD. Commits are built in the cache and timed in pairs, and\n"
        "each culprit is confirmed against its parent. --budget is for each comparison.\n"
        "After an interrupt, the same command goes on where it stopped.\n\n"
        "No config is needed:  paceline bisect v1.0 main --build make -- ./program ARGS",
    .option_groups = {bisect_options, comparing_options, measuring_options, selection_options},
    .min_operands = 1,
    .max_operands = 2,
    .takes_program = true,
    .run = run,
};
