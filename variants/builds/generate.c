#include "variants/builds/generate.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files/file_tree.h"
#include "variants/builds/build_environment.h"
#include "variants/builds/builder_private.h"
#include "variants/builds/outside_files.h"
#include "variants/cache/digests.h"
#include "variants/plan/plan.h"

#define STAMP_DIGEST "digest"
#define STAMP_CAUSE "cause"

static char *data_key(const Builder *builder, const DataRecipe *recipe) {
    g_auto(GStrv) own = g_get_environ();
    g_auto(GStrv) env = plan_environment_apply((const char *const *)own, recipe->variables);
    g_autofree char *mentioned =
        build_environment_mentioned(recipe->command, (const char *const *)env);
    return g_strjoin("\n", builder->top, recipe->command, mentioned, recipe->directory, NULL);
}

char *builder_data_path(const Builder *builder, const DataRecipe *recipe) {
    g_autofree char *key = data_key(builder, recipe);
    return cache_content_path(builder->cache, CACHE_DATA, key);
}

static GStrv generate_environment(const Build *build, const char *const *variables,
                                  const char *data_path) {
    // What the build has applied is not applied again, lest it undo `setup`.
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    for (; *variables; variables++) {
        if (!build->env || !g_strv_contains((const char *const *)build->env, *variables)) {
            g_ptr_array_add(changes, (char *)*variables);
        }
    }
    g_ptr_array_add(changes, NULL);
    g_auto(GStrv) env =
        g_environ_setenv(g_strdupv(build->shell->variables), "PACELINE_DATA", data_path, true);
    return plan_environment_apply((const char *const *)env, (const char *const *)changes->pdata);
}

static char *source_digest(const Builder *builder, const char *root, const char *path) {
    g_autofree char *absolute = g_build_filename(root, path, NULL);
    char *digest = g_file_test(absolute, G_FILE_TEST_IS_REGULAR)
                       ? digests_of_file(builder->cache, absolute)
                       : NULL;
    return digest != NULL ? digest : g_strdup("");
}

static bool has_todays_sources(const Builder *builder, const Build *build, GHashTable *stamp) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, stamp);
    bool same = true;
    for (gpointer key, digest; same && g_hash_table_iter_next(&each, &key, &digest);) {
        if (g_str_has_prefix(key, STAMP_SOURCE)) {
            const char *path = (char *)key + strlen(STAMP_SOURCE);
            bool is_laid = overlays_covering(build->overlays, OVERLAY_SOURCE, path) != NULL;
            g_autofree char *today =
                source_digest(builder, is_laid ? build->path : builder->top, path);
            same = g_str_equal(today, digest);
        }
    }
    return same;
}

// The project's files that the generator read, or that the programs which it ran were built from.
static GHashTable *sources_used(const Build *build, const Trace *trace) {
    GHashTable *used = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) uses = trace_uses(trace);
    GHashTableIter each;
    g_hash_table_iter_init(&each, uses);
    for (gpointer path, use; g_hash_table_iter_next(&each, &path, &use);) {
        if (*(char *)path != '/' && trace_use_is_input(GPOINTER_TO_UINT(use))) {
            g_hash_table_add(used, g_strdup(path));
        }
    }
    if (build_record(build) != NULL) {
        build_record_add_origins(build_record(build), used);
    }
    g_hash_table_iter_init(&each, used);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);) {
        if (build->built ? !g_hash_table_contains(build->built->tree->sources, path)
                         : strstr(path, "__pycache__") != NULL) {
            g_hash_table_iter_remove(&each);
        }
    }
    return used;
}

static void stamp_cause(const Builder *builder, const Build *build, const Trace *trace,
                        GHashTable *stamp, GString *cause) {
    g_autoptr(GHashTable) used = sources_used(build, trace);
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(used), (GCompareFunc)strcmp);
    for (GList *path = paths; path != NULL; path = path->next) {
        char *digest = source_digest(builder, build->path, path->data);
        g_string_append(cause, digest);
        g_hash_table_insert(stamp, g_strconcat(STAMP_SOURCE, path->data, NULL), digest);
    }
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(stamp), (GCompareFunc)strcmp);
    for (GList *key = keys; key != NULL; key = key->next) {
        g_string_append(cause, g_str_has_prefix(key->data, STAMP_INPUT)
                                   ? g_hash_table_lookup(stamp, key->data)
                                   : "");
    }
}

static bool add_digest(const FileVisit *file, void *text) {
    g_autofree char *digest = S_ISREG(file->status->st_mode) ? file_tree_digest(file->path) : NULL;
    g_string_append_printf(text, "%s %s\n", file->relative, digest ? digest : "");
    return true;
}

static GHashTable *stamp_of(Builder *builder, const Build *build, const LaunchSpec *spec,
                            const Step *step, int64_t started_ns) {
    GHashTable *stamp = cache_stamp_new();
    g_autoptr(GString) cause = g_string_new(NULL);
    g_autofree char *mentioned = build_environment_mentioned(step->command, spec->envp);
    g_string_append(cause, strstr(mentioned, "=/") == NULL ? mentioned : "");
    if (step->trace != NULL) {
        Surroundings around = builder_surroundings(builder, spec->envp);
        outside_files_record(step->trace, NULL, started_ns, &around, stamp);
        stamp_cause(builder, build, step->trace, stamp, cause);
    }
    if (step->trace == NULL || !step->trace->whole) {
        g_hash_table_insert(stamp, g_strdup(STAMP_ONLY_FOR), g_strdup(builder->id));
    }
    g_autoptr(GString) content = g_string_new(NULL);
    file_tree_walk_through_links(g_environ_getenv((char **)spec->envp, "PACELINE_DATA"), add_digest,
                                 content);
    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, content->str, -1);
    // Of a download, or what was not watched, nothing is known but the result.
    bool is_known = step->trace != NULL && step->trace->whole && !step->trace->network;
    g_hash_table_insert(stamp, g_strdup(STAMP_CAUSE),
                        is_known ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, cause->str, -1)
                                 : g_strdup(digest));
    g_hash_table_insert(stamp, g_strdup(STAMP_DIGEST), digest);
    return stamp;
}

