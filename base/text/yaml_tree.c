#include "base/text/yaml_tree.h"

#include "base/files/limited_file.h"
#include "base/text/yaml_syntax.h"

#include <string.h>

enum {
    MIB = 1024 * 1024
};

struct YamlTree {
    GPtrArray *blocks; // every allocation: aliases share nodes, so no node owns another
    const char *file;
    const YamlNode *root;
};

// What a node would amount to with its aliases written out.
typedef struct {
    size_t nodes;
    size_t text_bytes;
    int depth;
} Extent;

typedef struct {
    const YamlNode *node; // NULL while its own content is being read
    Extent extent;
} Anchor;

typedef struct {
    YamlTree *tree;
    const char *text;
    size_t length;
    YamlRepeats repeats;
    yaml_parser_t parser;
    yaml_event_t event;
    GHashTable *anchors;
    Extent seen; // `depth` is the deepest level reached inside the current node
} Reader;

typedef struct {
    GPtrArray *keys;
    GPtrArray *values;
    GHashTable *places; // from a key's text to its index plus one
} Pairs;

static Pairs pairs_new(void) {
    return (Pairs){g_ptr_array_new(), g_ptr_array_new(), g_hash_table_new(g_str_hash, g_str_equal)};
}

static void pairs_clear(Pairs *pairs) {
    g_ptr_array_unref(pairs->keys);
    g_ptr_array_unref(pairs->values);
    g_hash_table_unref(pairs->places);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pairs, pairs_clear)

static int pairs_find(const Pairs *pairs, const YamlNode *key) {
    return GPOINTER_TO_INT(g_hash_table_lookup(pairs->places, key->text)) - 1;
}

static void pairs_set(Pairs *pairs, const YamlNode *key, const YamlNode *value) {
    int place = pairs_find(pairs, key);
    if (place >= 0) {
        pairs->keys->pdata[place] = (gpointer)key;
        pairs->values->pdata[place] = (gpointer)value;
        return;
    }
    g_ptr_array_add(pairs->keys, (gpointer)key);
    g_ptr_array_add(pairs->values, (gpointer)value);
    g_hash_table_insert(pairs->places, (gpointer)key->text, GUINT_TO_POINTER(pairs->keys->len));
}

static void *keep(YamlTree *tree, void *block) {
    g_ptr_array_add(tree->blocks, block);
    return block;
}

static const YamlNode **keep_nodes(YamlTree *tree, const GPtrArray *nodes) {
    return keep(tree, g_memdup2(nodes->pdata, nodes->len * sizeof(gpointer)));
}

static YamlNode *node_new(YamlTree *tree, YamlKind kind, int line) {
    YamlNode *node = keep(tree, g_new(YamlNode, 1));
    *node = (YamlNode){.kind = kind, .file = tree->file, .line = line};
    return node;
}

static const YamlNode *mapping_new(YamlTree *tree, const Pairs *pairs, int line) {
    YamlNode *node = node_new(tree, YAML_KIND_MAPPING, line);
    node->count = pairs->keys->len;
    node->keys = keep_nodes(tree, pairs->keys);
    node->items = keep_nodes(tree, pairs->values);
    return node;
}

static int event_line(const Reader *reader) {
    return (int)reader->event.start_mark.line + 1;
}

// Where the current event stands, for yaml_node_fail.
#define HERE(reader) (&(YamlNode){.file = (reader)->tree->file, .line = event_line(reader)})

static bool advance(Reader *reader, GError **error) {
    yaml_event_delete(&reader->event);
    return yaml_parser_parse(&reader->parser, &reader->event) ||
           yaml_syntax_fail(&reader->parser, reader->tree->file, reader->text, reader->length,
                            error);
}

static bool account(Reader *reader, Extent more, int depth, GError **error) {
    reader->seen.nodes += more.nodes;
    reader->seen.text_bytes += more.text_bytes;
    reader->seen.depth = MAX(reader->seen.depth, depth + more.depth);
    if (reader->seen.depth > YAML_TREE_DEPTH_LIMIT) {
        return yaml_node_fail(HERE(reader), error, "nested deeper than the limit of %d levels",
                              YAML_TREE_DEPTH_LIMIT);
    }
    if (reader->seen.nodes > YAML_TREE_NODE_LIMIT ||
        reader->seen.text_bytes > (size_t)YAML_TREE_TEXT_LIMIT_MIB * MIB) {
        return yaml_node_fail(HERE(reader), error,
                              "past the limit of %d values or %d MiB of text, counting an alias "
                              "each time that it is used",
                              YAML_TREE_NODE_LIMIT, YAML_TREE_TEXT_LIMIT_MIB);
    }
    return true;
}

