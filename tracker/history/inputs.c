#include "tracker/history/inputs.h"

#include <string.h>

#define NOT_SET "-"
#define SEPARATOR '|'

enum {
    DIGEST_DIGITS = 10
};

Inputs *inputs_new(const char *text) {
    Inputs *inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_auto(GStrv) entries = g_strsplit(text ? text : "", (char[]){SEPARATOR, 0}, -1);
    for (char **entry = entries; *entry != NULL; entry++) {
        const char *colon = strrchr(*entry, ':');
        if (colon != NULL) {
            g_hash_table_insert(inputs, g_strndup(*entry, colon - *entry), g_strdup(colon + 1));
        }
    }
    return inputs;
}

static GList *sorted_names(Inputs *inputs) {
    return g_list_sort(g_hash_table_get_keys(inputs), (GCompareFunc)strcmp);
}

char *inputs_to_text(Inputs *inputs) {
    GString *text = g_string_new(NULL);
    g_autoptr(GList) names = sorted_names(inputs);
    for (GList *name = names; name != NULL; name = name->next) {
        g_string_append_printf(text, "%s:%s%c", (char *)name->data,
                               (char *)g_hash_table_lookup(inputs, name->data), SEPARATOR);
    }
    return g_string_free(text, FALSE);
}

void inputs_add(Inputs *inputs, const char *name, const char *content) {
    g_autofree char *digest =
        content ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, content, -1) : NULL;
    char *plain =
        g_strdelimit(g_utf8_make_valid(name, -1), (char[]){SEPARATOR, '\n', '\r', 0}, '?');
    g_hash_table_insert(inputs, plain, g_strndup(digest ? digest : NOT_SET, DIGEST_DIGITS));
}

void inputs_add_either(Inputs *inputs, const char *name, const char *one, const char *other) {
    g_hash_table_insert(inputs, g_strdup(name),
                        g_strdup_printf("%.*s%.*s", DIGEST_DIGITS, one, DIGEST_DIGITS, other));
}

static bool digests_agree(const char *one, const char *other) {
    return strncmp(one, other, DIGEST_DIGITS) == 0 ||
           (strlen(one) > DIGEST_DIGITS && strlen(other) > DIGEST_DIGITS &&
            strcmp(one + DIGEST_DIGITS, other + DIGEST_DIGITS) == 0);
}

static void copy_input(gpointer name, gpointer digest, gpointer inputs) {
    g_hash_table_insert(inputs, g_strdup(name), g_strdup(digest));
}

void inputs_update(Inputs *inputs, Inputs *newer) {
    g_hash_table_foreach(newer, copy_input, inputs);
}

bool inputs_is_set(Inputs *inputs, const char *name) {
    const char *digest = g_hash_table_lookup(inputs, name);
    return digest != NULL && strcmp(digest, NOT_SET) != 0;
}

const char *inputs_find_difference(Inputs *one, Inputs *other) {
    g_autoptr(GList) names = sorted_names(one);
    for (GList *name = names; name != NULL; name = name->next) {
        const char *digest = g_hash_table_lookup(other, name->data);
        if (digest != NULL && !digests_agree(digest, g_hash_table_lookup(one, name->data))) {
            return name->data;
        }
    }
    return NULL;
}
