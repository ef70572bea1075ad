// One YAML 1.1 document as a small read-only tree whose nodes know their file and line.
//
// Aliases and `<<` merges are already resolved, and order is kept. The tree owns every node.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define YAML_TREE_ERROR (g_quark_from_static_string("paceline-yaml-tree-error"))

#define YAML_TREE_SIZE_LIMIT_MIB 4
#define YAML_TREE_DEPTH_LIMIT 64
// These two count what an alias stands for each time that it is used.
#define YAML_TREE_NODE_LIMIT 250000
#define YAML_TREE_TEXT_LIMIT_MIB 32

typedef enum {
    YAML_KIND_NULL, // nothing, `~` or `null`
    YAML_KIND_SCALAR,
    YAML_KIND_LIST,
    YAML_KIND_MAPPING,
} YamlKind;

typedef struct YamlNode YamlNode;
struct YamlNode {
    YamlKind kind;
    const char *file;
    int line;               // from 1; 0 for a value that came from no file
    const char *text;       // of a scalar or a null, as written, in UTF-8; else NULL
    bool plain;             // without quotes, so it may be a boolean or a number
    guint count;            // of `items`, and of a mapping's `keys`
    const YamlNode **items; // a list's items, or a mapping's values
    const YamlNode **keys;  // each has `text`
};

typedef enum {
    YAML_REPEATS_REFUSED,
    YAML_REPEATS_LAST_WINS, // a repeated key keeps its first place and takes the last value
} YamlRepeats;

typedef struct YamlTree YamlTree;

YamlTree *yaml_tree_load(const char *path, YamlRepeats repeats, GError **error);
// `name` stands for the file in messages.
YamlTree *yaml_tree_parse(const char *text, size_t length, const char *name, YamlRepeats repeats,
                          GError **error);
void yaml_tree_free(YamlTree *tree);

// Never NULL: an empty document is a null node.
const YamlNode *yaml_tree_root(const YamlTree *tree);
// `over` laid on `under`: mappings merge by key at every depth, and anything else is replaced.
const YamlNode *yaml_tree_overlay(YamlTree *tree, const YamlNode *under, const YamlNode *over);

// NULL if the key is absent, or if `mapping` is NULL or no mapping.
const YamlNode *yaml_node_get(const YamlNode *mapping, const char *key);
// These two are false, and leave `*value` alone, if the node is NULL or something else.
// Booleans are plain true/false, yes/no and on/off, in lower, Title or UPPER case.
bool yaml_node_boolean(const YamlNode *node, bool *value);
// A finite decimal number, quoted or not.
bool yaml_node_number(const YamlNode *node, double *value);

// For messages: "a list", "a mapping", "nothing", or the start of the text in quotes.
char *yaml_node_describe(const YamlNode *node);
// For messages: the start of any text in quotes, with what cannot be printed spelled out.
char *yaml_text_quote(const char *text);
// Sets a YAML_TREE_ERROR "FILE:LINE: message" and returns false.
bool yaml_node_fail(const YamlNode *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
// The same for a node whose text is none of `known`: "unknown NOUN 'x'; did you mean 'y'?".
bool yaml_node_fail_unknown(const YamlNode *node, const char *noun, const char *const *known,
                            GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlTree, yaml_tree_free)