static const YamlNode *read_node(Reader *reader, int depth, GError **error);

static const YamlNode *read_alias(Reader *reader, int depth, GError **error) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    const Anchor *anchor = g_hash_table_lookup(reader->anchors, name);
    if (anchor == NULL) {
        yaml_node_fail(HERE(reader), error,
                       "the alias *%.80s has no anchor before it; if it is text, put it in quotes",
                       name);
        return NULL;
    }
    if (anchor->node == NULL) {
        yaml_node_fail(HERE(reader), error,
                       "the alias *%.80s is recursive: it stands inside its own anchor", name);
        return NULL;
    }
    return account(reader, anchor->extent, depth, error) ? anchor->node : NULL;
}

static const YamlNode *read_scalar(Reader *reader, GError **error) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)reader->event.data.scalar.value;
    if (strlen(text) != reader->event.data.scalar.length) {
        yaml_node_fail(HERE(reader), error, "text cannot hold a NUL character");
        return NULL;
    }
    bool plain = reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                 g_strcmp0((const char *)reader->event.data.scalar.tag, YAML_STR_TAG) != 0;
    YamlKind kind = plain && g_strv_contains(nulls, text) ? YAML_KIND_NULL : YAML_KIND_SCALAR;
    YamlNode *node = node_new(reader->tree, kind, event_line(reader));
    node->text = keep(reader->tree, g_strdup(text));
    node->plain = plain;
    return node;
}

static const YamlNode *read_list(Reader *reader, int depth, GError **error) {
    YamlNode *node = node_new(reader->tree, YAML_KIND_LIST, event_line(reader));
    g_autoptr(GPtrArray) items = g_ptr_array_new();
    while (advance(reader, error)) {
        if (reader->event.type == YAML_SEQUENCE_END_EVENT) {
            node->count = items->len;
            node->items = keep_nodes(reader->tree, items);
            return node;
        }
        const YamlNode *item = read_node(reader, depth + 1, error);
        if (item == NULL) {
            break;
        }
        g_ptr_array_add(items, (gpointer)item);
    }
    return NULL;
}

// Keys that are already there stay, so the first of several merged mappings wins.
static bool merge(Pairs *pairs, const YamlNode *key, const YamlNode *value, GError **error) {
    bool several = value->kind == YAML_KIND_LIST;
    for (guint i = 0; i < (several ? value->count : 1); i++) {
        const YamlNode *source = several ? value->items[i] : value;
        if (source->kind != YAML_KIND_MAPPING) {
            return yaml_node_fail(key, error, "<< takes a mapping or a list of mappings");
        }
        for (guint j = 0; j < source->count; j++) {
            if (pairs_find(pairs, source->keys[j]) < 0) {
                pairs_set(pairs, source->keys[j], source->items[j]);
            }
        }
    }
    return true;
}

// `own` holds the keys that the mapping itself has spelled out, which beat merged ones.
static bool read_pair(Reader *reader, int depth, Pairs *pairs, GHashTable *own, GError **error) {
    const YamlNode *key = read_node(reader, depth, error);
    if (key == NULL || !advance(reader, error)) {
        return false;
    }
    if (key->text == NULL) {
        return yaml_node_fail(key, error, "a key must be text; put it in quotes");
    }
    const YamlNode *value = read_node(reader, depth, error);
    if (value == NULL) {
        return false;
    }
    if (key->plain && strcmp(key->text, "<<") == 0) {
        return merge(pairs, key, value, error);
    }
    const YamlNode *earlier = g_hash_table_lookup(own, key->text);
    if (earlier != NULL && reader->repeats == YAML_REPEATS_REFUSED) {
        g_autofree char *shown = yaml_text_quote(key->text);
        return yaml_node_fail(key, error, "duplicate key %s, first on line %d; keep one of them",
                              shown, earlier->line);
    }
    g_hash_table_insert(own, (gpointer)key->text, (gpointer)key);
    pairs_set(pairs, key, value);
    return true;
}

static const YamlNode *read_mapping(Reader *reader, int depth, GError **error) {
    int line = event_line(reader);
    g_auto(Pairs) pairs = pairs_new();
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    while (advance(reader, error)) {
        if (reader->event.type == YAML_MAPPING_END_EVENT) {
            return mapping_new(reader->tree, &pairs, line);
        }
        if (!read_pair(reader, depth + 1, &pairs, own, error)) {
            break;
        }
    }
    return NULL;
}

