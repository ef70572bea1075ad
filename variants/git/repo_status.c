#include "variants/git/repo_status.h"

#include "variants/git/repo_private.h"

#include <string.h>
#include <sys/stat.h>

static RepoStatus *status_new(void) {
    RepoStatus *status = g_new0(RepoStatus, 1);

    status->submodules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    status->changed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    status->untracked = g_ptr_array_new_with_free_func(g_free);
    return status;
}

void repo_status_free(RepoStatus *status) {
    if (status == NULL) {
        return;
    }

    g_hash_table_unref(status->submodules);
    g_hash_table_unref(status->changed);
    g_ptr_array_unref(status->untracked);
    g_free(status);
}

// The fields of an entry of the index: "TAG MODE ID STAGE<tab>PATH".
enum {
    TAG,
    MODE,
    ID,
    STAGE,
    PATH,
    FIELD_COUNT
};
enum {
    MOST_PATHS_A_CALL = 500
};

// `entries` are the fields of files under skip-worktree or assume-unchanged.
static bool add_hidden_changes(Repo *repo, const GPtrArray *entries, RepoStatus *status,
                               GError **error) {
    for (guint start = 0; start < entries->len; start += MOST_PATHS_A_CALL) {
        const char *arguments[MOST_PATHS_A_CALL + 3] = {"hash-object", "--"};
        guint count = MIN(entries->len - start, MOST_PATHS_A_CALL);
        for (guint i = 0; i < count; i++) {
            arguments[2 + i] = ((GStrv)entries->pdata[start + i])[PATH];
        }
        g_autofree char *output = repo_query_text(repo, arguments, error);
        if (output == NULL) {
            return false;
        }
        g_auto(GStrv) ids = g_strsplit(output, "\n", -1);
        for (guint i = 0; i < count && ids[i] != NULL; i++) {
            GStrv fields = entries->pdata[start + i];
            if (!g_str_equal(ids[i], fields[ID])) {
                g_hash_table_add(status->changed, g_strdup(fields[PATH]));
            }
        }
    }
    return true;
}

static bool read_index(Repo *repo, RepoStatus *status, GError **error) {
    g_autoptr(GPtrArray) entries =
        repo_query_records(repo, GIT_ARGUMENTS("ls-files", "--stage", "-v", "-z"), error);
    g_autoptr(GPtrArray) hidden = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        if (g_str_has_prefix(entries->pdata[i], "H 100")) {
            continue;
        }
        g_auto(GStrv) fields = g_strsplit_set(entries->pdata[i], " \t", FIELD_COUNT);
        if (g_strv_length(fields) < FIELD_COUNT) {
            continue;
        }
        g_autofree char *path = g_build_filename(repo->top, fields[PATH], NULL);
        struct stat file;
        if (g_str_equal(fields[MODE], "160000")) {
            g_hash_table_insert(status->submodules, g_strdup(fields[PATH]), g_strdup(fields[ID]));
        } else if (*fields[TAG] != 'H' && lstat(path, &file) == 0 && S_ISREG(file.st_mode)) {
            g_ptr_array_add(hidden, g_steal_pointer(&fields));
        }
    }
    return entries != NULL && add_hidden_changes(repo, hidden, status, error);
}

RepoStatus *repo_status(Repo *repo, GError **error) {
    g_autoptr(RepoStatus) status = status_new();
    g_autoptr(GPtrArray) changes =
        read_index(repo, status, error)
            ? repo_query_records(repo,
                                 GIT_ARGUMENTS("status", "--porcelain", "-z", "--no-renames",
                                               "--untracked-files=all", "--ignore-submodules=all"),
                                 error)
            : NULL;
    if (changes == NULL) {
        g_prefix_error(error, "%s: cannot read the working tree: ", repo->top);
        return NULL;
    }
    for (guint i = 0; i < changes->len; i++) {
        const char *change = changes->pdata[i];
        char *path = g_strdup(change + strnlen(change, strlen("XY ")));
        if (g_str_has_prefix(change, "??")) {
            g_ptr_array_add(status->untracked, path);
        } else {
            g_hash_table_add(status->changed, path);
        }
    }
    return g_steal_pointer(&status);
}
