#include "tracker/history/named_commit.h"

#include "tracker/history/ancestry.h"

#include <string.h>

enum {
    SHORTEST_ID = 7
};

// Git would take a build number like 1234 for the start of an id, and `:/fix` for a search.
Commit *named_commit_find(const char *name, void *repo) {
    bool is_short_number =
        strlen(name) < SHORTEST_ID && name[strspn(name, "0123456789abcdefABCDEF")] == '\0';
    g_autofree char *id = is_short_number || *name == ':' ? NULL : repo_try_resolve(repo, name);
    g_autoptr(RepoCommit) found = id != NULL ? repo_commit(repo, id, NULL) : NULL;
    return found != NULL ? commit_of_repo(found) : NULL;
}

Commit *named_commit_choose(Repo *repo, const char *revision, bool *is_label, GError **error) {
    g_autoptr(GError) cause = NULL;
    g_autofree char *id = repo ? repo_resolve(repo, revision ? revision : "HEAD", &cause) : NULL;
    if (id != NULL) {
        g_autoptr(RepoCommit) found = repo_commit(repo, id, error);
        return found != NULL ? commit_of_repo(found) : NULL;
    }
    if (cause != NULL && !g_error_matches(cause, REPO_ERROR, REPO_ERROR_REVISION) &&
        !g_error_matches(cause, REPO_ERROR, REPO_ERROR_NO_COMMIT)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    *is_label = revision == NULL || repo != NULL;
    return commit_new(revision != NULL ? revision : UNVERSIONED, NULL, 0, "", "");
}