static bool run_generator(Builder *builder, Data *data, Step *step, const LaunchSpec *spec,
                          GError **error) {
    build_forget_failure(data->outcome);
    unlink(data->outcome->log_path);
    return cache_entry_clear(data->entry, error) &&
           (mkdir(data->outcome->path, 0777) == 0 ||
            file_tree_fail("create", data->outcome->path, error)) &&
           build_run_step(builder, data->outcome, step, spec, error);
}

// Sets `*stamp`, unless the command fails or the data is outdated.
static bool fill(Builder *builder, const Build *build, const DataRecipe *recipe,
                 const LaunchSpec *spec, Data *data, GHashTable **stamp, GError **error) {
    if (cache_entry_has_other_users(data->entry)) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                    "the data in %s must be generated anew, but another paceline is using it; try "
                    "again when that has ended",
                    data->outcome->path);
        return false;
    }
    if (recipe->starting != NULL) {
        recipe->starting(recipe->data);
    }
    int64_t started_ns = g_get_real_time() * 1000;
    Step step = {.name = "`generate`",
                 .command = recipe->command,
                 .watched_in = builder_can_watch(builder) ? build : NULL};
    bool ran = run_generator(builder, data, &step, spec, error);
    while (ran && step.trace != NULL && step.trace->was_stopped) {
        g_clear_pointer(&step.trace, trace_free);
        ran = run_generator(builder, data, &step, spec, error);
    }
    g_autoptr(Trace) trace = step.trace;
    if (ran && !data->outcome->ok && trace != NULL && (trace->sensitive || !trace->whole)) {
        step.watched_in = NULL;
        ran = run_generator(builder, data, &step, spec, error);
    }
    if (!ran) {
        return false;
    }
    g_autoptr(GHashTable) made =
        data->outcome->ok ? stamp_of(builder, build, spec, &step, started_ns) : NULL;
    const WorkTree *today =
        build->built && build->built->is_of_commit ? builder_worktree(builder, NULL) : NULL;
    data->is_outdated =
        today != NULL && !g_str_equal(today->id, build->tree) &&
        (made == NULL || step.trace == NULL || !has_todays_sources(builder, build, made));
    if (made == NULL || data->is_outdated) {
        return true;
    }
    *stamp = g_steal_pointer(&made);
    return cache_entry_write_stamp(data->entry, *stamp, error);
}

static bool still_holds(Builder *builder, const Build *build, GHashTable *stamp,
                        const LaunchSpec *spec) {
    const char *only_for = g_hash_table_lookup(stamp, STAMP_ONLY_FOR);
    Surroundings around = builder_surroundings(builder, spec->envp);
    return g_hash_table_contains(stamp, STAMP_DIGEST) &&
           (only_for == NULL || g_str_equal(only_for, builder->id)) &&
           has_todays_sources(builder, build, stamp) && !outside_files_changed(stamp, &around);
}

Data *builder_generate(Builder *builder, const Build *build, const DataRecipe *recipe,
                       GError **error) {
    g_autofree char *key = data_key(builder, recipe);
    g_autoptr(Data) data = g_new0(Data, 1);
    data->entry = cache_entry_open(builder->cache, CACHE_DATA, key, &builder->watcher, error);
    if (data->entry == NULL) {
        return NULL;
    }
    Build *outcome = data->outcome = g_new(Build, 1);
    *outcome = (Build){.ok = true,
                       .path = g_strdup(cache_entry_content(data->entry)),
                       .log_path = cache_entry_file(data->entry, "generate.log")};
    g_auto(GStrv) env = generate_environment(build, recipe->variables, outcome->path);
    LaunchSpec spec = {.envp = (const char *const *)env,
                       .directory = build->directory,
                       .log_path = outcome->log_path,
                       .limits = &build->shell->limits,
                       .timeout_s = recipe->timeout_s};
    g_autoptr(GHashTable) stamp = cache_entry_read_stamp(data->entry);
    outcome->cached = stamp != NULL && still_holds(builder, build, stamp, &spec);
    if (!outcome->cached) {
        g_clear_pointer(&stamp, g_hash_table_unref);
        if (!fill(builder, build, recipe, &spec, data, &stamp, error)) {
            return NULL;
        }
    }
    if (stamp != NULL) {
        data->digest = g_strdup(g_hash_table_lookup(stamp, STAMP_DIGEST));
        data->cause = g_strdup(g_hash_table_lookup(stamp, STAMP_CAUSE));
    }
    cache_entry_end_writing(data->entry);
    return g_steal_pointer(&data);
}

void data_free(Data *data) {
    build_free(data->outcome);
    g_clear_pointer(&data->entry, cache_entry_free);
    g_free(data->digest);
    g_free(data->cause);
    g_free(data);
}
