#include "variants/builds/saved_build.h"

#include "base/files/file_tree.h"

#include <string.h>
#include <unistd.h>

#define STAMP_REMOVED "removed:" // followed by the path of a source
#define STAMP_PLACE "place"      // the path of the tree that it was made in

SavedBuild *saved_build_new(CacheEntry *entry) {
    if (entry == NULL) {
        return NULL;
    }
    SavedBuild *saved = g_new(SavedBuild, 1);
    g_autofree char *record_path = cache_entry_file(entry, "record");
    *saved = (SavedBuild){entry, cache_entry_read_stamp(entry), NULL};
    saved->record = saved->stamp ? build_record_load(record_path) : NULL;
    if (saved->record == NULL) {
        g_clear_pointer(&saved->stamp, g_hash_table_unref);
    }
    return saved;
}

static void forget(SavedBuild *saved) {
    g_clear_pointer(&saved->stamp, g_hash_table_unref);
    g_clear_pointer(&saved->record, build_record_free);
}

void saved_build_free(SavedBuild *saved) {
    forget(saved);
    cache_entry_free(saved->entry);
    g_free(saved);
}

char *saved_build_path(const SavedBuild *saved, const char *folder, const char *name) {
    return g_build_filename(cache_entry_content(saved->entry), folder, name, NULL);
}

const char *saved_build_value(const SavedBuild *saved, const char *key) {
    return saved->stamp != NULL ? g_hash_table_lookup(saved->stamp, key) : NULL;
}

bool saved_build_clear(SavedBuild *saved, GError **error) {
    forget(saved);
    g_autofree char *kept = saved_build_path(saved, "kept", NULL);
    g_autofree char *outputs = saved_build_path(saved, "outputs", NULL);
    return cache_entry_clear(saved->entry, error) &&
           ((g_mkdir_with_parents(kept, 0777) == 0 && mkdir(outputs, 0777) == 0) ||
            file_tree_fail("create", kept, error));
}

// A run that is not watched may write to the tree's link, and so to this one.
static char *output_state(const struct stat *status) {
    return S_ISREG(status->st_mode)
               ? g_strdup_printf("%o %jd %jd", status->st_mode, (intmax_t)status->st_size,
                                 (intmax_t)file_tree_time_ns(status))
               : g_strdup(S_ISDIR(status->st_mode) ? "folder" : "link");
}

static bool link_entry(const char *from, const struct stat *status, const char *to,
                       GError **error) {
    if (!S_ISDIR(status->st_mode)) {
        return file_tree_remove(to, error) && file_tree_link(from, to, error);
    }
    return file_tree_is_folder(to) ||
           (file_tree_remove(to, error) &&
            (mkdir(to, 0777) == 0 || file_tree_fail("create", to, error)));
}

static bool holds_sources(const BuildTree *tree, const char *folder, GHashTable **folders) {
    if (*folders == NULL) {
        *folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_autofree gpointer *paths = g_hash_table_get_keys_as_array(tree->sources, NULL);
        for (gpointer *path = paths; *path != NULL; path++) {
            checkout_add_folders(*folders, *path);
        }
    }
    return g_hash_table_contains(*folders, folder);
}

