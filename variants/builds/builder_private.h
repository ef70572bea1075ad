// What the files that implement build.h share.
#pragma once

#include "variants/builds/build.h"
#include "variants/builds/saved_build.h"

struct Builder {
    Repo *repo;
    Launcher *launcher;
    char *top;
    char *cpu_model;
    char *cache;
    char *real_cache; // without symbolic links, once it exists
    int64_t cache_size_bytes;
    int64_t started_ns; // since the epoch
    CacheWatcher watcher;
    char *id; // of this command, for builds that no other may use
    bool has_evicted;
    bool has_tried_watching;
    bool can_watch;
    GHashTable *in_use;   // BuiltTrees by key
    GHashTable *latest;   // by recipe, the key of its last build
    GHashTable *objects;  // see variants/layouts/objects.c; may be NULL
    WorkTree *worktree;   // once scanned
    GHashTable *failures; // Builds by key, so that no benchmark waits for a failure a second time
};

// A checkout with a build in it, which Builds share that differ only in how they are run.
typedef struct BuiltTree {
    GHashTable *in_use; // the builder's

    char *key;
    int users;
    BuildTree *tree;
    SavedBuild *saved; // NULL without a command
    GPtrArray
        *lower; // the SavedBuilds that `saved` is on top of, so that no other build replaces them
    char *setup_digest;
    GHashTable *script_variables; // see build_scripts_use; NULL until it is asked
    bool is_of_commit;            // and not of the working tree
    GPtrArray *layouts;           // see variants/layouts/; NULL until they are derived
} BuiltTree;

void built_tree_release(BuiltTree *built);

Surroundings builder_surroundings(Builder *builder, const char *const *envp);

// A command of a recipe.
typedef struct {
    const char *name; // "the build"
    const char *command;
    const Build *watched_in; // whose checkout it runs in; NULL if it is not watched
    const char *keep;        // as in a TraceRequest
    Trace *trace;            // the result, if it was watched
    bool exited;             // by itself, not by a time-out or a signal
} Step;

// Runs it as `spec` says. If it fails, so does `build`. False only with a RUNNER_ERROR.
bool build_run_step(Builder *builder, Build *build, Step *step, const LaunchSpec *spec,
                    GError **error);
// Marks `build` as failed by this result, unless the cause is a full disk, which is an error.
bool build_fail_by(Build *build, const char *step, const LaunchSpec *spec,
                   const LaunchResult *result, GError **error);
// Without its hold on the cache.
Build *build_copy_failure(const Build *build);
// Makes a failed build ready for another try.
void build_forget_failure(Build *build);
