#include "tracker/measure/executors/readiness.h"

#include "base/files/file_tree.h"
#include "runners/interrupt.h"
#include "variants/git/checkout.h"

static bool fetches_on_demand(Repo *repo) {
    static const char *const marks[] = {"extensions.partialclone", "remote.origin.promisor",
                                        "lfs.repositoryformatversion"};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *value = repo_setting(repo, marks[i]);
        if (value != NULL) {
            return true;
        }
    }
    return false;
}

static bool file_has(Repo *repo, const char *commit, const char *path, const char *text) {
    g_autoptr(GBytes) content = NULL;
    gsize size = 0;
    const char *data = repo_read_file(repo, commit, path, &content, NULL) && content != NULL
                           ? g_bytes_get_data(content, &size)
                           : NULL;
    return data != NULL && g_strstr_len(data, (gssize)size, text) != NULL;
}

// A checkout leaves all that it fetched in the clone or in the cache, where the node's finds it.
static bool fetch_commit(Session *session, const char *commit, const char *scratch,
                         GError **error) {
    Repo *repo = session->setup.repo;
    if (!fetches_on_demand(repo) && !file_has(repo, commit, ".gitmodules", "submodule") &&
        !file_has(repo, commit, ".gitattributes", "filter=lfs")) {
        return interrupt_check(error);
    }
    session_set_activity(session, "fetching what %.8s needs", commit);
    g_autoptr(GHashTable) files = checkout_files_new();
    CheckoutRequest request = {
        .path = scratch, .cache = builder_cache_path(session->builder), .files = files};
    bool fetched = checkout_commit(repo, commit, &request, error);
    file_tree_remove(scratch, NULL);
    return fetched;
}

bool readiness_fetch(Session *session, const char *const *commits, const char *scratch,
                     GError **error) {
    g_autoptr(GHashTable) pinned = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < session->plan->cases->len; i++) {
        const char *rev = ((const Case *)session->plan->cases->pdata[i])->rev;
        if (rev != NULL && g_hash_table_add(pinned, (gpointer)rev)) {
            g_autofree char *commit = repo_resolve(session->setup.repo, rev, error);
            if (commit == NULL || !fetch_commit(session, commit, scratch, error)) {
                return false;
            }
        }
    }
    for (; *commits != NULL; commits++) {
        if (!fetch_commit(session, *commits, scratch, error)) {
            return false;
        }
    }
    return true;
}
