#include "tracker/formats/superbench/raw_data.h"

#include "base/text/yaml_tree.h"

RawData *raw_data_load(const char *path, GError **error) {
    g_autoptr(TextInput) input = text_input_open(path, error);
    g_autoptr(RawData) data = input != NULL ? raw_data_read(input, error) : NULL;
    return data != NULL && raw_data_require_names(data, error) ? g_steal_pointer(&data) : NULL;
}

void raw_data_free(RawData *data) {
    g_free(data->name);
    g_ptr_array_unref(data->columns);
    g_ptr_array_unref(data->nodes);
    g_free(data);
}

const char *const *raw_data_columns(const RawData *data) {
    return (const char *const *)data->columns->pdata;
}

const char *raw_node_text(const RawNode *node, guint column) {
    return g_hash_table_lookup(node->texts, &column);
}

bool raw_data_require_names(const RawData *data, GError **error) {
    for (guint i = 0; i < data->nodes->len; i++) {
        const RawNode *node = data->nodes->pdata[i];
        if (node->name == NULL) {
            return input_fail(error, data->name, node->line,
                              "the object names no machine; add \"node\": \"NAME\" to it");
        }
    }
    return true;
}

bool raw_data_require_distinct(const RawData *data, GError **error) {
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < data->nodes->len; i++) {
        RawNode *node = data->nodes->pdata[i];
        const RawNode *earlier = g_hash_table_lookup(seen, node->name);
        if (earlier != NULL) {
            g_autofree char *name = yaml_text_quote(node->name);
            return input_fail(error, data->name, node->line,
                              "node %s is also on line %u; remove or rename one of them", name,
                              earlier->line);
        }
        g_hash_table_insert(seen, node->name, node);
    }
    return true;
}

bool raw_data_require_numbers(const RawData *data, const GArray *columns, const char *rule,
                              GError **error) {
    for (guint i = 0; i < data->nodes->len; i++) {
        const RawNode *node = data->nodes->pdata[i];
        for (guint j = 0; node->texts != NULL && j < columns->len; j++) {
            guint column = g_array_index(columns, guint, j);
            if (node->kinds[column] == RAW_TEXT) {
                g_autofree char *text = yaml_text_quote(raw_node_text(node, column));
                return input_fail(error, data->name, node->line,
                                  "%s holds the text %s, but rule '%s' needs a number; write one "
                                  "without quotes, or null",
                                  raw_data_columns(data)[column], text, rule);
            }
        }
    }
    return true;
}
