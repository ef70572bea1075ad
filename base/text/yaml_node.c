// Reading values from the nodes of yaml_tree.h.
#include "base/text/yaml_tree.h"

#include "base/text/nearest.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_QUOTED = 60,
    MOST_LISTED = 40
};

const YamlNode *yaml_node_get(const YamlNode *mapping, const char *key) {
    if (mapping == NULL || mapping->kind != YAML_KIND_MAPPING) {
        return NULL;
    }
    for (guint i = 0; i < mapping->count; i++) {
        if (strcmp(mapping->keys[i]->text, key) == 0) {
            return mapping->items[i];
        }
    }
    return NULL;
}

bool yaml_node_boolean(const YamlNode *node, bool *value) {
    static const char *const truths[] = {"true", "True", "TRUE", "yes", "Yes",
                                         "YES",  "on",   "On",   "ON",  NULL};
    static const char *const denials[] = {"false", "False", "FALSE", "no",  "No",
                                          "NO",    "off",   "Off",   "OFF", NULL};
    if (node == NULL || node->kind != YAML_KIND_SCALAR || !node->plain) {
        return false;
    }
    bool truth = g_strv_contains(truths, node->text);
    if (!truth && !g_strv_contains(denials, node->text)) {
        return false;
    }
    *value = truth;
    return true;
}

bool yaml_node_number(const YamlNode *node, double *value) {
    if (node == NULL || node->kind != YAML_KIND_SCALAR ||
        node->text[strspn(node->text, "+-0123456789.eE")] != '\0') {
        return false;
    }
    char *end = NULL;
    double number = g_ascii_strtod(node->text, &end);
    if (end == node->text || *end != '\0' || !isfinite(number)) {
        return false;
    }
    *value = number;
    return true;
}

char *yaml_text_quote(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *quoted = g_string_new("'");
    const char *next = valid;
    for (int count = 0; *next != '\0' && count < LONGEST_QUOTED; count++) {
        gunichar letter = g_utf8_get_char(next);
        // Letters that cannot be seen are spelled out, or the message would make no sense.
        if (g_unichar_isprint(letter) && (letter == ' ' || !g_unichar_isspace(letter))) {
            g_string_append_unichar(quoted, letter);
        } else {
            g_string_append_printf(quoted, "\\u%04x", letter);
        }
        next = g_utf8_next_char(next);
    }
    g_string_append(quoted, *next != '\0' ? "...'" : "'");
    return g_string_free(quoted, FALSE);
}

char *yaml_node_describe(const YamlNode *node) {
    switch (node->kind) {
    case YAML_KIND_NULL:
        return g_strdup("nothing");
    case YAML_KIND_LIST:
        return g_strdup(node->count > 0 ? "a list" : "an empty list");
    case YAML_KIND_MAPPING:
        return g_strdup("a mapping");
    default:
        return yaml_text_quote(node->text);
    }
}

bool yaml_node_fail(const YamlNode *node, GError **error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (node->line > 0) {
        g_set_error(error, YAML_TREE_ERROR, 0, "%s:%d: %s", node->file, node->line, message);
    } else {
        g_set_error(error, YAML_TREE_ERROR, 0, "%s: %s", node->file, message);
    }
    return false;
}

bool yaml_node_fail_unknown(const YamlNode *node, const char *noun, const char *const *known,
                            GError **error) {
    g_autofree char *shown = yaml_node_describe(node);
    const char *nearest = node->text != NULL ? nearest_name(node->text, known) : NULL;
    if (nearest != NULL) {
        return yaml_node_fail(node, error, "unknown %s %s; did you mean '%s'?", noun, shown,
                              nearest);
    }
    if (known[0] == NULL) {
        return yaml_node_fail(node, error, "unknown %s %s; there are none", noun, shown);
    }
    g_autoptr(GString) list = g_string_new(known[0]);
    for (int i = 1; known[i] != NULL && i <= MOST_LISTED; i++) {
        g_string_append_printf(list, ", %s", i < MOST_LISTED ? known[i] : "...");
    }
    return yaml_node_fail(node, error, "unknown %s %s; use one of: %s", noun, shown, list->str);
}