static const YamlNode *read_content(Reader *reader, int depth, GError **error) {
    const yaml_event_t *event = &reader->event;
    bool scalar = event->type == YAML_SCALAR_EVENT;
    // Scalars, lists and mappings all begin with their anchor and their tag.
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag != NULL && !g_str_has_prefix(tag, "tag:yaml.org,2002:")) {
        yaml_node_fail(HERE(reader), error,
                       "YAML tags are not supported; put text that starts with ! in quotes");
        return NULL;
    }
    if (!account(reader, (Extent){1, scalar ? event->data.scalar.length : 0, 0}, depth, error)) {
        return NULL;
    }
    if (scalar) {
        return read_scalar(reader, error);
    }
    return event->type == YAML_SEQUENCE_START_EVENT ? read_list(reader, depth, error)
                                                    : read_mapping(reader, depth, error);
}

// Reads the node that starts at the current event, and stops on its last event.
static const YamlNode *read_node(Reader *reader, int depth, GError **error) {
    if (reader->event.type == YAML_ALIAS_EVENT) {
        return read_alias(reader, depth, error);
    }
    const char *name = (const char *)reader->event.data.scalar.anchor;
    if (name == NULL) {
        return read_content(reader, depth, error);
    }
    Anchor *anchor = keep(reader->tree, g_new0(Anchor, 1));
    g_hash_table_insert(reader->anchors, g_strdup(name), anchor);
    Extent before = reader->seen;
    reader->seen.depth = depth;
    anchor->node = read_content(reader, depth, error);
    anchor->extent =
        (Extent){reader->seen.nodes - before.nodes, reader->seen.text_bytes - before.text_bytes,
                 reader->seen.depth - depth};
    reader->seen.depth = MAX(reader->seen.depth, before.depth);
    return anchor->node;
}

static bool read_stream(Reader *reader, GError **error) {
    YamlTree *tree = reader->tree;
    while (advance(reader, error)) {
        if (reader->event.type == YAML_STREAM_END_EVENT) {
            return true;
        }
        if (reader->event.type != YAML_DOCUMENT_START_EVENT) {
            continue;
        }
        const YamlNode *root = advance(reader, error) ? read_node(reader, 0, error) : NULL;
        if (root == NULL) {
            return false;
        }
        if (tree->root->kind == YAML_KIND_NULL) {
            tree->root = root;
        } else if (root->kind != YAML_KIND_NULL) {
            return yaml_node_fail(root, error, "a second YAML document; remove the --- above it");
        }
    }
    return false;
}

YamlTree *yaml_tree_parse(const char *text, size_t length, const char *name, YamlRepeats repeats,
                          GError **error) {
    if (!limited_file_fits(name, length, YAML_TREE_SIZE_LIMIT_MIB, error)) {
        return NULL;
    }
    g_autoptr(YamlTree) tree = g_new0(YamlTree, 1);
    tree->blocks = g_ptr_array_new_with_free_func(g_free);
    tree->file = keep(tree, g_strdup(name));
    YamlNode *nothing = node_new(tree, YAML_KIND_NULL, 1);
    nothing->text = "";
    tree->root = nothing;

    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Reader reader = {.tree = tree,
                     .text = length > 0 ? text : "",
                     .length = length,
                     .repeats = repeats,
                     .anchors = anchors};
    yaml_parser_initialize(&reader.parser);
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.text, length);
    bool read = read_stream(&reader, error);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return read ? g_steal_pointer(&tree) : NULL;
}

YamlTree *yaml_tree_load(const char *path, YamlRepeats repeats, GError **error) {
    g_autoptr(GString) text = limited_file_read(path, YAML_TREE_SIZE_LIMIT_MIB, error);
    return text == NULL ? NULL : yaml_tree_parse(text->str, text->len, path, repeats, error);
}

void yaml_tree_free(YamlTree *tree) {
    if (tree != NULL) {
        g_ptr_array_unref(tree->blocks);
        g_free(tree);
    }
}

const YamlNode *yaml_tree_root(const YamlTree *tree) {
    return tree->root;
}

const YamlNode *yaml_tree_overlay(YamlTree *tree, const YamlNode *under, const YamlNode *over) {
    if (under->kind != YAML_KIND_MAPPING || over->kind != YAML_KIND_MAPPING) {
        return over;
    }
    g_auto(Pairs) pairs = pairs_new();
    for (guint i = 0; i < under->count; i++) {
        pairs_set(&pairs, under->keys[i], under->items[i]);
    }
    for (guint i = 0; i < over->count; i++) {
        int place = pairs_find(&pairs, over->keys[i]);
        const YamlNode *value = over->items[i];
        pairs_set(&pairs, over->keys[i],
                  place < 0 ? value : yaml_tree_overlay(tree, under->items[place], value));
    }
    return mapping_new(tree, &pairs, under->line);
}
