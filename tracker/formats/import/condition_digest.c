#include "tracker/formats/import/condition_digest.h"

#include "tracker/formats/import/conditions.h"

#include <string.h>
#include <zlib.h>

enum {
    MARK_AT = sizeof " 01234567" - 1,
    VALUE_AT,
    WORD_LENGTH = VALUE_AT + sizeof "01234567" - 1,
    NAMED = '!',
    UNNAMED = '=',
};

typedef struct {
    char text[WORD_LENGTH + 1];
} Word;

static Word word_of(const char *pair, char mark) {
    uInt key_length = (uInt)strcspn(pair, "=");
    const char *value = pair + key_length;
    Word word;
    g_snprintf(word.text, sizeof word.text, " %08lx%c%08lx",
               crc32(0, (const Bytef *)pair, key_length), mark,
               crc32(0, (const Bytef *)value, (uInt)strlen(value)));
    return word;
}

char *condition_digest_new(const char *const *pairs, const Series *series) {
    GString *digest = g_string_new(NULL);
    for (; pairs != NULL && *pairs != NULL; pairs++) {
        Word word = word_of(*pairs, conditions_are_in_name(series, *pairs) ? NAMED : UNNAMED);
        g_string_append(digest, word.text);
    }
    return g_string_free(digest, FALSE);
}

bool condition_digest_differs(const char *digest, const char *pair) {
    Word word = word_of(pair, '\0');
    const char *found = strstr(digest, word.text);
    return found != NULL && found[MARK_AT] != '\0' &&
           !g_str_has_prefix(found + VALUE_AT, word.text + VALUE_AT);
}

char *condition_digest_naming(const char *digest) {
    GString *naming = g_string_new(NULL);
    for (; strnlen(digest, WORD_LENGTH) == WORD_LENGTH; digest += WORD_LENGTH) {
        g_string_append_len(naming, digest, digest[MARK_AT] == NAMED ? VALUE_AT : 0);
    }
    return g_string_free(naming, FALSE);
}

bool condition_digest_names(const char *digest, const char *pair) {
    Word word = word_of(pair, NAMED);
    word.text[VALUE_AT] = '\0';
    return strstr(digest, word.text) != NULL;
}

char *condition_digests_write(const GPtrArray *digests) {
    GString *text = g_string_new(NULL);
    for (guint start = 0, end = 0; start < digests->len; start = end) {
        while (end < digests->len && g_str_equal(digests->pdata[end], digests->pdata[start])) {
            end++;
        }
        g_string_append_printf(text, "%u%s;", end - start, (const char *)digests->pdata[start]);
    }
    return g_string_free(text, FALSE);
}

GPtrArray *condition_digests_read(const char *text, guint most) {
    GPtrArray *digests = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) stretches = g_strsplit(text != NULL ? text : "", ";", -1);
    for (GStrv stretch = stretches; *stretch != NULL; stretch++) {
        char *digest = NULL;
        for (guint64 left = g_ascii_strtoull(*stretch, &digest, 10);
             left > 0 && digests->len < most; left--) {
            g_ptr_array_add(digests, g_strdup(digest));
        }
    }
    return digests;
}
