#include "variants/builds/laying.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "runners/interrupt.h"
#include "variants/builds/build.h"
#include "variants/builds/dataset_links.h"
#include "variants/builds/sources.h"
#include "variants/git/repo_private.h"

#include <string.h>

typedef struct {
    BuildTree *tree;
    const char *place;
    GError *error;
} Copying;

static bool copy_file(const FileVisit *file, void *data) {
    Copying *copying = data;
    g_autofree char *path = g_build_filename(copying->place, file->relative, NULL);
    g_autofree char *copy = g_build_filename(copying->tree->path, path, NULL);
    if (copying->error != NULL || !interrupt_check(&copying->error)) {
        return false;
    }
    if (S_ISDIR(file->status->st_mode)) {
        return mkdir(copy, 0777) == 0 || file_tree_fail("create", copy, &copying->error);
    }
    if (file_tree_copy(file->path, copy, &copying->error) && strstr(path, "/.git/") == NULL) {
        // With the very time of a commit's files, git would take it for the commit's own.
        bool is_compiled = S_ISREG(file->status->st_mode) && file_kind_is_compiled(copy);
        file_tree_set_time(copy, ((is_compiled ? CHECKOUT_OLD_TIME_S : CHECKOUT_TIME_S) + 1) *
                                     INT64_C(1000000000));
        build_tree_add_source(copying->tree, path);
    }
    return false;
}

static gboolean lies_in(gpointer path, G_GNUC_UNUSED gpointer file, gpointer place) {
    return file_tree_relative(place, path) != NULL;
}

static bool copy_source(BuildTree *tree, const TreeSources *sources, const Overlay *source,
                        GError **error) {
    g_autofree char *files = NULL;
    g_autoptr(CacheEntry) snapshot =
        sources_snapshot(source, sources->skipped_submodules, sources->cache, &files, error);
    g_autofree char *place = g_build_filename(tree->path, source->path, NULL);
    if (snapshot == NULL || !file_tree_make_parents(tree->path, source->path, error) ||
        !file_tree_remove(place, error)) {
        return false;
    }
    g_hash_table_foreach_remove(tree->sources, lies_in, source->path);
    Copying copying = {tree, source->path, NULL};
    file_tree_walk(files, copy_file, &copying);
    if (copying.error != NULL) {
        g_propagate_error(error, copying.error);
    }
    return copying.error == NULL;
}

// One patch serves many commits, so a line of context on each side is enough.
static bool apply_patch(BuildTree *tree, const TreeSources *sources, const Overlay *patch,
                        GError **error) {
    GitCall call = {.arguments = GIT_ARGUMENTS("-C", tree->path, "--git-dir=.git", "--work-tree=.",
                                               "apply", "-C1", "--ignore-whitespace",
                                               "--whitespace=nowarn", patch->origin)};
    g_autoptr(GError) cause = NULL;
    // git applies patches outside a repository too.
    g_autoptr(Repo) loose = sources->repo ? NULL : repo_open_git_directory(tree->path);
    g_autofree char *output = repo_git_output(loose ? loose : sources->repo, &call, &cause);
    if (output != NULL) {
        build_tree_adopt_changes(tree, sources->overlays);
    } else if (cause->domain == REPO_ERROR) {
        g_set_error(error, BUILD_ERROR, BUILD_ERROR_PATCH, "the patch %s does not apply: %s",
                    patch->path, cause->message);
    } else {
        g_propagate_error(error, g_steal_pointer(&cause));
    }
    return output != NULL;
}

static int outer_first(gconstpointer one, gconstpointer other) {
    const Overlay *overlays[] = {*(const Overlay *const *)one, *(const Overlay *const *)other};
    return overlays[0]->kind != overlays[1]->kind ? (int)overlays[0]->kind - (int)overlays[1]->kind
           : overlays[0]->kind == OVERLAY_SOURCE  ? strcmp(overlays[0]->path, overlays[1]->path)
                                                  : 0;
}

bool laying_overlays(BuildTree *tree, const TreeSources *sources, GError **error) {
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, (GPtrArray *)sources->overlays, NULL, NULL);
    g_ptr_array_sort(order, outer_first);
    bool laid = true;
    for (guint i = 0; laid && i < order->len; i++) {
        const Overlay *overlay = order->pdata[i];
        if (overlay->kind == OVERLAY_DATASET) {
            g_hash_table_foreach_remove(tree->sources, lies_in, overlay->path);
            laid = dataset_link(tree, sources->overlays, overlay, error);
        } else {
            laid = (overlay->kind == OVERLAY_SOURCE ? copy_source : apply_patch)(tree, sources,
                                                                                 overlay, error);
        }
    }
    return laid;
}
