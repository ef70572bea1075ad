#include "variants/builds/dataset_links.h"

#include "base/files/file_tree.h"
#include "runners/interrupt.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// One that lies in another is there already, or in that one's copy.
static bool needs_link(const GPtrArray *overlays, const Overlay *dataset) {
    g_autofree char *folder = g_path_get_dirname(dataset->path);
    const Overlay *outer = overlays_covering(overlays, OVERLAY_DATASET, folder);
    return dataset->kind == OVERLAY_DATASET &&
           (outer == NULL || file_tree_relative(outer->origin, dataset->origin) == NULL);
}

typedef struct {
    const char *target;
    GError *error;
} Copying;

static bool copy_file(const FileVisit *file, void *data) {
    Copying *copying = data;
    g_autofree char *copy = g_build_filename(copying->target, file->relative, NULL);
    if (copying->error != NULL || !interrupt_check(&copying->error)) {
        return false;
    }
    if (S_ISDIR(file->status->st_mode)) {
        return mkdir(copy, 0777) == 0 || file_tree_fail("create", copy, &copying->error);
    }
    g_autofree char *real = S_ISREG(file->status->st_mode) ? realpath(file->path, NULL) : NULL;
    if (real != NULL && file_tree_copy(real, copy, &copying->error)) {
        file_tree_set_time(copy, file_tree_time_ns(file->status));
    }
    return false;
}

static bool copy_dataset(const Overlay *dataset, const char *path, GError **error) {
    Copying copying = {path, NULL};
    file_tree_walk_through_links(dataset->origin, copy_file, &copying);
    if (copying.error != NULL) {
        g_propagate_prefixed_error(error, copying.error,
                                   "the dataset %s needs a copy: ", dataset->path);
    }
    return copying.error == NULL;
}

// Through a link among its folders, a path of the checkout would be one of the user's.
static bool lies_in_checkout(const char *path) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real = realpath(folder, NULL);
    return g_strcmp0(real, folder) == 0;
}

// Makes a link to a folder into a folder of links, so that one of those can be replaced.
static bool unfold_link(const char *link, GError **error) {
    g_autofree char *real = g_file_test(link, G_FILE_TEST_IS_SYMLINK) ? realpath(link, NULL) : NULL;
    g_autoptr(GDir) entries = real != NULL ? g_dir_open(real, 0, NULL) : NULL;
    if (entries != NULL && (unlink(link) != 0 || mkdir(link, 0777) != 0)) {
        return file_tree_fail("create", link, error);
    }
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;) {
        g_autofree char *target = g_build_filename(real, name, NULL);
        g_autofree char *path = g_build_filename(link, name, NULL);
        if (symlink(target, path) != 0) {
            return file_tree_fail("link", path, error);
        }
    }
    return true;
}

static bool clear_place(const BuildTree *tree, const char *place, GError **error) {
    for (const char *end = strchr(place, '/'); end != NULL; end = strchr(end + 1, '/')) {
        g_autofree char *folder = g_strdup_printf("%s/%.*s", tree->path, (int)(end - place), place);
        if (lies_in_checkout(folder) && !unfold_link(folder, error)) {
            return false;
        }
    }
    g_autofree char *path = g_build_filename(tree->path, place, NULL);
    return file_tree_make_parents(tree->path, place, error) && file_tree_remove(path, error);
}

bool dataset_link(const BuildTree *tree, const GPtrArray *overlays, const Overlay *dataset,
                  GError **error) {
    if (!needs_link(overlays, dataset)) {
        return true;
    }
    g_hash_table_insert(tree->dataset_origins, g_strdup(dataset->path), g_strdup(dataset->origin));
    g_autofree char *path = g_build_filename(tree->path, dataset->path, NULL);
    if (g_hash_table_contains(tree->dataset_copies, dataset->path)) {
        return clear_place(tree, dataset->path, error) && copy_dataset(dataset, path, error);
    }
    return file_tree_is_one_file(path, dataset->origin) ||
           (clear_place(tree, dataset->path, error) &&
            (symlink(dataset->origin, path) == 0 || file_tree_fail("link", path, error)));
}

static bool has_copy(const BuildTree *tree, const char *place) {
    g_autofree char *path = g_build_filename(tree->path, place, NULL);
    struct stat status;
    return g_hash_table_contains(tree->dataset_copies, place) && lies_in_checkout(path) &&
           lstat(path, &status) == 0 && !S_ISLNK(status.st_mode);
}

bool dataset_links_fit(const BuildTree *tree, const GPtrArray *overlays) {
    g_autoptr(GList) places = g_hash_table_get_keys(tree->dataset_origins);
    for (guint i = 0; i < overlays->len; i++) {
        const Overlay *dataset = overlays->pdata[i];
        const char *origin = g_hash_table_lookup(tree->dataset_origins, dataset->path);
        bool is_new = needs_link(overlays, dataset) && g_strcmp0(origin, dataset->origin) != 0;
        for (const GList *place = is_new ? places : NULL; place != NULL; place = place->next) {
            if (file_tree_relative(place->data, dataset->path) != NULL ||
                file_tree_relative(dataset->path, place->data) != NULL) {
                return false;
            }
        }
    }
    return true;
}

bool dataset_links_make(const BuildTree *tree, const GPtrArray *overlays, GError **error) {
    bool linked = true;
    for (guint i = 0; linked && i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        linked = overlay->kind != OVERLAY_DATASET || has_copy(tree, overlay->path) ||
                 dataset_link(tree, overlays, overlay, error);
    }
    return linked;
}

Trace *dataset_links_watch(BuildTree *tree, const GPtrArray *overlays, Launcher *launcher,
                           const LaunchSpec *spec, TraceRequest request, LaunchResult *result,
                           GError **error) {
    g_autoptr(GPtrArray) linked = g_ptr_array_new();
    g_autoptr(GPtrArray) origins = g_ptr_array_new();
    for (guint i = 0; i < overlays->len; i++) {
        Overlay *dataset = overlays->pdata[i];
        if (needs_link(overlays, dataset) &&
            !g_hash_table_contains(tree->dataset_copies, dataset->path)) {
            g_ptr_array_add(linked, dataset);
            g_ptr_array_add(origins, dataset->origin);
        }
    }
    request.guarded = origins;
    g_autoptr(Trace) trace = trace_run(launcher, spec, &request, result, error);
    // Whatever writes to two may write to a thousand, and would be started again for each.
    bool copies_all = g_hash_table_size(tree->dataset_copies) > 0;
    for (guint i = 0; trace != NULL && trace->was_stopped && i < linked->len; i++) {
        if (copies_all || i == trace->stopped_at) {
            g_hash_table_add(tree->dataset_copies,
                             g_strdup(((const Overlay *)linked->pdata[i])->path));
        }
    }
    return trace != NULL && (!trace->was_stopped || dataset_links_make(tree, overlays, error))
               ? g_steal_pointer(&trace)
               : NULL;
}

void dataset_links_remove_copies(const BuildTree *tree) {
    g_autoptr(GList) places = g_hash_table_get_keys(tree->dataset_copies);
    for (const GList *place = places; place != NULL; place = place->next) {
        g_autofree char *path = g_build_filename(tree->path, place->data, NULL);
        if (has_copy(tree, place->data)) {
            file_tree_remove(path, NULL);
        }
    }
}
