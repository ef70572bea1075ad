#include "tracker/cli/steps/explaining.h"

#include "tracker/measure/explain/regressions.h"

bool explaining_profiler(const Arguments *arguments, const Profiler **profiler, GError **error) {
    const char *name = arguments_value(arguments, "profiler");
    if (name == NULL) {
        return true;
    }
    *profiler = profiler_named(name);
    if (*profiler == NULL) {
        g_set_error(error, USAGE_ERROR, 0, "--profiler: there is no '%s'; choose perf or callgrind",
                    name);
    }
    return *profiler != NULL;
}

// With a summary, only its regressions are explained.
static Explanation *explain(Workspace *workspace, const Sides *sides, const Summary *summary,
                            GError **error) {
    const Arguments *arguments = workspace_arguments(workspace);
    g_autoptr(ProgressDisplay) display = progress_display_new();
    ExplainRequest request = {.all = summary != NULL || arguments_has(arguments, "all")};
    SessionSetup setup;
    if (!explaining_profiler(arguments, &request.profiler, error) ||
        !arguments_duration(arguments, "budget", &request.budget_s, error) ||
        !measuring_setup(workspace, display, &setup, error)) {
        return NULL;
    }
    if (sides->variants != NULL) {
        setup.overrides.variants = sides->variants;
    }
    g_autoptr(Session) session = session_new(&setup, error);
    g_auto(Opponents) opponents = {0};
    if (session == NULL || !comparing_line_up(workspace, session, sides, &opponents, error)) {
        return NULL;
    }
    if (summary != NULL) {
        regressions_narrow(summary, opponents.comparison_plan);
    }
    request.base = sides->variants ? opponents.head : opponents.base;
    request.head = opponents.head;
    request.comparison_plan = opponents.comparison_plan;
    return explain_run(session, &request, error);
}

Explanation *explaining_run(Workspace *workspace, const Sides *sides, GError **error) {
    return explain(workspace, sides, NULL, error);
}

void explaining_add_to_summary(Workspace *workspace, const Sides *sides, Summary *summary) {
    if (sides->base == NULL || !regressions_exist(summary)) {
        return;
    }
    g_autoptr(GError) fault = NULL;
    g_autoptr(Explanation) explanation = explain(workspace, sides, summary, &fault);
    if (explanation != NULL) {
        regressions_annotate(summary, explanation);
    } else {
        // No warning, since --strict would make that an error.
        g_ptr_array_add(summary->notes,
                        g_strconcat("the regression is not explained: ", fault->message, NULL));
    }
}
