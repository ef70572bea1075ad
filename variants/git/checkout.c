#include "variants/git/checkout.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "variants/git/repo_private.h"
#include "variants/git/submodule.h"

#include <fcntl.h>
#include <time.h>
#include <unistd.h>

enum {
    YEAR_2000_S = 946684800,
    // Enough for a file server's clock to be behind, and for ccache, which shuns brand-new files.
    SOURCE_AGE_S = 120,
    MOST_NESTING = 16,
};

typedef struct {
    Repo *repo;
    const char *url; // that relative URLs of its submodules start from; NULL: ask the repository
    const char *cache;
    int depth;
} Source;

static bool export_with_library(Repo *repo, const char *commit, const char *destination) {
    g_autoptr(git_tree) tree = repo->files_need_program ? NULL : repo_library_tree(repo, commit);
    git_checkout_options options = {.version = GIT_CHECKOUT_OPTIONS_VERSION,
                                    // Without the second flag, libgit2 rewrites the user's index.
                                    .checkout_strategy =
                                        GIT_CHECKOUT_FORCE | GIT_CHECKOUT_DONT_UPDATE_INDEX,
                                    .baseline = tree,
                                    .target_directory = destination};
    return tree != NULL && git_checkout_tree(repo->library, (git_object *)tree, &options) == 0;
}

static bool export_with_program(Repo *repo, const char *commit, const char *destination,
                                GError **error) {
    g_autofree char *index = g_strconcat(destination, ".paceline-index", NULL);
    g_autofree char *index_lock = g_strconcat(index, ".lock", NULL);
    g_autofree char *index_variable = g_strconcat("GIT_INDEX_FILE=", index, NULL);
    GitCall call = {.arguments =
                        GIT_ARGUMENTS("-C", destination, "--git-dir", repo->git_directory,
                                      "--work-tree", destination, "-c", "core.sparseCheckout=false",
                                      "-c", "core.splitIndex=false", "-c", "index.sparse=false",
                                      "-c", "core.hooksPath=/dev/null", "read-tree", "--reset",
                                      "-u", "--no-recurse-submodules", commit),
                    .env = GIT_ARGUMENTS(index_variable)};
    if (!file_tree_remove(destination, error) || !file_tree_remove(index, error) ||
        !file_tree_remove(index_lock, error)) {
        return false;
    }
    if (g_mkdir_with_parents(destination, 0777) != 0) {
        return file_tree_fail("create", destination, error);
    }
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = repo_git_output(repo, &call, &failure);
    unlink(index);
    if (output == NULL) {
        g_set_error(error, RUNNER_ERROR,
                    failure->domain == RUNNER_ERROR ? failure->code : RUNNER_ERROR_SYSTEM,
                    "cannot check out %.12s: %s%s", commit, failure->message,
                    failure->domain != RUNNER_ERROR && repo->files_need_program
                        ? "; a partial clone or LFS needs its remote within reach"
                        : "");
    }
    return output != NULL;
}

static bool export_commit(const Source *source, const char *commit, const char *destination,
                          GError **error);

static bool export_submodule(const Source *parent, const SubmoduleQuery *query,
                             const char *destination, GError **error) {
    g_autoptr(Submodule) submodule = submodule_find(parent->repo, query, error);
    if (submodule == NULL || submodule->repo == NULL) {
        return submodule != NULL;
    }
    Source source = {submodule->repo, submodule->url, parent->cache, parent->depth + 1};
    return export_commit(&source, query->commit, destination, error);
}

static bool export_commit(const Source *source, const char *commit, const char *destination,
                          GError **error) {
    if (source->depth > MOST_NESTING) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                    "submodules are nested more than %d deep", MOST_NESTING);
        return false;
    }
    if (g_mkdir_with_parents(destination, 0777) != 0) {
        return file_tree_fail("create", destination, error);
    }
    if (!export_with_library(source->repo, commit, destination) &&
        !export_with_program(source->repo, commit, destination, error)) {
        return false;
    }
    g_autoptr(GHashTable) submodules = repo_submodules(source->repo, commit, error);
    g_autofree void **paths = submodules ? g_hash_table_get_keys_as_array(submodules, NULL) : NULL;
    for (void **path = paths; path && *path; path++) {
        g_autofree char *folder = g_build_filename(destination, *path, NULL);
        SubmoduleQuery query = {*path, g_hash_table_lookup(submodules, *path), destination,
                                source->url, source->cache};
        if (!file_tree_make_parents(destination, *path, error) ||
            !file_tree_remove(folder, error)) {
            return false;
        }
        mkdir(folder, 0777);
        if (!export_submodule(source, &query, folder, error)) {
            return false;
        }
    }
    return submodules != NULL;
}

bool checkout_commit(Repo *repo, const char *commit, const char *destination, const char *cache,
                     GError **error) {
    return export_commit(&(Source){.repo = repo, .cache = cache}, commit, destination, error);
}

bool checkout_submodule(Repo *parent, const char *path, const char *commit, const char *destination,
                        const char *cache, GError **error) {
    SubmoduleQuery query = {path, commit, repo_top(parent), NULL, cache};
    return export_submodule(&(Source){.repo = parent, .cache = cache}, &query, destination, error);
}

static void set_time(const char *path, time_t time_s) {
    struct timespec times[] = {{.tv_sec = time_s}, {.tv_sec = time_s}};
    utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW);
}

static bool set_checkout_time(const FileVisit *file, void *time_s) {
    if (S_ISREG(file->status->st_mode)) {
        set_time(file->path, file_kind_is_compiled(file->path) ? YEAR_2000_S : *(time_t *)time_s);
    }
    return true;
}

void checkout_set_times(const char *root) {
    time_t time_s = time(NULL) - SOURCE_AGE_S;
    file_tree_walk(root, set_checkout_time, &time_s);
}

void checkout_age_if_compiled(const char *path) {
    if (file_kind_is_compiled(path)) {
        set_time(path, YEAR_2000_S);
    }
}
