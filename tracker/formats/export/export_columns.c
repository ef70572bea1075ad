#include "tracker/formats/export/export_columns.h"

#include "store/records.h"

#include <stdbool.h>
#include <string.h>

const PairedField paired_fields[] = {
    {"change", offsetof(PairedChange, change)},
    {"low", offsetof(PairedChange, low)},
    {"high", offsetof(PairedChange, high)},
    {"as_built", offsetof(PairedChange, as_built)},
    {0},
};

#define COLUMN_NAME(name) #name,

const char *export_column_name(Column column) {
    static const char *const names[] = {EXPORT_COLUMNS(COLUMN_NAME)};
    return names[column];
}

static bool is_spelling_of(const char *text, const char *name) {
    for (; *name != '\0'; name++) {
        if (*name == '_') {
            text += *text == '_' || *text == ' ';
        } else if (g_ascii_tolower(*text++) != *name) {
            return false;
        }
    }
    return *text == '\0';
}

Column export_column_named(const char *name) {
    Column column = 0;
    while (column < COLUMN_COUNT && !is_spelling_of(name, export_column_name(column))) {
        column++;
    }
    return column;
}

static void append_escaped(GString *out, const char *text, const char *special) {
    for (const char *rest = text; *rest; rest++) {
        if (strchr(special, *rest)) {
            g_string_append_c(out, '\\');
        }
        g_string_append_c(out, *rest);
    }
}

char *export_pairs_join(const char *const *pairs) {
    GString *text = g_string_new(NULL);
    for (const char *const *pair = pairs; *pair; pair += 2) {
        g_string_append(text, pair == pairs ? "" : ";");
        append_escaped(text, pair[0], "\\;=");
        g_string_append_c(text, '=');
        append_escaped(text, pair[1], "\\;");
    }
    return g_string_free(text, FALSE);
}

// Adds the text up to one of `ends`, and returns where that is.
static const char *take_unescaped(const char *at, const char *ends, GStrvBuilder *pairs) {
    g_autoptr(GString) part = g_string_new(NULL);
    for (; strchr(ends, *at) == NULL; at++) {
        at += *at == '\\' && at[1] != '\0' && strchr("\\;=", at[1]) != NULL;
        g_string_append_c(part, *at);
    }
    g_strv_builder_add(pairs, part->str);
    return at;
}

GStrv export_pairs_split(const char *text) {
    g_autoptr(GStrvBuilder) pairs = g_strv_builder_new();
    for (const char *at = text; *at != '\0'; at += *at == ';') {
        at = take_unescaped(at, "=;", pairs);
        if (*at != '=') {
            return NULL;
        }
        at = take_unescaped(at + 1, ";", pairs);
    }
    return g_strv_builder_end(pairs);
}
