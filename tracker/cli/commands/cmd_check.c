#include "tracker/cli/output/verdicts.h"
#include "tracker/cli/steps/checking.h"

static ExitCode run_check(const Arguments *arguments, GError **error) {
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    g_autoptr(Summary) summary =
        checking_summary(workspace, arguments_operand(arguments, 0), error);
    return summary != NULL ? verdicts_print(summary, arguments) : EXIT_BAD_INPUT;
}

const Command check_command = {
    .name = "check",
    .operands = "[REV]",
    .summary = "Apply the threshold and the rules to stored results",
    .description =
        "Judges the stored runs of REV by the level and the spread of the runs at up to 20\n"
        "earlier commits, on every machine. It measures nothing. Without REV it judges the\n"
        "working tree, or outside git the commit that was stored last.",
    .option_groups = {check_options, selection_options, strict_options, verdicts_options},
    .max_operands = 1,
    .run = run_check,
};
