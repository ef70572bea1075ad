// The builder, its results, and running one step of a recipe.
#include "variants/builds/builder_private.h"

#include "base/files/file_tree.h"
#include "variants/builds/datasets.h"
#include "variants/git/repo_private.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>

Builder *builder_new(Repo *repo, const char *top, Launcher *launcher, const char *cpu_model,
                     int64_t cache_size_bytes) {
    g_autofree char *real_top = realpath(repo ? repo_top(repo) : top, NULL);
    Builder *builder = g_new(Builder, 1);
    *builder = (Builder){.repo = repo,
                         .launcher = launcher,
                         .top = g_strdup(real_top ? real_top : top),
                         .cpu_model = g_strdup(cpu_model ? cpu_model : ""),
                         .cache = cache_default_path(),
                         .cache_size_bytes = cache_size_bytes,
                         .failures = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                                           (GDestroyNotify)build_free)};
    return builder;
}

void builder_free(Builder *builder) {
    if (builder == NULL) {
        return;
    }
    g_free(builder->top);
    g_free(builder->cpu_model);
    g_free(builder->cache);
    worktree_free(builder->worktree);
    g_hash_table_unref(builder->failures);
    g_free(builder);
}

const char *builder_cache_path(const Builder *builder) {
    return builder->cache;
}

void builder_set_watcher(Builder *builder, CacheWatcher watcher) {
    builder->watcher = watcher;
}

const WorkTree *builder_worktree(Builder *builder, GError **error) {
    if (builder->worktree == NULL) {
        builder->worktree = worktree_scan(builder->repo, builder->top, error);
    }
    return builder->worktree;
}

char *builder_dataset_hash(Builder *builder, const BuildRecipe *recipe, GError **error) {
    g_autoptr(GPtrArray) datasets = datasets_find(recipe, builder->top, error);
    return datasets ? datasets_hash(datasets, builder->cache, error) : NULL;
}

char *builder_changed_dataset(Builder *builder, const BuildRecipe *recipe, const char *commit) {
    g_autoptr(GPtrArray) datasets = datasets_find(recipe, builder->top, NULL);
    g_autofree char *head =
        datasets != NULL && datasets->len > 0 ? repo_resolve(builder->repo, "HEAD", NULL) : NULL;
    for (guint i = 0; head != NULL && i < datasets->len; i++) {
        const Dataset *dataset = datasets->pdata[i];
        if (repo_path_differs(builder->repo, commit, head, dataset->path)) {
            return g_strdup(dataset->path);
        }
    }
    return NULL;
}

static bool is_full(const char *path) {
    enum {
        LEAST_FREE_BYTES = 64 << 10
    };
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_blocks > 0 &&
           disk.f_bavail * disk.f_frsize < LEAST_FREE_BYTES;
}

bool build_fail_by(Build *build, const char *step, const LaunchSpec *spec,
                   const LaunchResult *result, GError **error) {
    g_autofree char *tail = launch_output_tail(result);
    // Compilers remove what they could not finish, so the disk may have room again by now.
    bool over_quota = strstr(tail, g_strerror(EDQUOT)) != NULL;
    if (over_quota || strstr(tail, g_strerror(ENOSPC)) != NULL ||
        (spec->log_path != NULL && is_full(spec->log_path))) {
        g_autofree char *verb = g_strdup_printf("finish %s in", step);
        errno = over_quota ? EDQUOT : ENOSPC;
        return file_tree_fail(verb, build->path, error);
    }
    g_autofree char *end = launch_describe_end(spec, result);
    build->ok = false;
    build->step_exited = result->end == LAUNCH_EXITED && result->code < 128;
    build->reason = g_strdup_printf("%s %s", step, end);
    build->log_tail = g_steal_pointer(&tail);
    return true;
}

bool build_run_step(Builder *builder, Build *build, const char *step, const char *command,
                    const LaunchSpec *spec, GError **error) {
    // A script of several lines stops at the first that fails, as in CI files.
    const char *line_end = strchr(command, '\n');
    bool is_script = line_end != NULL && line_end[strspn(line_end, " \n")] != '\0';
    const char *const argv[] = {"/bin/sh", is_script ? "-ec" : "-c", command, NULL};
    LaunchSpec in_shell = *spec;
    in_shell.argv = argv;
    LaunchResult result;
    return launcher_run(builder->launcher, &in_shell, &result, error) &&
           (launch_succeeded(&result) || build_fail_by(build, step, &in_shell, &result, error));
}

Build *build_copy_failure(const Build *build) {
    Build *copy = g_new(Build, 1);
    *copy = (Build){.reason = g_strdup(build->reason),
                    .log_path = g_strdup(build->log_path),
                    .log_tail = g_strdup(build->log_tail),
                    .path = g_strdup(build->path),
                    .directory = g_strdup(build->directory),
                    .tree = g_strdup(build->tree),
                    .compiler = g_strdup(build->compiler),
                    .flags = g_strdup(build->flags)};
    return copy;
}

void build_free(Build *build) {
    if (build == NULL) {
        return;
    }
    g_free(build->reason);
    g_free(build->log_path);
    g_free(build->log_tail);
    g_free(build->path);
    g_free(build->directory);
    g_free(build->tree);
    g_free(build->compiler);
    g_free(build->flags);
    g_strfreev(build->env);
    g_clear_pointer(&build->shell, shell_state_free);
    cache_entry_free(build->entry);
    g_free(build);
}
