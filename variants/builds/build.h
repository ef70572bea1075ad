// Turns a commit or the working tree into a built checkout, through the cache. See docs/builds.md.
#pragma once

#include "runners/shell.h"
#include "variants/builds/build_record.h"
#include "variants/builds/overlays.h"
#include "variants/cache/cache.h"
#include "variants/git/worktree.h"

// The recipe is wrong whatever the commit: a missing dataset, a directory outside the tree.
#define BUILD_ERROR (g_quark_from_static_string("paceline-build-error"))

typedef enum {
    BUILD_ERROR_RECIPE,
    BUILD_ERROR_PATCH, // never leaves the builder, which makes a failed build of it
} BuildError;

typedef struct Builder Builder;

// `repo`, which may be NULL, and `launcher` must outlive the builder. The cache is
// $PACELINE_CACHE, else in the XDG cache, and is not touched until it is needed.
Builder *builder_new(Repo *repo, const char *top, Launcher *launcher, const char *cpu_model,
                     int64_t cache_size_bytes);
void builder_free(Builder *builder);
const char *builder_cache_path(const Builder *builder);
// Who is told when another process is making the same build or data.
void builder_set_watcher(Builder *builder, CacheWatcher watcher);

// Whether builds and runs can be watched here. Some containers forbid it.
bool builder_can_watch(Builder *builder);

// The working tree, as it was at the first call; every build of it has this content.
const WorkTree *builder_worktree(Builder *builder, GError **error);

// Everything is borrowed, and may be NULL or 0.
typedef struct {
    const char *command;   // with none, the working tree is used in place
    const char *directory; // where commands start, from the top of the checkout
    const char *setup;
    // The config's KEY=VALUE, or KEY to unset it. Values may refer to $OTHER or ${OTHER}.
    const char *const *env;
    // Params, THREADS and PACELINE_* as literal KEY=VALUE. All reach `setup` and the runs; only
    // those that the recipe mentions reach the build and tell one build from another.
    const char *const *variables;
    GPtrArray *overlays;
    const char *const *skipped_submodules;
    double timeout_s;
    // Every program that will run in the checkout is watched at first, so its files may be shared.
    bool runs_are_watched;
    // Told when there is something to build: a source, or with NULL the project. `why` says what is
    // wrong with the build in the cache, and is NULL if there is none.
    void (*starting)(void *data, const char *source, const char *why);
    void *data;
} BuildRecipe;

// In a Build's `flags`, what follows this was seen in the calls of compilers.
#define BUILD_FLAGS_SEEN "  # "
// That part is absent where a build was not watched, which is no difference.
bool build_flags_differ(const char *one, const char *other);

// The checkout is safe from eviction and from change until `build_free`.
typedef struct {
    bool ok;
    char *reason;    // if not ok: "the build exited with 2"
    char *log_path;  // NULL if there is no log
    char *log_tail;  // if not ok; may be ""
    bool cached;     // nothing had to be built
    char *path;      // the top of the checkout
    char *directory; // `path` and the recipe's directory: where runs start
    char *tree;      // the tree's id, or that of the dirty working tree
    char *compiler;  // the version line of the one that it called most; "" for none
    // The variables that the config names and the command, as one shell line, and in a comment on
    // that the flags that compilers got.
    char *flags;
    bool unwatched;      // what it used is unknown, so no later command reuses it
    ShellState *shell;   // if ok: the whole environment and the limits for runs
    GPtrArray *overlays; // the recipe's; never NULL
    GStrv env;           // the recipe's, which `shell` already holds

    struct BuiltTree *built; // NULL for the working tree in place
} Build;

// Builds the commit with this full id, or the working tree if `commit` is NULL. A failed build is
// a result. NULL means that the commit is not at fault: a RUNNER_ERROR for an interrupt, the
// deadline, a full disk or sources that cannot be had, else a BUILD_ERROR or REPO_ERROR.
Build *builder_build(Builder *builder, const char *commit, const BuildRecipe *recipe,
                     GError **error);
void build_free(Build *build);

// The hash of a file in the checkout, from `directory`, such as the program that a run starts.
// It covers the code and data, and the checkout's shared libraries, but not where it was built.
// NULL unless it is compiled code inside the checkout, so equal hashes do mean one program.
char *build_program_hash(const Build *build, const char *path);
// The same for any one file, by its absolute path. NULL if it cannot be read.
char *build_file_hash(const Build *build, const char *path);

// trace_run for a command in its checkout; `keep` is as in a TraceRequest. If the trace
// `was_stopped`, the command was about to change a dataset, and can now be run again on a copy.
Trace *build_watch(Builder *builder, const Build *build, const LaunchSpec *spec, const char *keep,
                   LaunchResult *result, GError **error);

// What the build did; NULL if there was none.
const BuildRecord *build_record(const Build *build);
// Whether a Makefile or another script that the build read uses this variable.
bool build_scripts_use(const Build *build, const char *variable);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)
