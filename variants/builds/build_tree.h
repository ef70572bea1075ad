// A checkout that builds happen in, held by one process at a time.
//
// Each recipe has a few of them, and each goes from commit to commit at one path, since that is
// what build tools need in order to remake only what changed.
#pragma once

#include "variants/builds/overlays.h"
#include "variants/cache/cache.h"
#include "variants/git/checkout.h"
#include "variants/git/worktree.h"

typedef struct {
    CacheEntry *entry;
    char *key;             // of that entry
    char *path;            // without symbolic links
    GHashTable *sources;   // CheckoutFiles: all that is there before the build, overlays aside
    GHashTable *untracked; // the set of those that leave the working tree clean, though its commit
                           // lacks them
    GHashTable *dataset_origins; // by their places; see dataset_links.h
    GHashTable *dataset_copies;  // the set of the places that get a copy
    char *last_build;            // the key of the build that it held last, or NULL
} BuildTree;

// The one with the key `preferred` if that is free; else the least recently used of the `pool`
// that is; else a new one. `preferred` may be NULL. Fails with a RUNNER_ERROR, as do the others.
BuildTree *build_tree_acquire(const char *cache, const char *pool, const char *preferred,
                              GError **error);
void build_tree_free(BuildTree *tree);

// Everything is borrowed.
typedef struct {
    Repo *repo;            // NULL outside git
    const char *commit;    // NULL before the first
    const WorkTree *edits; // to lay over it; may be NULL
    const char *top;       // where those lie
    const GPtrArray *overlays;
    const char *const *skipped_submodules;
    const char *cache;
    bool shares_files; // see CheckoutRequest
} TreeSources;

// Leaves exactly these sources there. It may also fail as `laying_overlays` does.
bool build_tree_fill(BuildTree *tree, const TreeSources *sources, GError **error);
// Counts among the sources the file that is now at this path.
void build_tree_add_source(BuildTree *tree, const char *path);
// Counts among the sources whatever has been written since, as by `setup`.
void build_tree_adopt_changes(BuildTree *tree, const GPtrArray *overlays);

// The id of a source; "" if there is none at that path.
const char *build_tree_source_id(const BuildTree *tree, const char *path);
// A digest of the names and modes of the sources, and of where links lead; but for those in
// the Overlays `unseen`.
char *build_tree_names_digest(const BuildTree *tree, const GPtrArray *unseen);
// Whether a file can change a build just by being there. A log that nobody committed cannot.
bool source_name_matters(const char *path, bool is_untracked);

// What has been written or removed since it was filled.
typedef struct {
    GPtrArray *written; // paths from the top, a folder before what it holds
    GPtrArray *removed; // of sources
    bool touches_sources;
} TreeChanges;

TreeChanges build_tree_changes(const BuildTree *tree, const GPtrArray *overlays);
void tree_changes_clear(TreeChanges *changes);

// Gives a source another time, which other checkouts that share it do not see.
void build_tree_retime(BuildTree *tree, const char *path, int64_t time_ns);

// For the next to use it, and for eviction.
bool build_tree_note(BuildTree *tree, const char *build_key, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildTree, build_tree_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeChanges, tree_changes_clear)
