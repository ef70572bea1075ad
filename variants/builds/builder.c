// The builder, its results, and running one step of a recipe.
#include "variants/builds/builder_private.h"
#include "variants/builds/dataset_links.h"

#include "base/files/file_text.h"
#include "base/files/file_tree.h"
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
                         .id = g_uuid_string_random(),
                         .in_use = g_hash_table_new(g_str_hash, g_str_equal),
                         .latest = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                         .cache_size_bytes = cache_size_bytes,
                         .started_ns = g_get_real_time() * 1000,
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
    g_free(builder->id);
    g_free(builder->real_cache);
    g_hash_table_unref(builder->in_use);
    g_hash_table_unref(builder->latest);
    g_clear_pointer(&builder->objects, g_hash_table_unref);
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

Surroundings builder_surroundings(Builder *builder, const char *const *envp) {
    builder->real_cache =
        builder->real_cache ? builder->real_cache : realpath(builder->cache, NULL);
    return (Surroundings){builder->real_cache ? builder->real_cache : builder->cache,
                          builder->repo ? builder->repo->common_directory : NULL, envp};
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

    build->reason = g_strdup_printf("%s %s", step, end);
    build->log_tail = g_steal_pointer(&tail);
    return true;
}

Trace *build_watch(Builder *builder, const Build *build, const LaunchSpec *spec, const char *keep,
                   LaunchResult *result, GError **error) {
    TraceRequest request = {.root = build->path, .unshares = build->built != NULL, .keep = keep};
    return build->built != NULL
               ? dataset_links_watch(build->built->tree, build->overlays, builder->launcher, spec,
                                     request, result, error)
               : trace_run(builder->launcher, spec, &request, result, error);
}

bool build_run_step(Builder *builder, Build *build, Step *step, const LaunchSpec *spec,
                    GError **error) {
    // A script of several lines stops at the first that fails, as in CI files.
    const char *line_end = strchr(step->command, '\n');
    bool is_script = line_end != NULL && line_end[strspn(line_end, " \n")] != '\0';
    const char *const argv[] = {"/bin/sh", is_script ? "-ec" : "-c", step->command, NULL};
    LaunchSpec in_shell = *spec;
    in_shell.argv = argv;
    LaunchResult result;
    const Build *place = step->watched_in;
    step->trace = place ? build_watch(builder, place, &in_shell, step->keep, &result, error) : NULL;
    if (place ? step->trace == NULL : !launcher_run(builder->launcher, &in_shell, &result, error)) {
        return false;
    }
    // What it read and wrote in the copy of a dataset is gone by the next command.
    if (place != NULL && place->built != NULL &&
        g_hash_table_size(place->built->tree->dataset_copies) > 0) {
        step->trace->whole = false;
    }
    step->exited = result.end == LAUNCH_EXITED;
    return launch_succeeded(&result) || build_fail_by(build, step->name, &in_shell, &result, error);
}

bool builder_can_watch(Builder *builder) {
    if (!builder->has_tried_watching) {
        builder->has_tried_watching = true;
        builder->can_watch = trace_is_possible(builder->launcher);
    }
    return builder->can_watch;
}

void build_forget_failure(Build *build) {
    build->ok = true;
    g_clear_pointer(&build->reason, g_free);
    g_clear_pointer(&build->log_tail, g_free);
}

const BuildRecord *build_record(const Build *build) {
    return build->built && build->built->saved ? build->built->saved->record : NULL;
}

bool build_scripts_use(const Build *build, const char *variable) {
    BuiltTree *built = build->built;
    const BuildRecord *record = build_record(build);
    if (record != NULL && built->script_variables == NULL) {
        built->script_variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_autoptr(GHashTable) scripts =
            build_record_scripts(record, built->tree->sources, built->tree->path);
        GHashTableIter each;
        g_hash_table_iter_init(&each, scripts);
        for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);) {
            file_text_add_variables(path, built->script_variables);
        }
    }
    return record != NULL && g_hash_table_contains(built->script_variables, variable);
}

void built_tree_release(BuiltTree *built) {
    if (--built->users > 0) {
        return;
    }
    if (g_hash_table_lookup(built->in_use, built->key) == built) {
        g_hash_table_remove(built->in_use, built->key);
    }
    g_clear_pointer(&built->layouts, g_ptr_array_unref);
    g_clear_pointer(&built->script_variables, g_hash_table_unref);
    g_clear_pointer(&built->saved, saved_build_free);
    g_ptr_array_unref(built->lower);
    g_clear_pointer(&built->tree, build_tree_free);
    g_free(built->setup_digest);
    g_free(built->key);
    g_hash_table_unref(built->in_use);
    g_free(built);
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
                    .flags = g_strdup(build->flags),
                    .overlays = g_ptr_array_ref(build->overlays)};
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
    g_clear_pointer(&build->overlays, g_ptr_array_unref);
    g_clear_pointer(&build->shell, shell_state_free);
    g_clear_pointer(&build->built, built_tree_release);
    g_free(build);
}
