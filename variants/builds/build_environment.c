#include "variants/builds/build_environment.h"

#include "base/files/file_text.h"
#include "base/text/text_order.h"
#include "base/text/variable_text.h"
#include "variants/git/repo_private.h"
#include "variants/plan/plan.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define NEEDS_NO_QUOTES G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+=./:,"

// clang-format off
static const char *const read_by_builds[] = {
    "CC", "CXX", "FC", "F77", "F90", "CPP", "LD", "AR", "AS", "NVCC", "CUDACXX", "CUDAHOSTCXX",
    "CUDAARCHS", "HIPCC", "MPICC", "MPICXX", "MPIFC", "*_CC", "*_CXX", "*_FC", "*FLAGS", "LIBS",
    "LDLIBS", "CPATH", "*_INCLUDE_PATH", "*LIBRARY_PATH", "LD_RUN_PATH", "PKG_CONFIG_PATH",
    "CMAKE_*", "CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "MKLROOT", "LOADEDMODULES", "CRAY_CPU_TARGET",
    NULL};

// These differ from job to job, or from shell to shell, and say nothing about what is built.
static const char *const volatile_names[] = {
    "_", "PWD", "OLDPWD", "SHLVL", "TMPDIR", "*JOB_ID", "*JOBID", "*_RUN_ID", "*_RUN_NUMBER",
    "*_RUN_ATTEMPT", "*_PIPELINE_ID", "*_PIPELINE_IID", "*BUILD_ID", "*BUILD_NUMBER", "*BUILD_TAG",
    "SSH_*", "MAKEFLAGS", "MFLAGS", "CMAKE_BUILD_PARALLEL_LEVEL", "_ModuleTable*", "__LMOD_*",
    "BASH_FUNC_*", NULL};

static const char *const read_by_runs[] = {"OMP_*", "GOMP_*", "KMP_*", "*_NUM_THREADS", NULL};
// clang-format on

static bool matches(const char *const *patterns, const char *name) {
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, name, 0) == 0) {
            return true;
        }
    }
    return false;
}

static char *name_of(const char *entry) {
    return g_strndup(entry, strcspn(entry, "="));
}

static bool config_names(const BuildRecipe *recipe, const char *name) {
    for (const char *const *entry = recipe->env; entry && *entry; entry++) {
        if (strcspn(*entry, "=") == strlen(name) && g_str_has_prefix(*entry, name)) {
            return true;
        }
    }
    return false;
}

static bool is_ignored(const BuildRecipe *recipe, const char *name) {
    return matches(volatile_names, name) ||
           (matches(read_by_runs, name) && !variable_is_mentioned(recipe->command, name));
}

static bool matters(const BuildRecipe *recipe, const char *name) {
    return config_names(recipe, name) || variable_is_mentioned(recipe->command, name) ||
           variable_is_mentioned(recipe->setup, name) || matches(read_by_builds, name);
}

static GStrv add_literally(GStrv env, const char *const *variables) {
    for (const char *const *entry = variables; entry && *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        const char *equals = strchr(*entry, '=');
        env = equals ? g_environ_setenv(env, name, equals + 1, true) : env;
    }
    return env;
}

static GStrv starting_environment(const BuildRecipe *recipe, const char *directory) {
    GStrv env = repo_neutral_environment();
    // Under `make bench CFLAGS=-g`, these would force that flag on every variant.
    if (g_environ_getenv(env, "MAKELEVEL") != NULL) {
        env = g_environ_unsetenv(g_environ_unsetenv(env, "MAKEFLAGS"), "MAKELEVEL");
    }
    env = g_environ_setenv(env, "PWD", directory, true);
    // A checkout outside git must not find a repository that holds the cache.
    g_autofree char *cache = cache_default_path();
    g_autofree char *ceilings =
        g_strjoin(":", cache, g_environ_getenv(env, "GIT_CEILING_DIRECTORIES"), NULL);
    env = g_environ_setenv(env, "GIT_CEILING_DIRECTORIES", ceilings, true);
    return add_literally(env, recipe->variables);
}

