// Turns a commit or the working tree into a built checkout, through the cache. See docs/builds.md.
#pragma once

#include "runners/shell.h"
#include "variants/cache/cache.h"
#include "variants/git/worktree.h"

// The recipe is wrong whatever the commit: a missing dataset, a directory outside the tree.
#define BUILD_ERROR (g_quark_from_static_string("paceline-build-error"))

typedef enum {
    BUILD_ERROR_RECIPE,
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
    const char *const *datasets;  // paths from `config_directory`
    const char *config_directory; // NULL: the top
    double timeout_s;
    int slot; // the same tree and recipe in another slot is built again, in another directory
    void (*starting)(void *data); // told when there is something to build
    void *data;
} BuildRecipe;

// The checkout is safe from eviction and from change until `build_free`.
typedef struct {
    bool ok;
    char *reason;      // if not ok: "the build exited with 2"
    char *log_path;    // NULL if there is no log
    char *log_tail;    // if not ok; may be ""
    bool cached;       // nothing had to be built
    char *path;        // the top of the checkout
    char *directory;   // `path` and the recipe's directory: where runs start
    char *tree;        // the tree's id, or that of the dirty working tree
    char *compiler;    // its version line; "" if there is no build command or no compiler
    char *flags;       // the variables that the config names and the command, as one shell line
    ShellState *shell; // if ok: the whole environment and the limits for runs
    GStrv env;         // the recipe's, which `shell` already holds
    bool step_exited;  // if not ok: it ended by itself, not by a time-out or a signal
    CacheEntry *entry;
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

// A benchmark's `generate`. Everything is borrowed.
typedef struct {
    const char *command;
    const char *directory;        // as in a BuildRecipe
    const char *const *variables; // never NULL; in the form of a BuildRecipe's `env`
    double timeout_s;
} DataRecipe;

// Its $PACELINE_DATA. That depends on the project, the command, the variables that it mentions and
// the scripts that it names, as they are in the working tree.
char *builder_data_path(const Builder *builder, const DataRecipe *recipe);
bool builder_has_data(Builder *builder, const DataRecipe *recipe);
// Whether the build has those very scripts. If not, what it would make is other data.
bool builder_can_generate(const Builder *builder, const Build *build, const DataRecipe *recipe);
// Fills that folder, unless that has been done, by running the command where and as `build` runs
// programs, with the variables added. The result's `path` is the folder, its `ok`, `reason`, log
// and `cached` are as for a build, and the rest is NULL. Keep it while the data is in use.
Build *builder_generate(Builder *builder, const Build *build, const DataRecipe *recipe,
                        GError **error);

// A hash of the names and content of the recipe's datasets, equal on every clone; "" with none.
char *builder_dataset_hash(Builder *builder, const BuildRecipe *recipe, GError **error);
// The path of a dataset in which this commit differs from HEAD, or NULL.
char *builder_changed_dataset(Builder *builder, const BuildRecipe *recipe, const char *commit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Builder, builder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Build, build_free)