bool saved_build_store(SavedBuild *saved, const BuildTree *tree, const TreeChanges *changes,
                       GError **error) {
    g_autofree char *outputs = saved_build_path(saved, "outputs", NULL);
    g_autoptr(GHashTable) source_folders = NULL;
    for (guint i = 0; i < changes->written->len; i++) {
        const char *path = changes->written->pdata[i];
        g_autofree char *from = g_build_filename(tree->path, path, NULL);
        g_autofree char *to = g_build_filename(outputs, path, NULL);
        struct stat status;
        if (lstat(from, &status) != 0 ||
            (S_ISDIR(status.st_mode) && holds_sources(tree, path, &source_folders))) {
            continue;
        }
        if (!file_tree_make_parents(outputs, path, error) ||
            !link_entry(from, &status, to, error)) {
            return false;
        }
        g_hash_table_insert(saved->stamp, g_strconcat(STAMP_OUTPUT, path, NULL),
                            output_state(&status));
    }
    for (guint i = 0; i < changes->removed->len; i++) {
        g_hash_table_insert(saved->stamp,
                            g_strconcat(STAMP_REMOVED, changes->removed->pdata[i], NULL),
                            g_strdup(""));
    }
    if (changes->touches_sources) {
        g_hash_table_insert(saved->stamp, g_strdup(STAMP_TOUCHES_SOURCES), g_strdup(""));
    }
    g_hash_table_insert(saved->stamp, g_strdup(STAMP_HOME), g_strdup(tree->key));
    g_hash_table_insert(saved->stamp, g_strdup(STAMP_PLACE), g_strdup(tree->path));
    g_autofree char *record_path = cache_entry_file(saved->entry, "record");
    return build_record_save(saved->record, record_path, error) &&
           cache_entry_write_stamp(saved->entry, saved->stamp, error);
}

static bool mentions(const char *path, const struct stat *status, const char *text) {
    g_autofree char *target = S_ISLNK(status->st_mode) ? g_file_read_link(path, NULL) : NULL;
    g_autoptr(GMappedFile) file = S_ISREG(status->st_mode) && status->st_size > 0
                                      ? g_mapped_file_new(path, FALSE, NULL)
                                      : NULL;
    return target != NULL
               ? strstr(target, text) != NULL
               : file != NULL && memmem(g_mapped_file_get_contents(file),
                                        g_mapped_file_get_length(file), text, strlen(text)) != NULL;
}

bool saved_build_fits(const SavedBuild *saved, const BuildTree *tree) {
    const char *place = saved_build_value(saved, STAMP_PLACE);
    if (place == NULL) {
        return false;
    }
    g_autofree char *folder = g_path_get_dirname(place);
    g_autofree char *other_name =
        g_str_equal(place, tree->path) ? NULL : g_path_get_basename(folder);
    GHashTableIter each;
    g_hash_table_iter_init(&each, saved->stamp);
    bool fits = true;
    for (gpointer key, state; fits && g_hash_table_iter_next(&each, &key, &state);) {
        if (g_str_has_prefix(key, STAMP_OUTPUT)) {
            g_autofree char *path =
                saved_build_path(saved, "outputs", (char *)key + strlen(STAMP_OUTPUT));
            struct stat status;
            g_autofree char *now = lstat(path, &status) == 0 ? output_state(&status) : NULL;
            fits =
                g_strcmp0(now, state) == 0 && !(other_name && mentions(path, &status, other_name));
        }
        // What it installed elsewhere may lead back to that place too.
        fits &= !(other_name && g_str_has_prefix(key, STAMP_MADE));
    }
    return fits;
}

typedef struct {
    const BuildTree *tree;
    GError *error;
} Restoring;

static bool restore_file(const FileVisit *file, void *data) {
    Restoring *restoring = data;
    g_autofree char *to = g_build_filename(restoring->tree->path, file->relative, NULL);
    // It may have been made for a case with other datasets.
    return restoring->error == NULL &&
           !g_hash_table_contains(restoring->tree->dataset_origins, file->relative) &&
           link_entry(file->path, file->status, to, &restoring->error);
}

bool saved_build_restore(const SavedBuild *saved, const BuildTree *tree, GError **error) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, saved->stamp);
    for (gpointer key; g_hash_table_iter_next(&each, &key, NULL);) {
        g_autofree char *path =
            g_str_has_prefix(key, STAMP_REMOVED) &&
                    g_hash_table_contains(tree->sources, (char *)key + strlen(STAMP_REMOVED))
                ? g_build_filename(tree->path, (char *)key + strlen(STAMP_REMOVED), NULL)
                : NULL;
        if (path != NULL) {
            unlink(path);
        }
    }
    g_autofree char *outputs = saved_build_path(saved, "outputs", NULL);
    Restoring restoring = {tree, NULL};
    file_tree_walk(outputs, restore_file, &restoring);
    if (restoring.error != NULL) {
        g_propagate_error(error, restoring.error);
    }
    return restoring.error == NULL;
}
