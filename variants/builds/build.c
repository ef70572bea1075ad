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
} Job;

typedef enum {
    ENTRY_DONE,
    ENTRY_BUSY, // it would have to change under someone who is using it
    ENTRY_ERROR,
} EntryOutcome;

static void job_clear(Job *job) {
    g_clear_pointer(&job->datasets, g_ptr_array_unref);
    g_clear_pointer(&job->build, build_free);
    g_clear_pointer(&job->toolchain, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

static Mirror job_mirror(const Job *job) {
    return (Mirror){job->worktree,    job->builder->top,   job->datasets,
                    job->build->path, job->builder->cache, job->recipe->command};
}

static bool place_build(Job *job, const char *path, GError **error) {
    Build *build = job->build;
    const char *directory = job->recipe->directory ? job->recipe->directory : ".";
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

static LaunchSpec job_spec(const Job *job, GStrv env) {
    const Build *build = job->build;
    return (LaunchSpec){.envp = (const char *const *)env,
                        .directory = build->directory,
                        .limits = build->shell ? &build->shell->limits : NULL,
                        .timeout_s = job->recipe->timeout_s};
}

static ShellState *own_shell_state(GStrv env) {
    ShellState *state = g_new0(ShellState, 1);
    state->variables = g_strdupv(env);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        getrlimit(resource, &state->limits.of[resource]);
    }
    return state;
}

static bool run_setup(Job *job, GStrv before, GError **error) {
    Build *build = job->build;
    if (job->recipe->setup == NULL) {
        build->shell = own_shell_state(before);
        return true;
    }
    LaunchSpec spec = job_spec(job, before);
    spec.argv = (const char *const[]){"bash", NULL};
    LaunchResult result;
    if (!shell_run_setup(job->builder->launcher, job->recipe->setup, &spec, &build->shell, &result,
                         error)) {
        return false;
    }
    if (build->shell == NULL) {
        g_clear_pointer(&build->log_path, g_free);
        return build_fail_by(build, "`setup`", &spec, &result, error);
    }
    g_auto(GStrv) after = build->shell->variables;
    build->shell->variables =
        build_environment_after_setup(job->recipe, build->directory, before, after);
    return true;
}

// Runs `setup`, and finds the toolchain unless that fails the build.
static bool enter_checkout(Job *job, GError **error) {
    Build *build = job->build;
    const BuildRecipe *recipe = job->recipe;
    g_clear_pointer(&build->shell, shell_state_free);
    if (!g_file_test(build->directory, G_FILE_TEST_IS_DIR)) {
        build->ok = false;
        build->reason = g_strdup_printf("there is no directory '%s'", recipe->directory);
        build->log_tail = g_strdup("");
        g_clear_pointer(&build->log_path, g_free);
        return true;
    }
    g_auto(GStrv) before = build_environment_before_setup(recipe, build->directory);
    if (!run_setup(job, before, error)) {
        return false;
    }
    if (!build->ok || recipe->command == NULL) {
        return true;
    }
    GStrv after = build->shell->variables;
    LaunchSpec spec = job_spec(job, after);
    g_auto(Compilers) compilers = {0};
    if (!command_find_compilers(job->builder->launcher, recipe->command, &spec, &compilers,
                                error)) {
        return false;
    }
    g_autofree char *changes = build_environment_changes(recipe, before, after);
    g_autofree char *toolchain = g_strconcat(changes, compilers.identity, NULL);
    g_free(job->toolchain);
    g_free(build->compiler);
    // A hash, since `setup` may export a secret.
    job->toolchain = g_compute_checksum_for_string(G_CHECKSUM_SHA256, toolchain, -1);
    build->compiler = g_steal_pointer(&compilers.version);
    return true;
}

static bool refresh_files(Job *job, Refresh refresh, GHashTable *stamp, GError **error) {
    Build *build = job->build;
    Mirror mirror = job_mirror(job);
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
    bool filled = job->commit ? checkout_commit(job->builder->repo, job->commit, build->path,
                                                job->builder->cache, error)
                              : mirror_update(&mirror, NULL, error);
    checkout_set_times(build->path);
    return filled;
}

static bool prepare(Job *job, Refresh refresh, GHashTable *stamp, GError **error) {
    if (refresh > REFRESH_FILES && job->recipe->command && job->recipe->starting) {
        job->recipe->starting(job->recipe->data);
    }
    return refresh_files(job, refresh, stamp, error) &&
           datasets_link(job->datasets, job->build->path, error) && enter_checkout(job, error);
}

static bool run_command(Job *job, GError **error) {
    Build *build = job->build;
    g_auto(GStrv) env =
        build_environment_for_command(job->recipe, build->shell->variables, build->path);
    LaunchSpec spec = job_spec(job, env);
    spec.log_path = build->log_path;
    unlink(build->log_path);
    // `make clean` may have removed the links.
    return build_run_step(job->builder, build, "the build", job->recipe->command, &spec, error) &&
           datasets_link(job->datasets, build->path, error);
}

static bool write_stamp(Job *job, GError **error) {
    g_autoptr(GHashTable) stamp = cache_stamp_new();
    g_hash_table_insert(stamp, g_strdup(toolchain_key), g_strdup(job->toolchain));
    if (job->build->ok) {
        g_hash_table_insert(stamp, g_strdup(built_key), g_strdup("yes"));
    }
    if (job->worktree != NULL) {
        Mirror mirror = job_mirror(job);
        mirror_record(&mirror, stamp);
    }
    return cache_entry_write_stamp(job->build->entry, stamp, error);
}

static bool finish(Job *job, Refresh refresh, GError **error) {
    Build *build = job->build;
    build->cached = refresh <= REFRESH_FILES;
    if (!build->cached && job->recipe->command != NULL && !run_command(job, error)) {
        return false;
    }
    // After a compiler's error in an edit, the next edit is still incremental. A build that was
    // ended from outside may have left half-written files.
    bool is_sound = build->ok || (job->worktree && job->worktree->dirty && build->step_exited);
    return refresh == REFRESH_NOTHING || !is_sound || write_stamp(job, error);
}

static Refresh assess(const Job *job, GHashTable *stamp) {
    if (stamp == NULL) {
        return REFRESH_AFRESH;
    }
    Mirror mirror = job_mirror(job);
    Refresh refresh = job->worktree ? mirror_assess(&mirror, stamp) : REFRESH_NOTHING;
    return g_hash_table_contains(stamp, built_key) ? refresh : MAX(refresh, REFRESH_INCREMENTAL);
}

static EntryOutcome use_entry(Job *job, GError **error) {
    Build *build = job->build;
    g_autoptr(GHashTable) stamp = cache_entry_read_stamp(build->entry);
    bool is_shared = cache_entry_has_other_users(build->entry);
    Refresh refresh = assess(job, stamp);
    if (is_shared &&
        (refresh != REFRESH_NOTHING || datasets_would_replace(job->datasets, build->path))) {
        return ENTRY_BUSY;
    }
    if (!prepare(job, refresh, stamp, error)) {
        return ENTRY_ERROR;
    }
    if (build->ok && refresh != REFRESH_AFRESH &&
        g_strcmp0(g_hash_table_lookup(stamp, toolchain_key), job->toolchain) != 0) {
        if (is_shared) {
            return ENTRY_BUSY;
        }
        refresh = REFRESH_AFRESH;
        if (!prepare(job, refresh, NULL, error)) {
            return ENTRY_ERROR;
        }
    }
    return !build->ok || finish(job, refresh, error) ? ENTRY_DONE : ENTRY_ERROR;
}

// Such a dataset makes the checkout differ from that of a recipe without it.
static bool replaces_source(const Job *job, const Dataset *dataset) {
    if (job->commit != NULL) {
        return repo_has_path(job->builder->repo, job->commit, dataset->path);
    }
    for (guint i = 0; i < job->worktree->files->len; i++) {
        const WorkFile *file = job->worktree->files->pdata[i];
        if (file_tree_relative(dataset->path, file->path) != NULL) {
            return true;
        }
    }
    return false;
}

static char *job_key(const Job *job) {
    const BuildRecipe *recipe = job->recipe;
    const char *command = recipe->command ? recipe->command : "";
    g_auto(GStrv) env = build_environment_before_setup(recipe, "/dev/null");
    g_autofree char *variables = build_environment_key(recipe);
    g_autofree char *sources = command_named_sources(command, (const char *const *)env, NULL);
    const char *parts[] = {job->commit ? job->build->tree : job->builder->top,
                           job->builder->cpu_model,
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
    for (guint i = 0; i < job->datasets->len; i++) {
        const Dataset *dataset = job->datasets->pdata[i];
        if (replaces_source(job, dataset)) {
            g_string_append_printf(key, "dataset %s\n", dataset->path);
        }
    }
    return g_string_free(key, false);
}

// Waiting for a busy entry could deadlock, so the key has further entries to fall back on.
static bool build_in_cache(Job *job, const char *key, GError **error) {
    Build *build = job->build;
    Builder *builder = job->builder;
    EntryOutcome outcome = ENTRY_BUSY;
    for (int spare = 0; outcome == ENTRY_BUSY; spare++) {
        g_autofree char *name = g_strdup_printf("%sspare %d", key, spare);
        g_clear_pointer(&build->entry, cache_entry_free);
        build->entry =
            cache_entry_open(builder->cache, CACHE_BUILDS, name, &builder->watcher, error);
        if (build->entry == NULL || !place_build(job, cache_entry_content(build->entry), error)) {
            return false;
        }
        g_free(build->log_path);
        build->log_path = job->recipe->command ? cache_entry_file(build->entry, "build.log") : NULL;
        outcome = use_entry(job, error);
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

static bool identify_source(Job *job, GError **error) {
    Builder *builder = job->builder;
    if (job->commit == NULL) {
        job->worktree = builder_worktree(builder, error);
        job->build->tree = job->worktree ? g_strdup(job->worktree->id) : NULL;
    } else if (builder->repo != NULL) {
        g_autoptr(RepoCommit) commit = repo_commit(builder->repo, job->commit, error);
        job->build->tree = commit ? g_strdup(commit->tree) : NULL;
    } else {
        g_set_error(error, REPO_ERROR, REPO_ERROR_NOT_FOUND,
                    "%s: not in a git repository, so no commit can be built", builder->top);
    }
    return job->build->tree != NULL;
}

Build *builder_build(Builder *builder, const char *commit, const BuildRecipe *recipe,
                     GError **error) {
    g_auto(Job) job = {builder, recipe, commit, .build = g_new(Build, 1),
                       .toolchain = g_strdup("")};
    *job.build =
        (Build){.ok = true, .compiler = g_strdup(""), .flags = build_environment_flags(recipe)};
    job.build->env = g_strdupv((char **)recipe->env);
    job.datasets = datasets_find(recipe, builder->top, error);
    if (job.datasets == NULL || !identify_source(&job, error)) {
        return NULL;
    }
    if (!commit && !recipe->command && datasets_are_in(job.datasets, builder->top)) {
        job.build->cached = true;
        bool entered = place_build(&job, builder->top, error) && enter_checkout(&job, error);
        return entered ? g_steal_pointer(&job.build) : NULL;
    }
    if (job.worktree != NULL && job.worktree->too_large) {
        g_set_error(error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                    "%s: over %d files outside git are too many to copy for a build; run `git "
                    "init` and ignore what the build does not need",
                    builder->top, WORKTREE_LOOSE_FILE_LIMIT);
        return NULL;
    }
    g_autofree char *key = job_key(&job);
    const Build *failure = g_hash_table_lookup(builder->failures, key);
    if (failure != NULL) {
        return build_copy_failure(failure);
    }
    if (!build_in_cache(&job, key, error)) {
        return NULL;
    }
    if (!job.build->ok) {
        g_hash_table_insert(builder->failures, g_steal_pointer(&key),
                            build_copy_failure(job.build));
    }
    return g_steal_pointer(&job.build);
}
