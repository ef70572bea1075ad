#include "base/text/quantity.h"
#include "tracker/cli/output/messages.h"
#include "tracker/cli/steps/author.h"
#include "tracker/cli/steps/series_choice.h"
#include "tracker/cli/steps/stored_revision.h"
#include "tracker/cli/steps/workspace.h"
#include <math.h>

static const Option accept_options[] = {
    {"reason", "TEXT", "Why the change is wanted; required", NULL},
    {"up-to", "PERCENT", "The largest slowdown that this covers, such as 10%", NULL},
    {0},
};

static void print_acceptance(const Acceptance *acceptance, bool as_json) {
    const char *pattern = acceptance->series_pattern;
    if (!as_json) {
        g_autofree char *size = acceptance->up_to > 0
                                    ? g_strdup_printf(", up to %g%%", 100 * acceptance->up_to)
                                    : g_strdup("");
        print_line("Accepted the step at %.12s in %s%s%s: %s", acceptance->commit,
                   *pattern ? "series matching " : "every series", pattern, size,
                   acceptance->reason);
        print_status("`paceline sync` shares this, and `paceline retract %.8s` takes it back.",
                     acceptance->id);
        return;
    }
    g_autoptr(json_object) object = json_object_new_object();
    json_put_text(object, "id", acceptance->id);
    json_put_text(object, "commit", acceptance->commit);
    json_put_text(object, "series", *pattern ? pattern : NULL);
    json_put_number(object, "up_to", acceptance->up_to > 0 ? acceptance->up_to : NAN);
    json_put_text(object, "reason", acceptance->reason);
    json_put_text(object, "author", acceptance->author);
    print_json(object);
}

static ExitCode run_accept(const Arguments *arguments, GError **error) {
    g_autofree char *reason = g_strdup(arguments_value(arguments, "reason"));
    if (!reason || !*g_strstrip(reason)) {
        g_set_error(error, USAGE_ERROR, 0,
                    "accept needs --reason TEXT, for those who read it later");
        return EXIT_BAD_INPUT;
    }
    const char *size = arguments_value(arguments, "up-to");
    double up_to = 0;
    if (size != NULL && !(quantity_parse_percentage(size, &up_to, NULL) && up_to > 0)) {
        g_set_error(error, USAGE_ERROR, 0, "--up-to takes a percentage above zero, such as 10%%");
        return EXIT_BAD_INPUT;
    }
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    g_auto(SeriesChoice) choice = {0};
    Repo *repo = NULL;
    Store *store = workspace_store(workspace, STORE_READ, error);
    if (!store || !series_choice_init(&choice, arguments, error) ||
        !workspace_optional_repo(workspace, &repo, error)) {
        return EXIT_BAD_INPUT;
    }
    g_autofree char *commit =
        stored_revision_resolve(store, repo, arguments_operand(arguments, 0), error);
    if (!commit || !series_choice_warn(&choice, store, error)) {
        return EXIT_BAD_INPUT;
    }
    g_autofree char *author = author_name(repo);
    g_autoptr(Acceptance) acceptance =
        acceptance_new(commit, arguments_value(arguments, "series"), reason, author);
    acceptance->up_to = up_to;
    store = workspace_store(workspace, STORE_WRITE, error);
    if (!store || !store_add_acceptance(store, acceptance, error)) {
        return EXIT_BAD_INPUT;
    }
    print_acceptance(acceptance, arguments_has(arguments, "json"));
    return EXIT_PASS;
}

const Command accept_command = {
    .name = "accept",
    .operands = "REV",
    .summary = "Agree to a slowdown at a commit",
    .description = "The step at REV no longer fails a check, and later commits are judged against\n"
                   "the new level. A commit trailer `Paceline-Accept: REGEX up-to=10% reason`\n"
                   "does the same.",
    .option_groups = {accept_options, series_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_accept,
};
