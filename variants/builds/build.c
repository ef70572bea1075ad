// From a source and a recipe to a built checkout.
//
// A build is identified in two steps, because `setup` runs in the checkout and may change the
// compiler. What is known beforehand is the key, and chooses the cache entry. What `setup` did and
// the compiler are the toolchain, which the entry's stamp must match.
#include "variants/builds/builder_private.h"

#include "base/files/file_tree.h"
#include "variants/builds/build_environment.h"
#include "variants/builds/command_inputs.h"
#include "variants/builds/datasets.h"
#include "variants/builds/mirror.h"
#include "variants/git/checkout.h"
#include "variants/git/repo_private.h"

#include <string.h>
#include <unistd.h>

static const char toolchain_key[] = "toolchain";
static const char built_key[] = "built";

typedef struct {
    Builder *builder;
    const BuildRecipe *recipe;
    const char *commit;       // or
    const WorkTree *worktree; // one of the two
    GPtrArray *datasets;
    Build *build;
    char *toolchain;
} BuildTask;

typedef enum {
    ENTRY_DONE,
    ENTRY_BUSY, // it would have to change under someone who is using it
    ENTRY_ERROR,
} EntryOutcome;

static void job_clear(BuildTask *task) {
    g_clear_pointer(&task->datasets, g_ptr_array_unref);
    g_clear_pointer(&task->build, build_free);
    g_clear_pointer(&task->toolchain, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BuildTask, job_clear)

static Mirror job_mirror(const BuildTask *task) {
    return (Mirror){task->worktree,    task->builder->top,   task->datasets,
                    task->build->path, task->builder->cache, task->recipe->command};
}

static bool place_build(BuildTask *task, const char *path, GError **error) {
    Build *build = task->build;
    const char *directory = task->recipe->directory ? task->recipe->directory : ".";
    g_free(build->path);
    g_free(build->directory);
    build->path = g_strdup(path);
    build->directory = g_canonicalize_filename(directory, path);
    if (file_tree_relative(path, build->directory) == NULL) {
        g_set_error(error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                    "directory '%s' is outside the checkout; give a path from the project's top",
                    directory);
        return false;
    }
    return true;
}

static LaunchSpec job_spec(const BuildTask *task, GStrv env) {
    const Build *build = task->build;
    return (LaunchSpec){.envp = (const char *const *)env,
                        .directory = build->directory,
                        .limits = build->shell ? &build->shell->limits : NULL,
                        .timeout_s = task->recipe->timeout_s};
}

static ShellState *own_shell_state(GStrv env) {
    ShellState *state = g_new0(ShellState, 1);
    state->variables = g_strdupv(env);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        getrlimit(resource, &state->limits.of[resource]);
    }
    return state;
}

static bool run_setup(BuildTask *task, GStrv before, GError **error) {
    Build *build = task->build;
    if (task->recipe->setup == NULL) {
        build->shell = own_shell_state(before);
        return true;
    }
    LaunchSpec spec = job_spec(task, before);
    spec.argv = (const char *const[]){"bash", NULL};
    LaunchResult result;
    if (!shell_run_setup(task->builder->launcher, task->recipe->setup, &spec, &build->shell,
                         &result, error)) {
        return false;
    }
    if (build->shell == NULL) {
        g_clear_pointer(&build->log_path, g_free);
        return build_fail_by(build, "`setup`", &spec, &result, error);
    }
    g_auto(GStrv) after = build->shell->variables;
    build->shell->variables =
        build_environment_after_setup(task->recipe, build->directory, before, after);
    return true;
}

// Runs `setup`, and finds the toolchain unless that fails the build.
static bool enter_checkout(BuildTask *task, GError **error) {
    Build *build = task->build;
    const BuildRecipe *recipe = task->recipe;
    g_clear_pointer(&build->shell, shell_state_free);
    if (!g_file_test(build->directory, G_FILE_TEST_IS_DIR)) {
        build->ok = false;
        build->reason = g_strdup_printf("there is no directory '%s'", recipe->directory);
        build->log_tail = g_strdup("");
        g_clear_pointer(&build->log_path, g_free);
        return true;
    }
    g_auto(GStrv) before = build_environment_before_setup(recipe, build->directory);
    if (!run_setup(task, before, error)) {
        return false;
    }
    if (!build->ok || recipe->command == NULL) {
        return true;
    }
    GStrv after = build->shell->variables;
    LaunchSpec spec = job_spec(task, after);
    g_auto(Compilers) compilers = {0};
    if (!command_find_compilers(task->builder->launcher, recipe->command, &spec, &compilers,
                                error)) {
        return false;
    }
    g_autofree char *changes = build_environment_changes(recipe, before, after);
    g_autofree char *toolchain = g_strconcat(changes, compilers.identity, NULL);
    g_free(task->toolchain);
    g_free(build->compiler);
    // A hash, since `setup` may export a secret.
    task->toolchain = g_compute_checksum_for_string(G_CHECKSUM_SHA256, toolchain, -1);
    build->compiler = g_steal_pointer(&compilers.version);
    return true;
}

