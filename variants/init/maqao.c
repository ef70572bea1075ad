#include "variants/init/maqao.h"

#include "base/files/limited_file.h"
#include "base/text/byte_order_mark.h"
#include "base/text/json_text.h"
#include "base/text/yaml_tree.h"
#include "variants/init/lua_data.h"

#include <string.h>

#define SHORT_ENV_PREFIX "envv_"

// Keys are removed from the document as they are read, so what is left has no counterpart.
typedef struct {
    const char *path;
    GError *error; // the first
} Reading;

static void refuse(Reading *reading, const char *key, const char *expected) {
    if (reading->error == NULL) {
        g_autofree char *shown = yaml_text_quote(key);
        g_set_error(&reading->error, MAQAO_ERROR, 0, "%s: %s must be %s", reading->path, shown,
                    expected);
    }
}

static bool is_table(json_object *value) {
    return json_object_is_type(value, json_type_object) ||
           json_object_is_type(value, json_type_array);
}

// NULL for nil.
static const char *text_of(Reading *reading, const char *key, json_object *value) {
    const char *text = is_table(value) ? NULL : json_object_get_string(value);
    if (is_table(value) || (text != NULL && strlen(text) > MAQAO_TEXT_LIMIT_BYTES)) {
        refuse(reading, key, "text of at most " G_STRINGIFY(MAQAO_TEXT_LIMIT_BYTES) " bytes");
        return NULL;
    }
    return text;
}

static char *take_text(Reading *reading, json_object *table, const char *key,
                       const char *fallback) {
    const char *text = text_of(reading, key, json_object_object_get(table, key));
    char *copy = g_strstrip(g_strdup(text != NULL ? text : fallback));
    json_object_object_del(table, key);
    return copy;
}

// 0 if it is none.
static int parse_count(const char *text) {
    char *end = NULL;
    double number = g_ascii_strtod(text, &end);
    return *end == '\0' && number >= 1 && number < G_MAXINT && number == (int)number ? (int)number
                                                                                     : 0;
}

static int take_count(Reading *reading, json_object *table, const char *key, int fallback) {
    g_autofree char *text = take_text(reading, table, key, "");
    if (*text == '\0' || strcmp(text, "0") == 0) {
        return fallback;
    }
    if (parse_count(text) == 0) {
        refuse(reading, key, "a whole number");
    }
    return parse_count(text);
}

// The members of a Lua table, a JSON object or a JSON array, always as a new object.
static json_object *take_table(Reading *reading, json_object *table, const char *key) {
    json_object *value = json_object_object_get(table, key);
    json_object *members = json_object_is_type(value, json_type_object) ? json_object_get(value)
                                                                        : json_object_new_object();
    if (json_object_is_type(value, json_type_array)) {
        for (size_t i = 0; i < json_object_array_length(value); i++) {
            g_autofree char *position = g_strdup_printf("%zu", i + 1);
            json_object_object_add(members, position,
                                   json_object_get(json_object_array_get_idx(value, i)));
        }
    } else if (value != NULL && !is_table(value) && *json_object_get_string(value) != '\0') {
        refuse(reading, key, "a table");
    }
    json_object_object_del(table, key);
    return members;
}

static void set_variable(Reading *reading, MaqaoRun *run, const char *name, const char *value) {
    if (name == NULL || *name == '\0' || strpbrk(name, "= :") != NULL) {
        refuse(reading, "environment_variables", "a list of {name = NAME, value = VALUE}");
        return;
    }
    if (strcmp(name, "OMP_NUM_THREADS") == 0) {
        run->threads = value != NULL ? parse_count(value) : 0;
        value = run->threads > 0 ? NULL : value;
    }
    size_t bytes = strlen(name);
    for (char **entry = run->env; *entry != NULL; entry++) {
        bytes += strlen(*entry);
    }
    if (bytes > MAQAO_TEXT_LIMIT_BYTES) {
        refuse(reading, "environment_variables",
               "at most " G_STRINGIFY(MAQAO_TEXT_LIMIT_BYTES) " bytes for one run");
        return;
    }
    run->env = value != NULL ? g_environ_setenv(run->env, name, value, TRUE)
                             : g_environ_unsetenv(run->env, name);
}

