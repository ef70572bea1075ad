#include "tracker/cli/steps/stored_history.h"

#include "tracker/cli/output/messages.h"
#include "tracker/cli/steps/stored_revision.h"
#include "tracker/history/history_acceptances.h"

static Timeline *load_timeline(const char *revision, Store *store, Repo *repo, bool all_branches,
                               GError **error) {
    // Without HEAD, outside git or before its first commit, the store's own order is left.
    g_autoptr(GError) cause = NULL;
    g_autofree char *tip =
        stored_revision_resolve(store, repo, revision ? revision : "HEAD", &cause);
    if (!tip && revision) {
        g_set_error(error, cause->domain, cause->code, "%s\nto choose series, use --series REGEX",
                    cause->message);
        return NULL;
    }
    return timeline_load(store, repo, tip, all_branches, error);
}

// Results can be read without a config, so a broken one costs only its aliases.
static const Config *config_for_aliases(Workspace *workspace) {
    g_autoptr(GError) cause = NULL;
    const Config *config = workspace_config(workspace, &cause);
    if (!config) {
        print_warning("the config's aliases are not followed: %s", cause->message);
    }
    return config;
}

bool stored_history_load(StoredHistory *stored, Workspace *workspace, HistoryQuery query,
                         bool all_branches, GError **error) {
    Repo *repo = NULL;
    stored->store = workspace_results(workspace, error);
    if (!stored->store || !workspace_optional_repo(workspace, &repo, error)) {
        return false;
    }
    const char *revision = arguments_operand(workspace_arguments(workspace), 0);
    stored->timeline = load_timeline(revision, stored->store, repo, all_branches, error);
    if (!stored->timeline) {
        return false;
    }
    query.config = config_for_aliases(workspace);
    stored->history = history_load(stored->store, stored->timeline, &query, error);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    if (!stored->history ||
        !history_mark_acceptances(stored->history, stored->timeline, stored->store, repo,
                                  query.config, warnings, error)) {
        return false;
    }
    print_warnings(warnings);
    return true;
}

void stored_history_clear(StoredHistory *stored) {
    g_clear_pointer(&stored->history, history_free);
    g_clear_pointer(&stored->timeline, timeline_free);
}

void stored_history_print_first_steps(void) {
    print_status("No results yet. `paceline run` measures the working tree, `paceline run "
                 "HEAD~10..HEAD`\nmeasures past commits, and `paceline sync` fetches your "
                 "team's results.");
}
