// Input data that a command makes, once for each cache.
#include "variants/builds/builder_private.h"

#include "base/files/file_tree.h"
#include "variants/builds/build_environment.h"
#include "variants/builds/command_inputs.h"
#include "variants/plan/plan.h"

#include <unistd.h>

static GStrv key_environment(const Builder *builder, const DataRecipe *recipe) {
    g_auto(GStrv) own =
        g_environ_setenv(g_get_environ(), "PACELINE_CONFIG_DIR", builder->top, true);
    GStrv env = plan_environment_apply((const char *const *)own, recipe->variables);
    // What the command writes there is not one of its inputs.
    return g_environ_setenv(env, "PACELINE_DATA", "/dev/null", true);
}

static char *scripts_under(const char *top, const DataRecipe *recipe, GStrv env) {
    g_autofree char *directory =
        g_canonicalize_filename(recipe->directory ? recipe->directory : ".", top);
    return command_named_sources(recipe->command, (const char *const *)env, directory);
}

static char *data_key(const Builder *builder, const DataRecipe *recipe) {
    g_auto(GStrv) env = key_environment(builder, recipe);
    g_autofree char *mentioned =
        build_environment_mentioned(recipe->command, (const char *const *)env);
    g_autofree char *scripts = scripts_under(builder->top, recipe, env);
    return g_strjoin("\n", builder->top, recipe->command, mentioned, scripts, NULL);
}

char *builder_data_path(const Builder *builder, const DataRecipe *recipe) {
    g_autofree char *key = data_key(builder, recipe);
    return cache_content_path(builder->cache, CACHE_DATA, key);
}

bool builder_has_data(Builder *builder, const DataRecipe *recipe) {
    g_autofree char *key = data_key(builder, recipe);
    g_autoptr(CacheEntry) entry =
        cache_entry_open(builder->cache, CACHE_DATA, key, &builder->watcher, NULL);
    g_autoptr(GHashTable) stamp = entry != NULL ? cache_entry_read_stamp(entry) : NULL;
    return stamp != NULL;
}

bool builder_can_generate(const Builder *builder, const Build *build, const DataRecipe *recipe) {
    g_auto(GStrv) env = key_environment(builder, recipe);
    g_autofree char *todays = scripts_under(builder->top, recipe, env);
    g_autofree char *own = scripts_under(build->path, recipe, env);
    return g_str_equal(todays, own);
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

static bool fill(Builder *builder, Build *data, const char *command, LaunchSpec *spec,
                 GError **error) {
    if (!cache_entry_clear(data->entry, error)) {
        return false;
    }
    if (mkdir(data->path, 0777) != 0) {
        return file_tree_fail("create", data->path, error);
    }
    unlink(data->log_path);
    g_autoptr(GHashTable) stamp = cache_stamp_new();
    return build_run_step(builder, data, "`generate`", command, spec, error) &&
           (!data->ok || cache_entry_write_stamp(data->entry, stamp, error));
}

Build *builder_generate(Builder *builder, const Build *build, const DataRecipe *recipe,
                        GError **error) {
    g_autofree char *key = data_key(builder, recipe);
    g_autoptr(Build) data = g_new0(Build, 1);
    data->entry = cache_entry_open(builder->cache, CACHE_DATA, key, &builder->watcher, error);
    if (data->entry == NULL) {
        return NULL;
    }
    g_autoptr(GHashTable) stamp = cache_entry_read_stamp(data->entry);
    data->ok = true;
    data->cached = stamp != NULL;
    data->path = g_strdup(cache_entry_content(data->entry));
    data->log_path = cache_entry_file(data->entry, "generate.log");
    g_auto(GStrv) env = generate_environment(build, recipe->variables, data->path);
    LaunchSpec spec = {.envp = (const char *const *)env,
                       .directory = build->directory,
                       .log_path = data->log_path,
                       .limits = &build->shell->limits,
                       .timeout_s = recipe->timeout_s};
    if (!data->cached && !fill(builder, data, recipe->command, &spec, error)) {
        return NULL;
    }
    cache_entry_end_writing(data->entry);
    return g_steal_pointer(&data);
}