static void take_listed_variables(Reading *reading, json_object *table, MaqaoRun *run) {
    json_object *entries = take_table(reading, table, "environment_variables");
    json_object_object_foreach(entries, key, entry) {
        if (!is_table(entry)) {
            set_variable(reading, run, g_ascii_isdigit(*key) ? NULL : key,
                         text_of(reading, key, entry));
            continue;
        }
        set_variable(reading, run, text_of(reading, "name", json_object_object_get(entry, "name")),
                     text_of(reading, "value", json_object_object_get(entry, "value")));
    }
    json_object_put(entries);
}

static void take_short_variables(Reading *reading, json_object *table, MaqaoRun *run) {
    json_object_object_foreach(table, key, value) {
        if (g_str_has_prefix(key, SHORT_ENV_PREFIX)) {
            set_variable(reading, run, key + strlen(SHORT_ENV_PREFIX),
                         text_of(reading, key, value));
            json_object_object_del(table, key);
        }
    }
}

static void take_unset_variables(Reading *reading, json_object *table, MaqaoRun *run) {
    if (!is_table(json_object_object_get(table, "unset_envv"))) {
        g_autofree char *name = take_text(reading, table, "unset_envv", "");
        if (*name != '\0') {
            set_variable(reading, run, name, NULL);
        }
        return;
    }
    json_object *names = take_table(reading, table, "unset_envv");
    json_object_object_foreach(names, key, name) {
        set_variable(reading, run, text_of(reading, key, name), NULL);
    }
    json_object_put(names);
}

// Counts of processes and nodes are 1 in each run that does not set them; the rest is inherited.
static MaqaoRun *take_run(Reading *reading, json_object *table, const MaqaoRun *base,
                          const char *name_key, guint index) {
    MaqaoRun *run = g_new0(MaqaoRun, 1);
    g_autofree char *numbered = g_strdup_printf("run_%u", index);
    g_autofree char *name = take_text(reading, table, name_key, "");
    run->name = g_strdup(*name != '\0' ? name : numbered);
    g_autofree char *binary = take_text(reading, table, "binary", base->executable);
    run->executable = take_text(reading, table, "executable", binary);
    run->run_command = take_text(reading, table, "run_command", base->run_command);
    run->run_directory = take_text(reading, table, "run_directory", base->run_directory);
    run->dataset = take_text(reading, table, "dataset", base->dataset);
    run->mpi_command = take_text(reading, table, "mpi_command", base->mpi_command);
    run->pinning_command = take_text(reading, table, "pinning_command", base->pinning_command);
    run->processes = take_count(reading, table, "number_processes",
                                take_count(reading, table, "nb_processes", 1));
    run->nodes = take_count(reading, table, "number_nodes", 1);
    run->processes_per_node = take_count(reading, table, "number_processes_per_node",
                                         take_count(reading, table, "number_tasks_nodes", 1));
    run->threads = take_count(reading, table, "omp_num_threads",
                              take_count(reading, table, "nb_threads", base->threads));
    run->env = base->env != NULL ? g_strdupv(base->env) : g_new0(char *, 1);
    take_unset_variables(reading, table, run);
    take_listed_variables(reading, table, run);
    take_short_variables(reading, table, run);
    return run;
}

static void run_free(gpointer data) {
    MaqaoRun *run = data;
    g_free(run->name);
    g_free(run->executable);
    g_free(run->run_command);
    g_free(run->run_directory);
    g_free(run->dataset);
    g_free(run->mpi_command);
    g_free(run->pinning_command);
    g_strfreev(run->env);
    g_free(run);
}

static void list_ignored(MaqaoConfig *config, GHashTable *listed, json_object *table) {
    json_object_object_foreach(table, key, value) {
        if (value != NULL && g_hash_table_add(listed, g_strdup(key))) {
            g_ptr_array_add(config->ignored_keys, g_strdup(key));
        }
    }
}

static void take_further_runs(Reading *reading, json_object *table, const char *list_key,
                              MaqaoConfig *config, GHashTable *listed) {
    json_object *entries = take_table(reading, table, list_key);
    json_object_object_foreach(entries, position, entry) {
        if (!json_object_is_type(entry, json_type_object) || !g_ascii_isdigit(*position) ||
            config->runs->len > MAQAO_RUN_LIMIT) {
            refuse(reading, list_key, "a list of at most " G_STRINGIFY(MAQAO_RUN_LIMIT) " tables");
            break;
        }
        g_ptr_array_add(config->runs, take_run(reading, entry, config->runs->pdata[0], "name",
                                               config->runs->len));
        list_ignored(config, listed, entry);
    }
    json_object_put(entries);
}

