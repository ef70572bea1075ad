#include "tracker/cli/output/verdicts.h"
#include "tracker/cli/steps/comparing.h"

static ExitCode run(const Arguments *arguments, GError **error) {
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    Sides sides;
    g_auto(GStrv) names = comparing_sides(workspace, "compare", &sides, error);
    g_autoptr(Summary) summary = names ? comparing_run(workspace, &sides, error) : NULL;
    return summary ? verdicts_print(summary, arguments) : EXIT_BAD_INPUT;
}

const Command compare_command = {
    .name = "compare",
    .operands = "BASE [HEAD] [-- PROGRAM ARG...]",
    .summary = "Build two commits, time them in pairs and judge the change",
    .description = "HEAD defaults to the working tree. Pairs are timed until every series has a\n"
                   "verdict or its budget is spent. When nothing changed, the chance of any\n"
                   "regression being reported is at most 1%.\n\n"
                   "No config is needed:  paceline compare main --build make -- ./program ARGS",
    .option_groups = {comparing_options, variant_options, strict_options, verdicts_options,
                      measuring_options, selection_options},
    .max_operands = 2,
    .takes_program = true,
    .run = run,
};
