#include "tracker/history/ancestry.h"

#include <string.h>

enum {
    SHORTEST_GIT_ID = 40
};

void ancestry_clear(Ancestry *ancestry) {
    g_clear_pointer(&ancestry->commit, commit_free);
    g_clear_pointer(&ancestry->in_git, repo_commit_free);
}

static bool find_in_git(Ancestry *ancestry, const char *id, GError **error) {
    size_t digits = strspn(id, "0123456789abcdef");
    if (ancestry->repo == NULL || digits < SHORTEST_GIT_ID || id[digits] != '\0') {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    RepoCommit *found = repo_commit(ancestry->repo, id, &cause);
    if (found != NULL) {
        ancestry->in_git = found;
        ancestry->commit = commit_of_repo(found);
    } else if (cause->domain != REPO_ERROR) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    return true;
}

static bool move_to(Ancestry *ancestry, const char *id, GError **error) {
    ancestry_clear(ancestry);
    return find_in_git(ancestry, id, error) &&
           (ancestry->commit != NULL ||
            store_find_commit(ancestry->store, id, &ancestry->commit, error));
}

bool ancestry_start(Ancestry *ancestry, Store *store, Repo *repo, const char *id, GError **error) {
    *ancestry = (Ancestry){.store = store, .repo = repo};
    return move_to(ancestry, id, error);
}

// A root commit has no parents either, but git gave it an author.
bool commit_is_label(const Commit *commit) {
    return commit->parents[0] == NULL && *commit->author == '\0';
}

bool ancestry_step(Ancestry *ancestry, GError **error) {
    g_autoptr(Commit) from = g_steal_pointer(&ancestry->commit);
    bool was_label = ancestry->in_git == NULL && commit_is_label(from);
    ancestry_clear(ancestry);
    if (!was_label) {
        return from->parents[0] == NULL || move_to(ancestry, from->parents[0], error);
    }
    for (;;) {
        if (!store_commit_before(ancestry->store, from->id, &ancestry->commit, error)) {
            return false;
        }
        if (ancestry->commit == NULL || commit_is_label(ancestry->commit)) {
            return true;
        }
        commit_free(from);
        from = g_steal_pointer(&ancestry->commit);
    }
}

Commit *commit_of_repo(const RepoCommit *commit) {
    return commit_new(commit->id, (const char *const *)commit->parents, commit->date_s,
                      commit->subject, commit->author);
}
