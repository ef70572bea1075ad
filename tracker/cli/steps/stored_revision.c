#include "tracker/cli/steps/stored_revision.h"

#include "tracker/cli/options/command.h"

char *stored_revision_resolve(Store *store, Repo *repo, const char *revision, GError **error) {
    g_autoptr(GError) from_git = NULL;
    char *id = repo ? repo_resolve(repo, revision, &from_git) : NULL;
    g_autoptr(Commit) stored = NULL;
    if (id || !store_find_commit(store, revision, &stored, error)) {
        return id;
    }
    if (stored) {
        return g_strdup(stored->id);
    }
    if (from_git) {
        g_propagate_error(error, g_steal_pointer(&from_git));
    } else {
        g_set_error(error, USAGE_ERROR, 0,
                    "%s has no commit '%s'; 'paceline history' lists those that it has",
                    store_path(store), revision);
    }
    return NULL;
}
