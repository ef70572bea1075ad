// Values are kept as templates, in which $$ is a dollar sign and ${NAME} is left for later:
// what `setup` leaves behind is not known until it has run.
#include "variants/plan/plan_environment.h"

#include "base/text/text_order.h"
#include "base/text/variable_text.h"

#include <stdlib.h>
#include <string.h>

static const size_t VALUE_LIMIT_BYTES = (size_t)PLAN_VALUE_LIMIT_KIB * 1024;

// What a name stands for, or NULL to leave it for later.
typedef const char *Lookup(const char *name, void *data);

// Stops soon after the limit, so that values which multiply each other stay small.
static char *expand(const char *text, const char *dollar, Lookup *lookup, void *data) {
    GString *expanded = g_string_new(NULL);
    while (*text != '\0' && expanded->len <= VALUE_LIMIT_BYTES) {
        g_autofree char *name = variable_reference(text, &text);
        const char *value = name != NULL ? lookup(name, data) : NULL;
        if (value != NULL) {
            g_string_append(expanded, value);
        } else if (name != NULL) {
            g_string_append_printf(expanded, "${%s}", name);
        } else if (*text == '$') {
            g_string_append(expanded, dollar);
            text += text[1] == '$' ? 2 : 1;
        } else {
            g_string_append_c(expanded, *text++);
        }
    }
    return g_string_free(expanded, FALSE);
}

static const char *look_in_environment(const char *name, void *envp) {
    const char *value = g_environ_getenv(envp, name);
    return value != NULL ? value : "";
}

GStrv plan_environment_apply(const char *const *envp, const char *const *changes) {
    GStrv result = g_strdupv((char **)envp);
    for (; *changes != NULL; changes++) {
        g_auto(GStrv) parts = g_strsplit(*changes, "=", 2);
        if (parts[1] == NULL) {
            result = g_environ_unsetenv(result, parts[0]);
            continue;
        }
        g_autofree char *value = expand(parts[1], "$", look_in_environment, (void *)envp);
        result = g_environ_setenv(result, parts[0], value, TRUE);
    }
    return result;
}

// From names to templates; a NULL template unsets.
static GHashTable *table_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void table_set(GHashTable *table, const char *name, const char *template) {
    g_hash_table_insert(table, g_strdup(name), g_strdup(template));
}

static void table_set_literal(GHashTable *table, const char *name, const char *text) {
    g_autoptr(GString) template = g_string_new(text);
    g_string_replace(template, "$", "$$", 0);
    table_set(table, name, template->str);
}

static const char **table_names(GHashTable *table) {
    guint count = 0;
    const char **names = (const char **)g_hash_table_get_keys_as_array(table, &count);
    qsort(names, count, sizeof *names, text_order);
    return names;
}

static GStrv table_changes(GHashTable *table) {
    GStrv changes = (GStrv)table_names(table);
    for (char **change = changes; *change != NULL; change++) {
        const char *template = g_hash_table_lookup(table, *change);
        *change = template != NULL ? g_strconcat(*change, "=", template, NULL) : g_strdup(*change);
    }
    return changes;
}

typedef struct {
    GHashTable *env;
    const char *name;
} Replaced;

static const char *look_at_replaced(const char *name, void *data) {
    const Replaced *replaced = data;
    if (strcmp(name, replaced->name) != 0 || !g_hash_table_contains(replaced->env, name)) {
        return NULL;
    }
    const char *template = g_hash_table_lookup(replaced->env, name);
    return template != NULL ? template : "";
}

// In `CFLAGS: $CFLAGS -g`, the name stands for the value of the layer below.
static GHashTable *merge_layers(const Settings *const *layers) {
    GHashTable *env = table_new();
    for (; *layers != NULL; layers++) {
        for (guint i = 0; (*layers)->env != NULL && i < (*layers)->env->len; i++) {
            const Variable *variable = (*layers)->env->pdata[i];
            const char *value = variable->values[0];
            Replaced replaced = {env, variable->name};
            g_hash_table_insert(env, g_strdup(variable->name),
                                value != NULL ? expand(value, "$$", look_at_replaced, &replaced)
                                              : NULL);
        }
    }
    return env;
}

typedef struct {
    GHashTable *env;
    GHashTable *params;
    GHashTable *resolved;
    GHashTable *open; // names being resolved: met again, they mean the surrounding environment
} Resolver;

static const char *look_in_params_and_env(const char *name, void *data);

static const char *resolve(Resolver *resolver, const char *name) {
    if (!g_hash_table_contains(resolver->resolved, name)) {
        const char *template = g_hash_table_lookup(resolver->env, name);
        g_hash_table_add(resolver->open, (gpointer)name);
        char *value =
            template != NULL ? expand(template, "$$", look_in_params_and_env, resolver) : NULL;
        g_hash_table_remove(resolver->open, name);
        g_hash_table_insert(resolver->resolved, g_strdup(name), value);
    }
    return g_hash_table_lookup(resolver->resolved, name);
}

