#include "variants/builds/dataset_links.h"

#include "base/files/file_tree.h"
#include "runners/interrupt.h"

#include <stdlib.h>
#include <unistd.h>

#define COPIES "datasets"

// One that lies in another is there already, or in that one's copy.
static bool needs_link(const GPtrArray *overlays, const Overlay *dataset) {
    g_autofree char *folder = g_path_get_dirname(dataset->path);
    const Overlay *outer = overlays_covering(overlays, OVERLAY_DATASET, folder);
    return dataset->kind == OVERLAY_DATASET &&
           (outer == NULL || file_tree_relative(outer->origin, dataset->origin) == NULL);
}

bool dataset_link(const BuildTree *tree, const GPtrArray *overlays, const Overlay *dataset,
                  GError **error) {
    const char *copy = g_hash_table_lookup(tree->dataset_copies, dataset->origin);
    const char *target = copy != NULL ? copy : dataset->origin;
    g_autofree char *path = g_build_filename(tree->path, dataset->path, NULL);
    return !needs_link(overlays, dataset) || file_tree_is_one_file(path, target) ||
           (file_tree_make_parents(tree->path, dataset->path, error) &&
            file_tree_remove(path, error) &&
            (symlink(target, path) == 0 || file_tree_fail("link", path, error)));
}

bool dataset_links_make(const BuildTree *tree, const GPtrArray *overlays, GError **error) {
    bool linked = true;
    for (guint i = 0; linked && i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        linked = overlay->kind != OVERLAY_DATASET || dataset_link(tree, overlays, overlay, error);
    }
    return linked;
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

static bool copy_dataset(BuildTree *tree, const Overlay *dataset, GError **error) {
    g_autofree char *folder = cache_entry_file(tree->entry, COPIES);
    g_autofree char *name = g_path_get_basename(dataset->origin);
    g_autofree char *place =
        g_strdup_printf("%u/%s", g_hash_table_size(tree->dataset_copies), name);
    g_autofree char *copy = g_build_filename(folder, place, NULL);
    Copying copying = {copy, NULL};
    if (!(g_mkdir_with_parents(folder, 0777) == 0 || file_tree_fail("create", folder, error)) ||
        !file_tree_make_parents(folder, place, error)) {
        return false;
    }
    file_tree_walk_through_links(dataset->origin, copy_file, &copying);
    if (copying.error != NULL) {
        g_propagate_prefixed_error(
            error, copying.error,
            "the dataset %s is opened for writing, so it needs a copy: ", dataset->path);
        return false;
    }
    g_hash_table_insert(tree->dataset_copies, g_strdup(dataset->origin), g_steal_pointer(&copy));
    return true;
}

Trace *dataset_links_watch(BuildTree *tree, const GPtrArray *overlays, Launcher *launcher,
                           const LaunchSpec *spec, TraceRequest request, LaunchResult *result,
                           GError **error) {
    g_autoptr(GPtrArray) linked = g_ptr_array_new();
    g_autoptr(GPtrArray) origins = g_ptr_array_new();
    for (guint i = 0; i < overlays->len; i++) {
        Overlay *dataset = overlays->pdata[i];
        if (needs_link(overlays, dataset) &&
            !g_hash_table_contains(tree->dataset_copies, dataset->origin)) {
            g_ptr_array_add(linked, dataset);
            g_ptr_array_add(origins, dataset->origin);
        }
    }
    request.guarded = origins;
    g_autoptr(Trace) trace = trace_run(launcher, spec, &request, result, error);
    // Whatever writes to two may write to a thousand, and would be started again for each.
    bool copies_all = g_hash_table_size(tree->dataset_copies) > 0;
    for (guint i = 0; trace != NULL && trace->was_stopped && i < linked->len; i++) {
        if ((copies_all || i == trace->stopped_at) &&
            !copy_dataset(tree, linked->pdata[i], error)) {
            return NULL;
        }
    }
    return trace != NULL && (!trace->was_stopped || dataset_links_make(tree, overlays, error))
               ? g_steal_pointer(&trace)
               : NULL;
}

void dataset_links_remove_copies(const BuildTree *tree) {
    g_autofree char *folder = cache_entry_file(tree->entry, COPIES);
    file_tree_remove(folder, NULL);
}
