#include "variants/builds/dataset_links.h"

#include "base/files/file_tree.h"
#include "runners/interrupt.h"

#include <stdlib.h>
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

bool dataset_link(const BuildTree *tree, const GPtrArray *overlays, const Overlay *dataset,
                  GError **error) {
    bool is_copied = g_hash_table_contains(tree->dataset_copies, dataset->path);
    g_autofree char *path = g_build_filename(tree->path, dataset->path, NULL);
    if (!needs_link(overlays, dataset) ||
        (!is_copied && file_tree_is_one_file(path, dataset->origin))) {
        return true;
    }
    return file_tree_make_parents(tree->path, dataset->path, error) &&
           file_tree_remove(path, error) &&
           (is_copied ? copy_dataset(dataset, path, error)
                      : symlink(dataset->origin, path) == 0 || file_tree_fail("link", path, error));
}

static bool has_copy(const BuildTree *tree, const Overlay *dataset) {
    g_autofree char *path = g_build_filename(tree->path, dataset->path, NULL);
    return g_hash_table_contains(tree->dataset_copies, dataset->path) &&
           g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

bool dataset_links_make(const BuildTree *tree, const GPtrArray *overlays, GError **error) {
    bool linked = true;
    for (guint i = 0; linked && i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        linked = overlay->kind != OVERLAY_DATASET || has_copy(tree, overlay) ||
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
        file_tree_remove(path, NULL);
    }
}