static int64_t run_size(const MaqaoConfig *config, int index) {
    const MaqaoRun *run = config->runs->pdata[index];
    return (int64_t)MAX(run->threads, 1) * run->processes;
}

// A reference chosen by time or efficiency is known only after measuring, and stays unread.
static void take_reference(Reading *reading, json_object *table, MaqaoConfig *config) {
    const char *key = "scalability_reference";
    const char *choice = text_of(reading, key, json_object_object_get(table, key));
    bool highest = g_strcmp0(choice, "highest-threads") == 0;
    if (highest || g_strcmp0(choice, "lowest-threads") == 0) {
        for (int i = 1; i < (int)config->runs->len; i++) {
            int64_t excess = run_size(config, i) - run_size(config, config->reference);
            config->reference = (highest ? excess > 0 : excess < 0) ? i : config->reference;
        }
    } else if (choice != NULL && parse_count(choice) > 0 &&
               parse_count(choice) < (int)config->runs->len) {
        config->reference = parse_count(choice);
    } else if (g_strcmp0(choice, "main") != 0) {
        return;
    }
    json_object_object_del(table, key);
}

static MaqaoConfig *take_config(Reading *reading, json_object *table) {
    static const MaqaoRun nothing = {.executable = "",
                                     .run_command = "",
                                     .run_directory = "",
                                     .dataset = "",
                                     .mpi_command = "",
                                     .pinning_command = ""};
    MaqaoConfig *config = g_new0(MaqaoConfig, 1);
    config->runs = g_ptr_array_new_with_free_func(run_free);
    config->ignored_keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_ptr_array_add(config->runs, take_run(reading, table, &nothing, "base_run_name", 0));
    take_further_runs(reading, table, "multiruns_params", config, listed);
    take_further_runs(reading, table, "scalability_params", config, listed);
    take_reference(reading, table, config);
    config->repetitions = take_count(reading, table, "repetitions", 0);
    config->experiment_name = take_text(reading, table, "experiment_name", "");
    config->batch_command = take_text(reading, table, "batch_command", "");
    if (*config->batch_command != '\0' && !g_str_has_prefix(config->batch_command, "sbatch")) {
        g_ptr_array_add(config->ignored_keys, g_strdup("batch_command"));
    }
    // Datasets are always linked.
    if (g_strcmp0(json_object_get_string(json_object_object_get(table, "dataset_handler")),
                  "link") == 0) {
        json_object_object_del(table, "dataset_handler");
    }
    list_ignored(config, listed, table);
    return config;
}

static json_object *parse_json(const char *text, const char *path, GError **error) {
    JsonFault fault;
    json_object *document = json_text_parse_object(text, strlen(text), &fault);
    if (document == NULL) {
        g_set_error(error, MAQAO_ERROR, 0,
                    "%s:%d: invalid JSON: %s; check the commas, quotes and brackets", path,
                    fault.line, fault.cause);
    }
    return document;
}

static json_object *parse_file(const char *path, GError **error) {
    g_autoptr(GString) bytes = limited_file_read(path, MAQAO_SIZE_LIMIT_MIB, error);
    if (bytes == NULL) {
        return NULL;
    }
    if (strlen(bytes->str) != bytes->len) {
        g_set_error(error, MAQAO_ERROR, 0, "%s: it holds NUL bytes; save it as UTF-8 text", path);
        return NULL;
    }
    const char *text = bytes->str + byte_order_mark_length(bytes->str);
    // No Lua starts with a brace, or with the slash of a comment.
    char first = text[strspn(text, " \t\r\n")];
    return first == '{' || first == '/' ? parse_json(text, path, error)
                                        : lua_data_parse(text, path, error);
}

MaqaoConfig *maqao_load(const char *path, GError **error) {
    json_object *document = parse_file(path, error);
    if (document == NULL) {
        return NULL;
    }
    json_object *wrapped = json_object_object_get(document, "config");
    Reading reading = {.path = path};
    g_autoptr(MaqaoConfig) config =
        take_config(&reading, json_object_is_type(wrapped, json_type_object) ? wrapped : document);
    json_object_put(document);
    if (reading.error != NULL) {
        g_propagate_error(error, reading.error);
        return NULL;
    }
    return g_steal_pointer(&config);
}

void maqao_free(MaqaoConfig *config) {
    if (config != NULL) {
        g_ptr_array_unref(config->runs);
        g_ptr_array_unref(config->ignored_keys);
        g_free(config->experiment_name);
        g_free(config->batch_command);
        g_free(config);
    }
}
