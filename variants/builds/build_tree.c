#include "variants/builds/build_tree.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "variants/builds/dataset_links.h"
#include "variants/builds/edits.h"
#include "variants/builds/laying.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define LAST_BUILD "build"

// Eviction leaves gaps in a pool's numbers.
enum {
    LONGEST_GAP = 8
};

typedef struct {
    int number;
    int64_t used_ns;
} Member;

static char *member_key(const char *pool, int number) {
    return g_strdup_printf("%s\n%d", pool, number);
}

// Those that exist come first.
static int compare_members(const void *left_entry, const void *right_entry) {
    guint64 left = (guint64)((const Member *)left_entry)->used_ns - 1;
    guint64 right = (guint64)((const Member *)right_entry)->used_ns - 1;
    return (left > right) - (left < right);
}

static GArray *list_members(const char *cache, const char *pool) {
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Member));
    for (int number = 0, gap = 0; gap < LONGEST_GAP; number++) {
        g_autofree char *key = member_key(pool, number);
        Member member = {number, cache_entry_used_ns(cache, CACHE_CHECKOUTS, key)};
        gap = member.used_ns == 0 ? gap + 1 : 0;
        g_array_append_val(members, member);
    }
    g_array_sort(members, compare_members);
    return members;
}

// Takes over `key`. It stays the entry's writer, so nobody else gets it.
static BuildTree *try_key(const char *cache, char *key, GError **error) {
    g_autoptr(BuildTree) tree = g_new(BuildTree, 1);
    *tree = (BuildTree){
        .entry = cache_entry_try_open(cache, CACHE_CHECKOUTS, key, error),
        .key = key,
        .sources = checkout_files_new(),
        .dataset_origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .dataset_copies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .untracked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    if (tree->entry == NULL) {
        return NULL;
    }
    g_autoptr(GHashTable) stamp = cache_entry_read_stamp(tree->entry);
    tree->last_build = stamp ? g_strdup(g_hash_table_lookup(stamp, LAST_BUILD)) : NULL;
    g_autofree char *folder = g_path_get_dirname(cache_entry_content(tree->entry));
    g_autofree char *name = g_path_get_basename(cache_entry_content(tree->entry));
    g_autofree char *real = realpath(folder, NULL);
    tree->path = g_build_filename(real ? real : folder, name, NULL);
    return g_steal_pointer(&tree);
}

BuildTree *build_tree_acquire(const char *cache, const char *pool, const char *preferred,
                              GError **error) {
    g_autoptr(GError) failure = NULL;
    BuildTree *tree = preferred ? try_key(cache, g_strdup(preferred), &failure) : NULL;
    g_autoptr(GArray) members = list_members(cache, pool);
    for (guint i = 0; tree == NULL && failure == NULL; i++) {
        tree = try_key(
            cache,
            member_key(pool, i < members->len ? g_array_index(members, Member, i).number : (int)i),
            &failure);
    }
    if (failure != NULL) {
        g_propagate_error(error, g_steal_pointer(&failure));
    }
    return tree;
}

void build_tree_free(BuildTree *tree) {
    dataset_links_remove_copies(tree);
    g_hash_table_unref(tree->dataset_origins);
    g_hash_table_unref(tree->dataset_copies);
    cache_entry_free(tree->entry);
    g_free(tree->key);
    g_free(tree->path);
    g_hash_table_unref(tree->sources);
    g_hash_table_unref(tree->untracked);
    g_free(tree->last_build);
    g_free(tree);
}

bool build_tree_fill(BuildTree *tree, const TreeSources *sources, GError **error) {
    g_hash_table_remove_all(tree->sources);
    g_hash_table_remove_all(tree->untracked);
    g_autofree const char **skipped =
        overlays_skipped_submodules(sources->overlays, sources->skipped_submodules);
    CheckoutRequest request = {.path = tree->path,
                               .cache = sources->cache,
                               .submodules = sources->edits ? sources->edits->submodules : NULL,
                               .shares_files = sources->shares_files,
                               .files = tree->sources,
                               .skipped = skipped};
    bool filled =
        sources->commit != NULL
            ? checkout_commit(sources->repo, sources->commit, &request, error)
            : file_tree_remove(tree->path, error) &&
                  (mkdir(tree->path, 0777) == 0 || file_tree_fail("create", tree->path, error));
    return filled && (sources->edits == NULL || edits_lay(tree, sources, error)) &&
           laying_overlays(tree, sources, error);
}

typedef struct {
    const BuildTree *tree;
    const GPtrArray *overlays;
    TreeChanges changes;
    guint seen; // sources
} Scan;

static bool scan_file(const FileVisit *file, void *data) {
    Scan *scan = data;
    const CheckoutFile *source = g_hash_table_lookup(scan->tree->sources, file->relative);
    if (source == NULL && overlays_covering(scan->overlays, OVERLAY_DATASET, file->relative)) {
        return false;
    }
    if (source == NULL && g_str_has_suffix(file->path, "/.git")) {
        // A repository that the build has cloned is one of its outputs.
        g_autofree char *objects = g_build_filename(file->path, "objects", NULL);
        if (!S_ISDIR(file->status->st_mode) || g_file_test(objects, G_FILE_TEST_IS_SYMLINK)) {
            return false;
        }
    }
    scan->seen += source != NULL;
    if (source != NULL ? source->time_ns != file_tree_time_ns(file->status) ||
                             source->mode != file->status->st_mode
                       : *file->relative != '\0') {
        g_ptr_array_add(scan->changes.written, g_strdup(file->relative));
        scan->changes.touches_sources |= source != NULL;
    }
    return true;
}

TreeChanges build_tree_changes(const BuildTree *tree, const GPtrArray *overlays) {
    Scan scan = {
        tree,
        overlays,
        {g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free), false},
        0};
    file_tree_walk(tree->path, scan_file, &scan);
    GHashTableIter each;
    g_hash_table_iter_init(&each, tree->sources);
    for (gpointer path; scan.seen + scan.changes.removed->len < g_hash_table_size(tree->sources) &&
                        g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *absolute = g_build_filename(tree->path, path, NULL);
        if (lstat(absolute, &(struct stat){0}) != 0) {
            g_ptr_array_add(scan.changes.removed, g_strdup(path));
            scan.changes.touches_sources = true;
        }
    }
    return scan.changes;
}