static GStrv with_config(const BuildRecipe *recipe, GStrv env) {
    return recipe->env ? plan_environment_apply((const char *const *)env, recipe->env)
                       : g_strdupv(env);
}

GStrv build_environment_before_setup(const BuildRecipe *recipe, const char *directory) {
    g_auto(GStrv) start = starting_environment(recipe, directory);
    return with_config(recipe, start);
}

static GStrv copy_variable(GStrv to, GStrv from, const char *name) {
    const char *value = g_environ_getenv(from, name);
    return value ? g_environ_setenv(to, name, value, true) : g_environ_unsetenv(to, name);
}

GStrv build_environment_after_setup(const BuildRecipe *recipe, const char *directory, GStrv before,
                                    GStrv after) {
    g_auto(GStrv) start = starting_environment(recipe, directory);
    GStrv result = g_environ_setenv(g_strdupv(after), "PWD", directory, true);
    // So that CFLAGS: $CFLAGS -g does not add its flag twice.
    g_auto(GStrv) known = g_strdupv(result);
    for (const char *const *entry = recipe->env; entry && *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        known = copy_variable(known, start, name);
    }
    g_auto(GStrv) expanded = with_config(recipe, known);
    for (const char *const *entry = recipe->env; entry && *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (g_strcmp0(g_environ_getenv(before, name), g_environ_getenv(after, name)) == 0) {
            result = copy_variable(result, expanded, name);
        }
    }
    return result;
}

GStrv build_environment_for_command(const BuildRecipe *recipe, GStrv after, const char *checkout) {
    // Scripts need these to find their inputs, which are no part of any key.
    static const char *const always[] = {"PACELINE_CONFIG_DIR", "PACELINE_DATA", NULL};
    GStrv env = g_strdupv(after);
    for (const char *const *entry = recipe->variables; entry && *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        bool set_by_setup = !g_strv_contains((const char *const *)after, *entry);
        if (!matters(recipe, name) && !set_by_setup && !g_strv_contains(always, name)) {
            env = g_environ_unsetenv(env, name);
        }
    }
    env = g_environ_setenv(env, "CCACHE_BASEDIR", checkout, true);
    // With it, ccache would not open the headers that a result depends on.
    env = g_environ_setenv(env, "CCACHE_NOINODECACHE", "1", true);
    return g_environ_getenv(env, "CCACHE_HASHDIR")
               ? env
               : g_environ_setenv(env, "CCACHE_NOHASHDIR", "1", true);
}

// Takes `entries`, whose strings are borrowed.
static char *sorted_lines(GPtrArray *entries) {
    g_ptr_array_sort(entries, text_order);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < entries->len; i++) {
        g_string_append_printf(text, "%zu %s\n", strlen(entries->pdata[i]),
                               (char *)entries->pdata[i]);
    }
    g_ptr_array_unref(entries);
    return g_string_free(text, false);
}

char *build_environment_key(const BuildRecipe *recipe) {
    g_auto(GStrv) start = starting_environment(recipe, "");
    g_auto(GStrv) steady = g_strdupv(start);
    for (GStrv entry = start; *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        steady = matches(volatile_names, name) ? g_environ_unsetenv(steady, name) : steady;
    }
    g_auto(GStrv) env = with_config(recipe, steady);
    GPtrArray *entries = g_ptr_array_new();
    for (GStrv entry = env; *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (matters(recipe, name) && !is_ignored(recipe, name)) {
            g_ptr_array_add(entries, *entry);
        }
    }
    // As written too: a value may refer to a variable that only `setup` sets.
    for (const char *const *entry = recipe->env; entry && *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (!matches(read_by_runs, name)) {
            g_ptr_array_add(entries, (char *)*entry);
        }
    }
    return sorted_lines(entries);
}