static bool refresh_files(BuildTask *task, Refresh refresh, GHashTable *stamp, GError **error) {
    Build *build = task->build;
    Mirror mirror = job_mirror(task);
    if (refresh == REFRESH_NOTHING) {
        return true;
    }
    if (refresh != REFRESH_AFRESH) {
        return cache_entry_remove_stamp(build->entry, error) &&
               mirror_update(&mirror, stamp, error);
    }
    if (!cache_entry_clear(build->entry, error)) {
        return false;
    }
    bool filled = task->commit ? checkout_commit(task->builder->repo, task->commit, build->path,
                                                 task->builder->cache, error)
                               : mirror_update(&mirror, NULL, error);
    checkout_set_times(build->path);
    return filled;
}

static bool prepare(BuildTask *task, Refresh refresh, GHashTable *stamp, GError **error) {
    if (refresh > REFRESH_FILES && task->recipe->command && task->recipe->starting) {
        task->recipe->starting(task->recipe->data);
    }
    return refresh_files(task, refresh, stamp, error) &&
           datasets_link(task->datasets, task->build->path, error) && enter_checkout(task, error);
}

static bool run_command(BuildTask *task, GError **error) {
    Build *build = task->build;
    g_auto(GStrv) env =
        build_environment_for_command(task->recipe, build->shell->variables, build->path);
    LaunchSpec spec = job_spec(task, env);
    spec.log_path = build->log_path;
    unlink(build->log_path);
    // `make clean` may have removed the links.
    return build_run_step(task->builder, build, "the build", task->recipe->command, &spec, error) &&
           datasets_link(task->datasets, build->path, error);
}

static bool write_stamp(BuildTask *task, GError **error) {
    g_autoptr(GHashTable) stamp = cache_stamp_new();
    g_hash_table_insert(stamp, g_strdup(toolchain_key), g_strdup(task->toolchain));
    if (task->build->ok) {
        g_hash_table_insert(stamp, g_strdup(built_key), g_strdup("yes"));
    }
    if (task->worktree != NULL) {
        Mirror mirror = job_mirror(task);
        mirror_record(&mirror, stamp);
    }
    return cache_entry_write_stamp(task->build->entry, stamp, error);
}

static bool finish(BuildTask *task, Refresh refresh, GError **error) {
    Build *build = task->build;
    build->cached = refresh <= REFRESH_FILES;
    if (!build->cached && task->recipe->command != NULL && !run_command(task, error)) {
        return false;
    }
    // After a compiler's error in an edit, the next edit is still incremental. A build that was
    // ended from outside may have left half-written files.
    bool is_sound = build->ok || (task->worktree && task->worktree->dirty && build->step_exited);
    return refresh == REFRESH_NOTHING || !is_sound || write_stamp(task, error);
}

static Refresh assess(const BuildTask *task, GHashTable *stamp) {
    if (stamp == NULL) {
        return REFRESH_AFRESH;
    }
    Mirror mirror = job_mirror(task);
    Refresh refresh = task->worktree ? mirror_assess(&mirror, stamp) : REFRESH_NOTHING;
    return g_hash_table_contains(stamp, built_key) ? refresh : MAX(refresh, REFRESH_INCREMENTAL);
}

static EntryOutcome use_entry(BuildTask *task, GError **error) {
    Build *build = task->build;
    g_autoptr(GHashTable) stamp = cache_entry_read_stamp(build->entry);
    bool is_shared = cache_entry_has_other_users(build->entry);
    Refresh refresh = assess(task, stamp);
    if (is_shared &&
        (refresh != REFRESH_NOTHING || datasets_would_replace(task->datasets, build->path))) {
        return ENTRY_BUSY;
    }
    if (!prepare(task, refresh, stamp, error)) {
        return ENTRY_ERROR;
    }
    if (build->ok && refresh != REFRESH_AFRESH &&
        g_strcmp0(g_hash_table_lookup(stamp, toolchain_key), task->toolchain) != 0) {
        if (is_shared) {
            return ENTRY_BUSY;
        }
        refresh = REFRESH_AFRESH;
        if (!prepare(task, refresh, NULL, error)) {
            return ENTRY_ERROR;
        }
    }
    return !build->ok || finish(task, refresh, error) ? ENTRY_DONE : ENTRY_ERROR;
}

// Such a dataset makes the checkout differ from that of a recipe without it.
static bool replaces_source(const BuildTask *task, const Dataset *dataset) {
    if (task->commit != NULL) {
        return repo_has_path(task->builder->repo, task->commit, dataset->path);
    }
    for (guint i = 0; i < task->worktree->files->len; i++) {
        const WorkFile *file = task->worktree->files->pdata[i];
        if (file_tree_relative(dataset->path, file->path) != NULL) {
            return true;
        }
    }
    return false;
}

