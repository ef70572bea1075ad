#include "variants/builds/overlays.h"

#include "base/files/file_tree.h"
#include "variants/builds/build.h"
#include "variants/builds/datasets.h"
#include "variants/builds/sources.h"

#include <stdlib.h>
#include <string.h>

static void overlay_free(void *data) {
    Overlay *overlay = data;
    g_free(overlay->path);
    g_free(overlay->origin);
    g_free(overlay->id);
    g_free(overlay->rev);
    g_free(overlay->commit);
    g_free(overlay->inner);
    g_free(overlay->build);
    g_free(overlay->staleness);
    g_free(overlay);
}

GPtrArray *overlays_new(void) {
    return g_ptr_array_new_with_free_func(overlay_free);
}

Overlay *overlays_add(GPtrArray *overlays, OverlayKind kind, const char *path, const char *origin) {
    Overlay *overlay = g_new(Overlay, 1);
    *overlay = (Overlay){.kind = kind, .path = g_strdup(path), .origin = g_strdup(origin)};
    g_ptr_array_add(overlays, overlay);
    return overlay;
}

bool overlays_add_patches(GPtrArray *overlays, const Case *item, const Config *config,
                          GError **error) {
    for (const char *const *name = item->patch; *name != NULL; name++) {
        if (**name == '\0') {
            continue;
        }
        g_autofree char *path = g_canonicalize_filename(*name, config->directory);
        char *digest = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? file_tree_digest(path) : NULL;
        if (digest == NULL) {
            g_set_error(
                error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                "%s: cannot read the patch %s; name a file, by its path from the config's folder",
                config->name, path);
            return false;
        }
        overlays_add(overlays, OVERLAY_PATCH, *name, path)->id = digest;
    }
    return true;
}

GPtrArray *overlays_of_case(const Case *item, const Config *config, const char *top,
                            GError **error) {
    g_autofree char *real_top = realpath(top, NULL);
    top = real_top ? real_top : top;
    g_autoptr(GPtrArray) overlays = overlays_new();
    for (guint i = 0; i < item->sources->len; i++) {
        if (!sources_add(overlays, &g_array_index(item->sources, SourceSpec, i), config, top,
                         error)) {
            return NULL;
        }
    }
    GPtrArray *datasets = datasets_find(item->dataset, config->directory, top, error);
    if (datasets == NULL) {
        return NULL;
    }
    g_ptr_array_extend_and_steal(overlays, datasets);
    return overlays_add_patches(overlays, item, config, error) ? g_steal_pointer(&overlays) : NULL;
}

const Overlay *overlays_covering(const GPtrArray *overlays, unsigned kinds, const char *path) {
    for (guint i = overlays->len; i-- > 0;) {
        const Overlay *overlay = overlays->pdata[i];
        if ((overlay->kind & kinds) && file_tree_relative(overlay->path, path) != NULL) {
            return overlay;
        }
    }
    return NULL;
}

bool overlays_are_in(const GPtrArray *overlays, const char *root) {
    for (guint i = 0; i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        g_autofree char *path = g_build_filename(root, overlay->path, NULL);
        if (overlay->kind == OVERLAY_PATCH || overlay->rev || overlay->build ||
            !file_tree_is_one_file(path, overlay->origin)) {
            return false;
        }
    }
    return true;
}

char *overlays_key(const GPtrArray *overlays, unsigned kinds, bool with_own_builds) {
    GString *key = g_string_new(NULL);
    for (guint i = 0; i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        if ((overlay->kind & kinds) && (with_own_builds || overlay->build == NULL)) {
            g_string_append_printf(key, "%s %s\n",
                                   overlay->kind == OVERLAY_PATCH ? "" : overlay->path,
                                   overlay->id ? overlay->id : overlay->origin);
        }
    }
    return g_string_free(key, FALSE);
}

const char **overlays_skipped_submodules(const GPtrArray *overlays, const char *const *skipped) {
    GPtrArray *paths = g_ptr_array_new();
    for (; skipped != NULL && *skipped != NULL; skipped++) {
        g_ptr_array_add(paths, (char *)*skipped);
    }
    for (guint i = 0; i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        if (overlay->kind & OVERLAY_WITH_PLACE) {
            g_ptr_array_add(paths, overlay->path);
        }
    }
    g_ptr_array_add(paths, NULL);
    return (const char **)g_ptr_array_free(paths, FALSE);
}

char *overlays_describe_sources(const GPtrArray *overlays) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < overlays->len; i++) {
        const Overlay *source = overlays->pdata[i];
        if (source->kind != OVERLAY_SOURCE) {
            continue;
        }
        g_string_append_printf(text, "%s%s ", text->len > 0 ? "\n" : "", source->path);
        if (source->rev == NULL) {
            g_string_append_printf(text, "as of today (%.12s)", source->id);
        } else if (g_str_has_prefix(source->commit, source->rev)) {
            g_string_append_printf(text, "at %s", source->commit);
        } else {
            g_string_append_printf(text, "at %s (%s)", source->rev, source->commit);
        }
    }
    return g_string_free(text, FALSE);
}
