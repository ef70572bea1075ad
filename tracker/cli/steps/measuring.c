#include "tracker/cli/steps/measuring.h"

#include "runners/shell.h"

const Option measuring_options[] = {
    {"build", "COMMAND", "Build with this command instead of the config's", NULL},
    {"threads", "LIST", "Thread counts, such as 1,2,4 or 1..8 or auto", NULL},
    {"ranks", "LIST", "MPI rank counts, likewise", NULL},
    {"warmup", "N", "Untimed runs before the timed ones", NULL},
    {"timeout", "TIME", "End a run that takes longer than this", NULL},
    {"pin", "CPUS", "Pin runs: true, close or spread; or to CPUs such as 0-3", NULL},
    {"layouts", "MODE", "auto: judge several placements of the code; off: the binary as built",
     NULL},
    {0},
};

PlanOverrides measuring_overrides(const Arguments *arguments) {
    return (PlanOverrides){
        .build = arguments_value(arguments, "build"),
        .program = arguments_program(arguments),
        .threads = arguments_value(arguments, "threads"),
        .ranks = arguments_value(arguments, "ranks"),
        .repetitions = arguments_value(arguments, "repetitions"),
        .warmup = arguments_value(arguments, "warmup"),
        .timeout = arguments_value(arguments, "timeout"),
        .threshold = arguments_value(arguments, "threshold"),
        .pin = arguments_value(arguments, "pin"),
        .overlap = arguments_has(arguments, "no-overlap") ? "false" : NULL,
        .layouts = arguments_value(arguments, "layouts"),
        .benchmarks = arguments_values(arguments, "benchmark"),
        .variants = arguments_values(arguments, "variant"),
    };
}

static void repeat_option(GStrvBuilder *words, const Arguments *arguments, const char *name) {
    g_autofree char *flag = g_strconcat("--", name, NULL);
    for (const char *const *value = arguments_values(arguments, name); value && *value; value++) {
        g_strv_builder_add(words, flag);
        g_strv_builder_add(words, *value);
    }
}

char *measuring_options_again(const Arguments *arguments) {
    static const char *const choices[] = {"chdir", "config", "profile", "benchmark", "variant"};
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        repeat_option(builder, arguments, choices[i]);
    }
    for (const Option *option = measuring_options; option->name != NULL; option++) {
        repeat_option(builder, arguments, option->name);
    }
    const char *const *program = arguments_program(arguments);
    if (program != NULL) {
        g_strv_builder_add(builder, "--");
    }
    for (; program != NULL && *program != NULL; program++) {
        g_strv_builder_add(builder, *program);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return shell_join((const char *const *)words);
}

bool measuring_setup(Workspace *workspace, ProgressDisplay *display, SessionSetup *setup,
                     GError **error) {
    const Arguments *arguments = workspace_arguments(workspace);
    *setup = (SessionSetup){
        .top = workspace_top(workspace),
        .config = workspace_config(workspace, error),
        .overrides = measuring_overrides(arguments),
        .machine_name = arguments_value(arguments, "machine"),
        .observer = progress_display_observer(display),
    };
    return setup->config != NULL && workspace_optional_repo(workspace, &setup->repo, error);
}

Session *measuring_session(Workspace *workspace, const SessionSetup *setup, GError **error) {
    // In this order, a mistake in the config or the flags does not create a store for nothing.
    g_autoptr(Session) session = session_new(setup, error);
    if (session == NULL) {
        return NULL;
    }
    session->setup.store = workspace_store(workspace, STORE_WRITE, error);
    return session->setup.store ? g_steal_pointer(&session) : NULL;
}
