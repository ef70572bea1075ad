#include "variants/layouts/layouts.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "variants/cache/digests.h"
#include "variants/layouts/link_search.h"
#include "variants/layouts/relink.h"

// Layouts that were derived in another way must not be set against these.
#define METHOD "layouts 3"

// A file of the build.
typedef struct {
    char *path;
    CacheEntry *entry; // has the layouts, under their numbers
    unsigned layouts;
    int selected;
} LinkedFile;

static void linked_file_free(gpointer data) {
    LinkedFile *file = data;
    g_free(file->path);
    g_clear_pointer(&file->entry, cache_entry_free);
    g_free(file);
}

static bool fill_entry(Builder *builder, const Build *build, const LinkedFile *file,
                       GError **error) {
    const char *folder = cache_entry_content(file->entry);
    g_autofree char *scratch = g_build_filename(folder, "scratch", NULL);
    if (!cache_entry_clear(file->entry, error) ||
        (g_mkdir_with_parents(scratch, 0777) != 0 && !file_tree_fail("create", scratch, error))) {
        return false;
    }
    // The linker starts in another folder, and the cache may be named by a relative link.
    g_autofree char *real_scratch = realpath(scratch, NULL);
    g_autofree char *own = saved_build_path(build->built->saved, "outputs", file->path);
    g_autoptr(GBytes) original = replay_read(own);
    Replay replay = {.builder = builder,
                     .build = build,
                     .original = original,
                     .folder = real_scratch ? real_scratch : scratch};
    const LinkCall *link = link_search(&replay, file->path);
    if (link != NULL) {
        relink_layouts(&replay, link, folder);
    }
    file_tree_remove(scratch, NULL);
    if (replay.stop != NULL) {
        g_propagate_error(error, replay.stop);
        return false;
    }
    return true;
}

static unsigned layouts_in(const CacheEntry *entry) {
    unsigned layouts = 0;
    for (int layout = 1; layout <= LAYOUT_COUNT; layout++) {
        g_autofree char *path = g_strdup_printf("%s/%d", cache_entry_content(entry), layout);
        layouts |= g_file_test(path, G_FILE_TEST_IS_REGULAR) ? 1U << layout : 0;
    }
    return layouts;
}

static bool derive_file(Builder *builder, const Build *build, LinkedFile *file, GError **error) {
    g_autofree char *own = saved_build_path(build->built->saved, "outputs", file->path);
    g_autofree char *digest =
        file_kind_is_compiled(own) ? digests_of_file(builder->cache, own) : NULL;
    if (digest == NULL) {
        return true;
    }
    // The same bytes may come of objects that ask for another alignment, so it holds for one build.
    g_autofree char *key =
        g_strjoin("\n", METHOD, digest, cache_entry_content(build->built->saved->entry), NULL);
    file->entry = cache_entry_open(builder->cache, CACHE_BUILDS, key, &builder->watcher, error);
    if (file->entry == NULL) {
        return false;
    }
    g_autoptr(GHashTable) stamp = cache_entry_read_stamp(file->entry);
    if (stamp == NULL && !fill_entry(builder, build, file, error)) {
        return false;
    }
    file->layouts = layouts_in(file->entry);
    g_autoptr(GHashTable) done = cache_stamp_new();
    bool saved = stamp != NULL || cache_entry_write_stamp(file->entry, done, error);
    cache_entry_end_writing(file->entry);
    return saved;
}

static gboolean has_path(gconstpointer file, gconstpointer path) {
    return g_str_equal(((const LinkedFile *)file)->path, path);
}

bool layouts_derive(Builder *builder, const Build *build, GHashTable *paths, unsigned *layouts,
                    GError **error) {
    *layouts = 0;
    if (build_record(build) == NULL || build_record(build)->links->len == 0) {
        return true;
    }
    BuiltTree *built = build->built;
    built->layouts =
        built->layouts ? built->layouts : g_ptr_array_new_with_free_func(linked_file_free);
    GHashTableIter each;
    g_hash_table_iter_init(&each, paths);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);) {
        guint position = built->layouts->len;
        if (!g_ptr_array_find_with_equal_func(built->layouts, path, has_path, &position)) {
            g_ptr_array_add(built->layouts,
                            g_memdup2(&(LinkedFile){.path = g_strdup(path)}, sizeof(LinkedFile)));
            if (!derive_file(builder, build, built->layouts->pdata[position], error)) {
                return false;
            }
        }
        unsigned own = ((const LinkedFile *)built->layouts->pdata[position])->layouts;
        *layouts = *layouts == 0 || own == 0 ? *layouts | own : *layouts & own;
    }
    return true;
}

bool layouts_select(const Build *build, int layout, GError **error) {
    const GPtrArray *files = build->built ? build->built->layouts : NULL;
    for (guint i = 0; files != NULL && i < files->len; i++) {
        LinkedFile *file = files->pdata[i];
        int wanted = file->layouts & 1U << layout ? layout : 0;
        if (wanted == file->selected) {
            continue;
        }
        g_autofree char *from =
            wanted > 0 ? g_strdup_printf("%s/%d", cache_entry_content(file->entry), wanted)
                       : saved_build_path(build->built->saved, "outputs", file->path);
        g_autofree char *to = g_build_filename(build->path, file->path, NULL);
        if (!file_tree_remove(to, error) || !file_tree_link(from, to, error)) {
            return false;
        }
        file->selected = wanted;
    }
    return true;
}

int layouts_for_run(unsigned layouts, unsigned run) {
    for (unsigned skipped = layouts ? run % (unsigned)__builtin_popcount(layouts) : 0; skipped > 0;
         skipped--) {
        layouts &= layouts - 1;
    }
    return layouts ? __builtin_ctz(layouts) : 0;
}
