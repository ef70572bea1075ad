#include "variants/git/git_folder.h"

#include "base/files/file_tree.h"
#include "variants/git/repo_private.h"

#include <string.h>
#include <unistd.h>

// These come after the user's settings. Files are shared between checkouts by hard links, so their
// inodes and change times say nothing.
#define OWN_SETTINGS                                                                               \
    "[core]\nbare = false\nsparseCheckout = false\nsplitIndex = false\nfsmonitor =\n"              \
    "untrackedCache = false\nhooksPath = /dev/null\ncheckStat = minimal\ntrustctime = false\n"     \
    "ignoreStat = false\nfileMode = true\n"                                                        \
    "[index]\nsparse = false\n[gc]\nauto = 0\n[submodule]\nrecurse = false\n"                      \
    "[lfs]\nfetchinclude =\nfetchexclude =\nskipdownloaderrors = false\n"
#define LFS_FILTER                                                                                 \
    "[filter \"lfs\"]\nclean = git-lfs clean -- %f\nsmudge = git-lfs smudge -- %f\n"               \
    "process = git-lfs filter-process\nrequired = true\n"

static void append_path(GString *config, const char *start, const char *folder, const char *name) {
    g_autoptr(GString) path = g_string_new(folder);
    g_string_replace(path, "\\", "\\\\", 0);
    g_string_replace(path, "\"", "\\\"", 0);
    g_string_replace(path, "\n", "\\n", 0);
    g_string_append_printf(config, "%s = \"%s/%s\"\n", start, path->str, name);
}

static char *compose_config(const Repo *repo, const char *commit, const char *shared) {
    GString *config = g_string_new(
        strlen(commit) == GIT_OID_HEXSZ
            ? "[core]\nrepositoryformatversion = 0\n"
            : "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = sha256\n");
    append_path(config, "[include]\npath", repo->common_directory, "config");
    g_string_append(config, OWN_SETTINGS);
    append_path(config, "storage", shared, "lfs");
    g_string_append(config, LFS_FILTER);
    return g_string_free(config, FALSE);
}

static bool write_file(const char *folder, const char *name, const char *text, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *old = NULL;
    return (g_file_get_contents(path, &old, NULL, NULL) && g_str_equal(old, text)) ||
           (file_tree_make_parents(folder, name, error) &&
            (g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, NULL) ||
             file_tree_fail("write", path, error)));
}

// All but the index, which knows what the checkout holds: a build may have left refs and locks.
static bool empty_folder(const char *folder, GError **error) {
    g_autoptr(GDir) entries =
        g_file_test(folder, G_FILE_TEST_IS_SYMLINK) ? NULL : g_dir_open(folder, 0, NULL);
    bool emptied = entries != NULL || file_tree_remove(folder, error);
    for (const char *name;
         emptied && entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        emptied = g_str_equal(name, "index") || file_tree_remove(path, error);
    }
    g_autofree char *refs = g_build_filename(folder, "refs", NULL);
    return emptied &&
           (g_mkdir_with_parents(refs, 0777) == 0 || file_tree_fail("create", refs, error));
}

static bool copy_extras(const Repo *repo, const char *folder, GError **error) {
    static const char *const names[] = {"shallow", "info/attributes", "git-crypt/keys/default"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *from = g_build_filename(repo->common_directory, names[i], NULL);
        g_autofree char *to = g_build_filename(folder, names[i], NULL);
        if (g_file_test(from, G_FILE_TEST_IS_REGULAR) &&
            !(file_tree_make_parents(folder, names[i], error) && file_tree_copy(from, to, error))) {
            return false;
        }
    }
    return true;
}

const char *repo_packed_refs(Repo *repo, GError **error) {
    if (repo->packed_refs == NULL) {
        g_autofree char *refs =
            repo_query_text(repo,
                            GIT_ARGUMENTS("for-each-ref", "--format=%(objectname) %(refname)",
                                          "refs/heads", "refs/tags", "refs/remotes"),
                            error);
        repo->packed_refs = refs ? g_strconcat(refs, *refs ? "\n" : "", NULL) : NULL;
    }
    return repo->packed_refs;
}

bool git_folder_write(Repo *repo, const char *commit, const char *checkout, const char *shared,
                      GError **error) {
    g_autofree char *folder = g_build_filename(checkout, ".git", NULL);
    g_autofree char *objects = g_build_filename(folder, "objects", NULL);
    g_autofree char *shared_objects = g_build_filename(shared, "objects", NULL);
    g_autofree char *alternates = g_strconcat(repo->common_directory, "/objects\n", NULL);
    g_autofree char *config = compose_config(repo, commit, shared);
    g_autofree char *head = g_strconcat(commit, "\n", NULL);
    const char *refs = repo_packed_refs(repo, error);
    return refs != NULL && empty_folder(folder, error) &&
           write_file(shared, "objects/info/alternates", alternates, error) &&
           (symlink(shared_objects, objects) == 0 || file_tree_fail("link", objects, error)) &&
           write_file(folder, "config", config, error) && write_file(folder, "HEAD", head, error) &&
           write_file(folder, "packed-refs", refs, error) && copy_extras(repo, folder, error);
}
