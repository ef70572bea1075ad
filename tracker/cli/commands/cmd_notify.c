#include "runners/interrupt.h"
#include "tracker/cli/output/messages.h"
#include "tracker/cli/steps/checking.h"
#include "tracker/cli/steps/posting.h"

static const Option notify_options[] = {
    {"url", "URL", "Post to this hook instead of those in the config", NULL},
    {"format", "NAME", "Its format: slack, discord, teams, mattermost or json", NULL},
    {"secret-env", "NAME", "Sign for it with the secret in this variable", NULL},
    {"dry-run", NULL, "Print the payloads and send nothing", NULL},
    {"flush", NULL, "Send only what waits in the outbox", NULL},
    {0},
};

static const char *find_misuse(const Arguments *arguments) {
    bool url = arguments_has(arguments, "url");
    bool format = arguments_has(arguments, "format");
    bool dry_run = arguments_has(arguments, "dry-run");
    if (url && !format) {
        return "--url needs --format: slack, discord, teams, mattermost or json";
    }
    if (format && !url && !dry_run) {
        return "--format needs --url or --dry-run";
    }
    if (arguments_has(arguments, "secret-env") && !url) {
        return "--secret-env needs --url; in the config, use `secret_env`";
    }
    if (arguments_has(arguments, "flush") && (dry_run || arguments_operand(arguments, 0))) {
        return "--flush takes no commit and no --dry-run";
    }
    return NULL;
}

static GPtrArray *choose_hooks(Workspace *workspace, GError **error) {
    const Arguments *arguments = workspace_arguments(workspace);
    const char *misuse = find_misuse(arguments);
    if (misuse) {
        g_set_error_literal(error, USAGE_ERROR, 0, misuse);
        return NULL;
    }
    if (arguments_has(arguments, "format")) {
        const char *url = arguments_value(arguments, "url");
        return hooks_from_url(url ? url : "", arguments_value(arguments, "format"),
                              arguments_value(arguments, "secret-env"), error);
    }
    const Config *config = workspace_config(workspace, error);
    if (config && config->notify->len == 0) {
        g_set_error(error, USAGE_ERROR, 0,
                    "no hook to post to; add `notify` to " CONFIG_FILE_NAME
                    ", or give --url and --format");
        return NULL;
    }
    return config ? hooks_from_config(config, error) : NULL;
}

static json_object *preview(const GPtrArray *hooks, const PublishedSummary *published_summary,
                            bool print) {
    json_object *rows = json_object_new_array();
    for (guint i = 0; i < hooks->len; i++) {
        const Hook *hook = hooks->pdata[i];
        bool due = hook_is_due(hook, published_summary->summary);
        json_object *payload = due ? hook->format->render(published_summary) : NULL;
        json_object *row = json_add_row(rows);
        json_put_text(row, "hook", hook->name);
        json_put_text(row, "format", hook->format->name);
        json_object_object_add(row, "payload", payload);
        if (print && (!due || hooks->len > 1)) {
            print_status("%s:%s", hook->name, due ? "" : " nothing is due");
        }
        if (print && due) {
            print_json(payload);
        }
    }
    return rows;
}

// A NULL published summary only empties the outbox.
static ExitCode post(Workspace *workspace, const Posting *posting, const GPtrArray *hooks,
                     const PublishedSummary *published_summary) {
    const Arguments *arguments = workspace_arguments(workspace);
    bool json = arguments_has(arguments, "json");
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(json_object) result = json_object_new_object();
    // So that a job that is cancelled still puts its message in the outbox.
    interrupt_catch_signals();
    json_object_object_add(result, "hooks",
                           published_summary && arguments_has(arguments, "dry-run")
                               ? preview(hooks, published_summary, !json)
                               : posting_deliver(posting, hooks, published_summary,
                                                 workspace_store_path(workspace), failures));
    for (guint i = 0; i < failures->len; i++) {
        print_error(failures->pdata[i]);
    }
    if (json) {
        json_put_texts(result, "failures", failures);
        print_json(result);
    }
    return failures->len > 0 ? EXIT_BAD_INPUT : EXIT_PASS;
}

static ExitCode run_notify(const Arguments *arguments, GError **error) {
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    g_autoptr(Posting) posting = posting_new(arguments, error);
    g_autoptr(GPtrArray) hooks = posting ? choose_hooks(workspace, error) : NULL;
    if (!hooks) {
        return EXIT_BAD_INPUT;
    }
    if (arguments_has(arguments, "flush")) {
        return post(workspace, posting, hooks, NULL);
    }
    g_autoptr(Summary) summary =
        checking_summary(workspace, arguments_operand(arguments, 0), error);
    if (!summary) {
        return EXIT_BAD_INPUT;
    }
    print_warnings(summary->warnings);
    PublishedSummary published_summary =
        posting_published_summary(posting, summary, summary_exit_code(summary, false));
    return post(workspace, posting, hooks, &published_summary);
}

const Command notify_command = {
    .name = "notify",
    .operands = "[REV]",
    .summary = "Post a verdict to web hooks",
    .description = "Posts what `check` says about REV to the hooks under `notify` in the config.\n"
                   "What cannot be delivered is kept, and sent first the next time. Exits with 0\n"
                   "if all was delivered, whatever the verdict.",
    .option_groups = {notify_options, posting_options, check_options, selection_options},
    .max_operands = 1,
    .run = run_notify,
};