static const char *look_in_params_and_env(const char *name, void *data) {
    Resolver *resolver = data;
    if (g_hash_table_contains(resolver->params, name)) {
        return g_hash_table_lookup(resolver->params, name);
    }
    if (!g_hash_table_contains(resolver->env, name) ||
        g_hash_table_contains(resolver->open, name)) {
        return NULL;
    }
    const char *value = resolve(resolver, name);
    return value != NULL ? value : "";
}

static GHashTable *resolve_all(GHashTable *env, GHashTable *params, GError **error) {
    g_autoptr(GHashTable) resolved = table_new();
    g_autoptr(GHashTable) open = g_hash_table_new(g_str_hash, g_str_equal);
    Resolver resolver = {env, params, resolved, open};
    g_autofree const char **names = table_names(env);
    for (const char **name = names; *name != NULL; name++) {
        const char *value = resolve(&resolver, *name);
        if (value != NULL && strlen(value) > VALUE_LIMIT_BYTES) {
            g_set_error(error, PLAN_ERROR, 0, "the variable %s grows past the limit of %d KiB",
                        *name, PLAN_VALUE_LIMIT_KIB);
            return NULL;
        }
    }
    return g_steal_pointer(&resolved);
}

// All the text in which the build can mention a variable.
static char *build_text(const Case *item, GHashTable *env) {
    GString *text = g_string_new(item->build);
    g_string_append_printf(text, " %s", item->setup != NULL ? item->setup : "");
    GHashTableIter iterator;
    gpointer template = NULL;
    g_hash_table_iter_init(&iterator, env);
    while (g_hash_table_iter_next(&iterator, NULL, &template)) {
        if (template != NULL && strchr(template, '$') != NULL) {
            g_string_append_printf(text, " %s", (const char *)template);
        }
    }
    return g_string_free(text, FALSE);
}

typedef struct {
    const Case *item;
    const char *build_text;
    GHashTable *env;
    GHashTable *params;       // every variable that the parameters give
    GHashTable *build_params; // those that reach the build
} Parameters;

// Returns whether it reaches the build.
static bool add_variable(Parameters *parameters, const char *name, const char *value,
                         bool replaces_env) {
    table_set_literal(parameters->params, name, value);
    bool built = replaces_env || variable_is_mentioned(parameters->build_text, name);
    if (built) {
        table_set_literal(parameters->build_params, name, value);
    }
    return built;
}

static bool add_parameter(Parameters *parameters, const char *key, const char *value) {
    if (strcmp(key, "ranks") == 0) {
        return add_variable(parameters, "RANKS", value, false);
    }
    if (strcmp(key, "threads") != 0) {
        return add_variable(parameters, key, value, g_hash_table_contains(parameters->env, key));
    }
    bool built = add_variable(parameters, "THREADS", value, false);
    // `OMP_NUM_THREADS: $THREADS,2` is deliberate; a fixed value would make the sweep a lie.
    if (variable_is_mentioned(g_hash_table_lookup(parameters->env, "OMP_NUM_THREADS"), "THREADS")) {
        return built;
    }
    return add_variable(parameters, "OMP_NUM_THREADS", value, false) || built;
}

// So that `./solver -t $THREADS` also serves the variants that sweep nothing.
static void default_to_one(Parameters *parameters, const char *name) {
    bool mentioned = variable_is_mentioned(parameters->item->run, name) ||
                     variable_is_mentioned(parameters->item->prepare, name) ||
                     variable_is_mentioned(parameters->build_text, name);
    if (mentioned && !g_hash_table_contains(parameters->params, name) &&
        !g_hash_table_contains(parameters->env, name)) {
        add_variable(parameters, name, "1", false);
    }
}

static void copy_entry(gpointer name, gpointer template, gpointer table) {
    table_set(table, name, template);
}

bool plan_environment_fill(Case *item, const Settings *const *layers, const PinSpec *pin,
                           GError **error) {
    g_autoptr(GHashTable) env = merge_layers(layers);
    g_autoptr(GHashTable) params = table_new();
    g_autoptr(GHashTable) build_params = table_new();
    g_autofree char *mentions = build_text(item, env);
    Parameters parameters = {item, mentions, env, params, build_params};
    g_autoptr(GStrvBuilder) built = g_strv_builder_new();
    for (char **param = item->params; *param != NULL; param++) {
        g_auto(GStrv) parts = g_strsplit(*param, "=", 2);
        if (add_parameter(&parameters, parts[0], parts[1])) {
            g_strv_builder_add(built, *param);
        }
    }
    default_to_one(&parameters, "THREADS");
    default_to_one(&parameters, "RANKS");
    g_autoptr(GHashTable) resolved = resolve_all(env, params, error);
    if (resolved == NULL) {
        return false;
    }
    g_autoptr(GHashTable) run = table_new();
    if (pin != NULL && pin->places != NULL) {
        table_set_literal(run, "OMP_PLACES", pin->places);
        table_set_literal(run, "OMP_PROC_BIND", pin->bind);
    }
    g_hash_table_foreach(resolved, copy_entry, run);
    g_hash_table_foreach(params, copy_entry, run);
    g_hash_table_foreach(build_params, copy_entry, resolved);
    item->run_env = table_changes(run);
    item->build_env = table_changes(resolved);
    item->build_params = g_strv_builder_end(built);
    return true;
}