char *build_environment_changes(const BuildRecipe *recipe, GStrv before, GStrv after) {
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    for (GStrv entry = after; *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (g_strv_contains((const char *const *)before, *entry) || is_ignored(recipe, name)) {
            continue;
        }
        // Of PATH=/opt/bin:$PATH, only the addition is the script's.
        const char *old = g_environ_getenv(before, name);
        GString *change = g_string_new(*entry);
        if (old != NULL && *old != '\0') {
            g_string_replace(change, old, "$", 1);
        }
        g_ptr_array_add(changes, g_string_free(change, false));
    }
    for (GStrv entry = before; *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (g_environ_getenv(after, name) == NULL && !is_ignored(recipe, name)) {
            g_ptr_array_add(changes, g_steal_pointer(&name));
        }
    }
    return sorted_lines(g_ptr_array_ref(changes));
}

char *build_environment_mentioned(const char *command, const char *const *variables) {
    GPtrArray *entries = g_ptr_array_new();
    for (const char *const *entry = variables; entry && *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (variable_is_mentioned(command, name) && !matches(volatile_names, name) &&
            !g_str_equal(name, "PACELINE_DATA")) {
            g_ptr_array_add(entries, (char *)*entry);
        }
    }
    return sorted_lines(entries);
}

static void append_assignment(GString *line, const char *name, const char *value) {
    bool plain = value[strspn(value, NEEDS_NO_QUOTES)] == '\0';
    g_autofree char *quoted = plain ? g_strdup(value) : g_shell_quote(value);
    g_string_append_printf(line, "%s=%s ", name, quoted);
}

// Values stay as written, so that one taken from a secret is not stored.
char *build_environment_flags(const BuildRecipe *recipe) {
    GString *line = g_string_new(NULL);
    for (const char *const *entry = recipe->env; entry && *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (strchr(*entry, '=') != NULL) {
            append_assignment(line, name, strchr(*entry, '=') + 1);
        }
    }
    g_auto(GStrv) start = starting_environment(recipe, "");
    qsort(start, g_strv_length(start), sizeof *start, text_order);
    for (GStrv entry = start; *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        bool given = recipe->variables && g_strv_contains(recipe->variables, *entry) &&
                     !g_str_has_prefix(name, "PACELINE_");
        if (variable_is_mentioned(recipe->command, name) && !config_names(recipe, name) &&
            (given || matches(read_by_builds, name)) && !matches(volatile_names, name)) {
            append_assignment(line, name, g_environ_getenv(start, name));
        }
    }
    g_string_append(line, recipe->command ? recipe->command : "");
    return g_strchomp(g_string_free(line, false));
}

bool build_environment_is_volatile(const char *name) {
    return matches(volatile_names, name);
}

char *build_environment_named_in(GStrv env, GHashTable *scripts, const char *checkout) {
    // Where programs are found is checked by looking for them. The others name the job, not the
    // work.
    static const char *const left_out[] = {"PATH",
                                           "HOME",
                                           "USER",
                                           "LOGNAME",
                                           "HOSTNAME",
                                           "TERM",
                                           "SHELL",
                                           "COLUMNS",
                                           "LINES",
                                           "?",
                                           "GIT_CEILING_DIRECTORIES",
                                           "PACELINE_CONFIG_DIR",
                                           "PACELINE_DATA",
                                           NULL};
    g_autofree char **paths = (char **)g_hash_table_get_keys_as_array(scripts, NULL);
    g_autoptr(GHashTable) words = file_text_words((const char *const *)paths);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (GStrv entry = env; *entry; entry++) {
        g_autofree char *name = name_of(*entry);
        if (g_hash_table_contains(words, name) && !matches(volatile_names, name) &&
            !matches(left_out, name) && !matches(read_by_runs, name)) {
            GString *portable = g_string_new(*entry);
            g_string_replace(portable, checkout, "", 0);
            g_ptr_array_add(entries, g_string_free(portable, FALSE));
        }
    }
    return sorted_lines(g_ptr_array_ref(entries));
}
