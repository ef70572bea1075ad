#include "variants/builds/mirror.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "runners/interrupt.h"
#include "variants/builds/datasets.h"
#include "variants/git/checkout.h"

#include <string.h>
#include <unistd.h>

// In a stamp, "/PATH" holds a file's signature.
static const char id_key[] = "tree";

void mirror_record(const Mirror *mirror, GHashTable *stamp) {
    g_hash_table_insert(stamp, g_strdup(id_key), g_strdup(mirror->tree->id));
    for (guint i = 0; i < mirror->tree->files->len; i++) {
        const WorkFile *file = mirror->tree->files->pdata[i];
        if (!datasets_cover(mirror->datasets, file->path)) {
            g_hash_table_insert(stamp, g_strconcat("/", file->path, NULL),
                                g_strdup(file->signature));
        }
    }
}

static bool is_current(const Mirror *mirror, const WorkFile *file, GHashTable *stamp) {
    g_autofree char *key = g_strconcat("/", file->path, NULL);
    const char *signature = stamp ? g_hash_table_lookup(stamp, key) : NULL;
    if (signature == NULL || g_str_equal(signature, file->signature)) {
        return signature != NULL;
    }
    g_autofree char *original = g_strconcat(mirror->top, key, NULL);
    g_autofree char *copy = g_strconcat(mirror->path, key, NULL);
    return file_tree_same(original, copy);
}

// The WorkFiles that are new, or whose content has changed.
static GPtrArray *files_to_copy(const Mirror *mirror, GHashTable *stamp) {
    GPtrArray *files = g_ptr_array_new();
    for (guint i = 0; i < mirror->tree->files->len; i++) {
        WorkFile *file = mirror->tree->files->pdata[i];
        if (!datasets_cover(mirror->datasets, file->path) && !is_current(mirror, file, stamp)) {
            g_ptr_array_add(files, file);
        }
    }
    return files;
}

// Borrowed paths. What a build or a run has added to the copy is not among them.
static GPtrArray *paths_to_remove(const Mirror *mirror, GHashTable *stamp) {
    g_autoptr(GHashTable) present = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < mirror->tree->files->len; i++) {
        g_hash_table_add(present, ((WorkFile *)mirror->tree->files->pdata[i])->path);
    }
    GPtrArray *paths = g_ptr_array_new();
    g_autofree char **keys = stamp ? (char **)g_hash_table_get_keys_as_array(stamp, NULL) : NULL;
    for (char **key = keys; key && *key; key++) {
        if (**key == '/' && !g_hash_table_contains(present, *key + 1)) {
            g_ptr_array_add(paths, *key + 1);
        }
    }
    return paths;
}

static bool find_dependency_file(const FileVisit *file, void *found) {
    static const char *const endings[] = {".d", ".Po", ".Plo", ".ninja_deps", "/CMakeFiles"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        bool is_kind = i + 1 == G_N_ELEMENTS(endings) || S_ISREG(file->status->st_mode);
        *(bool *)found |= is_kind && g_str_has_suffix(file->path, endings[i]);
    }
    return !*(bool *)found;
}

static bool build_follows_headers(const Mirror *mirror) {
    bool found = false;
    file_tree_walk(mirror->path, find_dependency_file, &found);
    return found;
}

// Such as build.sh, which may pass flags to make.
static bool is_command_script(const Mirror *mirror, const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    return (g_str_has_suffix(name, ".sh") || g_str_has_suffix(name, ".py")) &&
           mirror->command != NULL && strstr(mirror->command, name) != NULL;
}

