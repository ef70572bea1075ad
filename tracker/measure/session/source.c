#include "tracker/measure/session/source.h"

#include "tracker/history/ancestry.h"
#include "tracker/rules/verdict/evidence.h"

#include <string.h>

static Source *source_of_commit(const RepoCommit *commit) {
    Source *source = g_new0(Source, 1);
    source->built_commit = g_strdup(commit->id);
    source->commit = commit_of_repo(commit);
    return source;
}

static bool need_repo(const Session *session, const char *revision, GError **error) {
    if (session->setup.repo == NULL) {
        g_set_error(error, REPO_ERROR, REPO_ERROR_NOT_FOUND,
                    "cannot build '%s', as %s is not in a git repository", revision,
                    session->setup.top);
    }
    return session->setup.repo != NULL;
}

static Source *resolve_commit(Session *session, const char *revision, GError **error) {
    Repo *repo = session->setup.repo;
    g_autofree char *id =
        need_repo(session, revision, error) ? repo_resolve(repo, revision, error) : NULL;
    g_autoptr(RepoCommit) commit = id ? repo_commit(repo, id, error) : NULL;
    return commit ? source_of_commit(commit) : NULL;
}

static Source *resolve_working_tree(Session *session, GError **error) {
    const WorkTree *tree = builder_worktree(session->builder, error);
    if (tree == NULL) {
        return NULL;
    }
    Source *source = tree->head ? resolve_commit(session, tree->head, error) : g_new0(Source, 1);
    if (source == NULL) {
        return NULL;
    }
    if (tree->head == NULL) {
        source->commit = commit_new(UNVERSIONED, NULL, 0, "", "");
    }
    g_clear_pointer(&source->built_commit, g_free);
    source->dirty = tree->dirty;
    source->dirty_path = g_strdup(tree->dirty_path);
    return source;
}

Source *source_resolve(Session *session, const char *revision, GError **error) {
    return revision ? resolve_commit(session, revision, error)
                    : resolve_working_tree(session, error);
}

static GPtrArray *list_range(Session *session, const char *range, GError **error) {
    if (!need_repo(session, range, error)) {
        return NULL;
    }
    bool three_dots = false;
    g_auto(GStrv) ends = repo_split_range(range, &three_dots);
    if (three_dots) {
        g_set_error(error, REPO_ERROR, REPO_ERROR_REVISION,
                    "%s has no single order; write a range with two dots, as A..B", range);
        return NULL;
    }
    g_autoptr(GPtrArray) commits = repo_range(session->setup.repo, ends[0], ends[1], error);
    if (commits != NULL && commits->len == 0) {
        g_set_error(error, REPO_ERROR, REPO_ERROR_REVISION,
                    "%s holds no commit; a range is OLD..NEW, and leaves OLD out", range);
        return NULL;
    }
    return g_steal_pointer(&commits);
}

GPtrArray *source_resolve_range(Session *session, const char *revisions, GError **error) {
    g_autoptr(GPtrArray) sources = g_ptr_array_new_with_free_func((GDestroyNotify)source_free);
    if (revisions == NULL || strstr(revisions, "..") == NULL) {
        Source *source = source_resolve(session, revisions, error);
        if (source == NULL) {
            return NULL;
        }
        g_ptr_array_add(sources, source);
        return g_steal_pointer(&sources);
    }
    g_autoptr(GPtrArray) commits = list_range(session, revisions, error);
    for (guint i = 0; commits != NULL && i < commits->len; i++) {
        g_ptr_array_add(sources, source_of_commit(commits->pdata[i]));
    }
    return commits ? g_steal_pointer(&sources) : NULL;
}

void source_free(Source *source) {
    g_free(source->built_commit);
    commit_free(source->commit);
    g_free(source->dirty_path);
    g_free(source);
}

char *source_label(const Source *source) {
    return source->built_commit ? commit_short_id(source->built_commit)
                                : g_strdup("the working tree");
}