static char *job_key(const BuildTask *task) {
    const BuildRecipe *recipe = task->recipe;
    const char *command = recipe->command ? recipe->command : "";
    g_auto(GStrv) env = build_environment_before_setup(recipe, "/dev/null");
    g_autofree char *variables = build_environment_key(recipe);
    g_autofree char *sources = command_named_sources(command, (const char *const *)env, NULL);
    const char *parts[] = {task->commit ? task->build->tree : task->builder->top,
                           task->builder->cpu_model,
                           command,
                           recipe->directory ? recipe->directory : "",
                           recipe->setup ? recipe->setup : "",
                           variables,
                           sources};
    GString *key = g_string_new(NULL);
    g_string_printf(key, "slot %d\n", recipe->slot);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append_printf(key, "%zu %s\n", strlen(parts[i]), parts[i]);
    }
    for (guint i = 0; i < task->datasets->len; i++) {
        const Dataset *dataset = task->datasets->pdata[i];
        if (replaces_source(task, dataset)) {
            g_string_append_printf(key, "dataset %s\n", dataset->path);
        }
    }
    return g_string_free(key, false);
}

// Waiting for a busy entry could deadlock, so the key has further entries to fall back on.
static bool build_in_cache(BuildTask *task, const char *key, GError **error) {
    Build *build = task->build;
    Builder *builder = task->builder;
    EntryOutcome outcome = ENTRY_BUSY;
    for (int spare = 0; outcome == ENTRY_BUSY; spare++) {
        g_autofree char *name = g_strdup_printf("%sspare %d", key, spare);
        g_clear_pointer(&build->entry, cache_entry_free);
        build->entry =
            cache_entry_open(builder->cache, CACHE_BUILDS, name, &builder->watcher, error);
        if (build->entry == NULL || !place_build(task, cache_entry_content(build->entry), error)) {
            return false;
        }
        g_free(build->log_path);
        build->log_path =
            task->recipe->command ? cache_entry_file(build->entry, "build.log") : NULL;
        outcome = use_entry(task, error);
    }
    if (build->ok) {
        cache_entry_end_writing(build->entry);
    }
    if (!build->cached || !builder->has_evicted) {
        cache_evict(builder->cache, builder->cache_size_bytes);
        builder->has_evicted = true;
    }
    if (!build->ok) {
        g_clear_pointer(&build->entry, cache_entry_free);
    }
    return outcome == ENTRY_DONE;
}

static bool identify_source(BuildTask *task, GError **error) {
    Builder *builder = task->builder;
    if (task->commit == NULL) {
        task->worktree = builder_worktree(builder, error);
        task->build->tree = task->worktree ? g_strdup(task->worktree->id) : NULL;
    } else if (builder->repo != NULL) {
        g_autoptr(RepoCommit) commit = repo_commit(builder->repo, task->commit, error);
        task->build->tree = commit ? g_strdup(commit->tree) : NULL;
    } else {
        g_set_error(error, REPO_ERROR, REPO_ERROR_NOT_FOUND,
                    "%s: not in a git repository, so no commit can be built", builder->top);
    }
    return task->build->tree != NULL;
}

Build *builder_build(Builder *builder, const char *commit, const BuildRecipe *recipe,
                     GError **error) {
    g_auto(BuildTask) task = {builder, recipe, commit, .build = g_new(Build, 1),
                              .toolchain = g_strdup("")};
    *task.build =
        (Build){.ok = true, .compiler = g_strdup(""), .flags = build_environment_flags(recipe)};
    task.build->env = g_strdupv((char **)recipe->env);
    task.datasets = datasets_find(recipe, builder->top, error);
    if (task.datasets == NULL || !identify_source(&task, error)) {
        return NULL;
    }
    if (!commit && !recipe->command && datasets_are_in(task.datasets, builder->top)) {
        task.build->cached = true;
        bool entered = place_build(&task, builder->top, error) && enter_checkout(&task, error);
        return entered ? g_steal_pointer(&task.build) : NULL;
    }
    if (task.worktree != NULL && task.worktree->too_large) {
        g_set_error(error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                    "%s: over %d files outside git are too many to copy for a build; run `git "
                    "init` and ignore what the build does not need",
                    builder->top, WORKTREE_LOOSE_FILE_LIMIT);
        return NULL;
    }
    g_autofree char *key = job_key(&task);
    const Build *failure = g_hash_table_lookup(builder->failures, key);
    if (failure != NULL) {
        return build_copy_failure(failure);
    }
    if (!build_in_cache(&task, key, error)) {
        return NULL;
    }
    if (!task.build->ok) {
        g_hash_table_insert(builder->failures, g_steal_pointer(&key),
                            build_copy_failure(task.build));
    }
    return g_steal_pointer(&task.build);
}