// An incremental build must never give the old program for new sources. Make overlooks a changed
// Makefile and a removed source, and a changed header unless the compiler lists them for it.
Refresh mirror_assess(const Mirror *mirror, GHashTable *stamp) {
    bool same_sources = g_strcmp0(g_hash_table_lookup(stamp, id_key), mirror->tree->id) == 0;
    if (!same_sources && !mirror->tree->dirty) {
        return REFRESH_AFRESH;
    }
    g_autoptr(GPtrArray) copied = files_to_copy(mirror, stamp);
    g_autoptr(GPtrArray) removed = paths_to_remove(mirror, stamp);
    bool rebuild = !same_sources;
    bool header_changed = false;
    for (guint i = 0; i < copied->len; i++) {
        const WorkFile *file = copied->pdata[i];
        g_autofree char *key = g_strconcat("/", file->path, NULL);
        FileKind kind = file_kind_of(file->path);
        if (kind == FILE_KIND_MAKEFILE || file->submodule != NULL ||
            is_command_script(mirror, file->path)) {
            return REFRESH_AFRESH;
        }
        header_changed |= kind == FILE_KIND_HEADER && g_hash_table_contains(stamp, key);
        rebuild |= kind != FILE_KIND_REPORT;
    }
    for (guint i = 0; i < removed->len; i++) {
        g_autofree char *path = g_build_filename(mirror->path, removed->pdata[i], NULL);
        if (file_kind_is_source(path) || g_file_test(path, G_FILE_TEST_IS_DIR)) {
            return REFRESH_AFRESH;
        }
        rebuild |= file_kind_of(path) != FILE_KIND_REPORT;
    }
    if (header_changed && !build_follows_headers(mirror)) {
        return REFRESH_AFRESH;
    }
    if (rebuild) {
        return REFRESH_INCREMENTAL;
    }
    return copied->len + removed->len > 0 ? REFRESH_FILES : REFRESH_NOTHING;
}

static bool fill_submodule(const Mirror *mirror, const WorkFile *file, const char *copy,
                           GError **error) {
    g_autofree char *original = g_build_filename(mirror->top, file->path, NULL);
    g_autofree char *folder = g_path_get_dirname(original);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        return true; // left out of a sparse checkout
    }
    g_autoptr(Repo) parent = repo_open(folder, error);
    const char *path = parent ? file_tree_relative(repo_top(parent), original) : NULL;
    mkdir(copy, 0777);
    return parent != NULL && (path == NULL || checkout_submodule(parent, path, file->submodule,
                                                                 copy, mirror->cache, error));
}

static bool copy_file(const Mirror *mirror, const WorkFile *file, GError **error) {
    g_autofree char *original = g_build_filename(mirror->top, file->path, NULL);
    g_autofree char *copy = g_build_filename(mirror->path, file->path, NULL);
    if (!file_tree_make_parents(mirror->path, file->path, error) ||
        !file_tree_remove(copy, error)) {
        return false;
    }
    if (file->submodule != NULL) {
        return fill_submodule(mirror, file, copy, error);
    }
    bool matters = file->counts && file_kind_of(file->path) != FILE_KIND_REPORT;
    if (!matters && !g_file_test(original, G_FILE_TEST_IS_SYMLINK) && access(original, R_OK) != 0) {
        return true;
    }
    if (!file_tree_copy(original, copy, error)) {
        return false;
    }
    // Otherwise one content would be timed under the id of another.
    struct stat status;
    g_autofree char *signature = lstat(original, &status) ? NULL : file_tree_signature(&status);
    if (matters && g_strcmp0(signature, file->signature) != 0) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                    "%s changed while paceline was building; run it again", original);
        return false;
    }
    checkout_age_if_compiled(copy);
    return true;
}

static bool remove_file(const Mirror *mirror, const char *path, GError **error) {
    // Making the parents first ensures that no link leads the removal out of the copy.
    g_autofree char *copy = g_build_filename(mirror->path, path, NULL);
    if (!file_tree_make_parents(mirror->path, path, error) || !file_tree_remove(copy, error)) {
        return false;
    }
    do {
        *strrchr(copy, '/') = '\0';
    } while (strlen(copy) > strlen(mirror->path) && rmdir(copy) == 0);
    return true;
}

bool mirror_update(const Mirror *mirror, GHashTable *stamp, GError **error) {
    if (g_mkdir_with_parents(mirror->path, 0777) != 0) {
        return file_tree_fail("create", mirror->path, error);
    }
    g_autoptr(GPtrArray) removed = paths_to_remove(mirror, stamp);
    for (guint i = 0; i < removed->len; i++) {
        if (!remove_file(mirror, removed->pdata[i], error)) {
            return false;
        }
    }
    g_autoptr(GPtrArray) copied = files_to_copy(mirror, stamp);
    for (guint i = 0; i < copied->len; i++) {
        if (!interrupt_check(error) || !copy_file(mirror, copied->pdata[i], error)) {
            return false;
        }
    }
    return true;
}
