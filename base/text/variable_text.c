#include "base/text/variable_text.h"

#include <string.h>

#define NAME_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

size_t variable_name_length(const char *text) {
    return g_ascii_isdigit(*text) ? 0 : strspn(text, NAME_LETTERS);
}

char *variable_reference(const char *text, const char **end) {
    if (*text != '$') {
        return NULL;
    }
    bool braced = text[1] == '{';
    const char *name = text + 1 + braced;
    size_t length = variable_name_length(name);
    if (length == 0 || (braced && name[length] != '}')) {
        return NULL;
    }
    *end = name + length + braced;
    return g_strndup(name, length);
}

bool variable_is_mentioned(const char *text, const char *name) {
    size_t length = strlen(name);
    while (text != NULL && (text = strchr(text, '$')) != NULL) {
        text += text[1] == '{' || text[1] == '(' ? 2 : 1;
        if (variable_name_length(text) == length && strncmp(text, name, length) == 0) {
            return true;
        }
    }
    return false;
}

static void append_literal(GString *line, const char *start, const char *end) {
    g_autofree char *text = g_strndup(start, end - start);
    bool safe = text[strspn(text, NAME_LETTERS "+,-./:=@%")] == '\0';
    // As the first word, a=b would be an assignment.
    if (safe && (line->len > 0 || strchr(text, '=') == NULL)) {
        g_string_append(line, text);
        return;
    }
    g_autofree char *quoted = g_shell_quote(text);
    g_string_append(line, quoted);
}

static void append_word(GString *line, const char *word, const char *const *live) {
    if (*word == '\0') {
        g_string_append(line, "''");
    }
    const char *pending = word;
    for (const char *next = word; *next != '\0';) {
        const char *end = next + 1;
        g_autofree char *name = variable_reference(next, &end);
        if (name != NULL && (live == NULL || g_strv_contains(live, name))) {
            append_literal(line, pending, next);
            g_string_append_printf(line, "\"${%s}\"", name);
            pending = end;
        }
        next = end;
    }
    append_literal(line, pending, pending + strlen(pending));
}

char *variable_quote_words(const char *const *words, const char *const *live) {
    GString *line = g_string_new(NULL);
    for (; *words != NULL; words++) {
        if (line->len > 0) {
            g_string_append_c(line, ' ');
        }
        append_word(line, *words, live);
    }
    return g_string_free(line, FALSE);
}