void tree_changes_clear(TreeChanges *changes) {
    g_clear_pointer(&changes->written, g_ptr_array_unref);
    g_clear_pointer(&changes->removed, g_ptr_array_unref);
}

void build_tree_add_source(BuildTree *tree, const char *path) {
    g_autofree char *absolute = g_build_filename(tree->path, path, NULL);
    struct stat status;
    if (lstat(absolute, &status) != 0 || S_ISDIR(status.st_mode)) {
        return;
    }
    g_autofree char *target = g_file_read_link(absolute, NULL);
    // A file's content is read only once its id is asked for.
    checkout_files_set(tree->sources, path,
                       target ? g_strconcat("120000 ", target, NULL)
                              : g_strdup(status.st_mode & S_IXUSR ? "100755" : "100644"),
                       &status);
}

void build_tree_adopt_changes(BuildTree *tree, const GPtrArray *overlays) {
    g_auto(TreeChanges) changes = build_tree_changes(tree, overlays);
    for (guint i = 0; i < changes.written->len; i++) {
        build_tree_add_source(tree, changes.written->pdata[i]);
    }
    for (guint i = 0; i < changes.removed->len; i++) {
        g_hash_table_remove(tree->sources, changes.removed->pdata[i]);
    }
}

const char *build_tree_source_id(const BuildTree *tree, const char *path) {
    CheckoutFile *source = g_hash_table_lookup(tree->sources, path);
    if (source != NULL && strchr(source->id, ' ') == NULL) {
        g_autofree char *absolute = g_build_filename(tree->path, path, NULL);
        g_autofree char *digest = file_tree_digest(absolute);
        g_autofree char *mode = source->id;
        source->id = g_strconcat(mode, " ", digest, NULL);
    }
    return source != NULL ? source->id : "";
}

bool source_name_matters(const char *path, bool is_untracked) {
    return !is_untracked ||
           (file_kind_of(path) != FILE_KIND_REPORT && !file_kind_is_bookkeeping(path));
}

static guint64 mix(guint64 hash, const char *text, size_t length) {
    for (size_t i = 0; i < length; i++) {
        hash = (hash ^ (guchar)text[i]) * G_GUINT64_CONSTANT(0x100000001b3);
    }
    return hash ^ (hash >> 29);
}

// A sum, so that the order does not matter.
char *build_tree_names_digest(const BuildTree *tree, const GPtrArray *unseen) {
    guint64 sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tree->sources);
    for (gpointer path, file; g_hash_table_iter_next(&each, &path, &file);) {
        const char *id = ((const CheckoutFile *)file)->id;
        if (source_name_matters(path, g_hash_table_contains(tree->untracked, path)) &&
            !overlays_covering(unseen, OVERLAY_SOURCE, path)) {
            sum += mix(mix(1, path, strlen(path)), id,
                       g_str_has_prefix(id, "120") ? strlen(id) : strcspn(id, " "));
        }
    }
    return g_strdup_printf("%" G_GINT64_MODIFIER "x", sum);
}

void build_tree_retime(BuildTree *tree, const char *path, int64_t time_ns) {
    CheckoutFile *source = g_hash_table_lookup(tree->sources, path);
    g_autofree char *absolute = g_build_filename(tree->path, path, NULL);
    g_autofree char *copy = cache_entry_file(tree->entry, "copy");
    struct stat status;
    if (source == NULL || lstat(absolute, &status) != 0 ||
        file_tree_time_ns(&status) != source->time_ns) {
        return;
    }
    unlink(copy);
    if (status.st_nlink == 1 ||
        (file_tree_copy(absolute, copy, NULL) && rename(copy, absolute) == 0)) {
        file_tree_set_time(absolute, time_ns);
    }
    // The file system may keep less than nanoseconds.
    source->time_ns = lstat(absolute, &status) == 0 ? file_tree_time_ns(&status) : time_ns;
}

bool build_tree_note(BuildTree *tree, const char *build_key, GError **error) {
    g_autoptr(GHashTable) stamp = cache_stamp_new();
    g_hash_table_insert(stamp, g_strdup(LAST_BUILD), g_strdup(build_key ? build_key : ""));
    int64_t size_bytes = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, tree->sources);
    for (gpointer file; g_hash_table_iter_next(&each, NULL, &file);) {
        size_bytes += ((const CheckoutFile *)file)->share_bytes;
    }
    return cache_entry_write_sized_stamp(tree->entry, stamp, size_bytes, error);
}
