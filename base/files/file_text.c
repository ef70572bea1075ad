#include "base/files/file_text.h"

#include <string.h>
#include <sys/stat.h>

#define NAME_LETTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_"

enum {
    LARGEST_SCRIPT_BYTES = 4 << 20
};

GHashTable *file_text_words(const char *const *paths) {
    GHashTable *words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (; *paths != NULL; paths++) {
        struct stat status;
        g_autofree char *text = NULL;
        gsize size = 0;
        if (stat(*paths, &status) != 0 || !S_ISREG(status.st_mode) ||
            status.st_size > LARGEST_SCRIPT_BYTES ||
            !g_file_get_contents(*paths, &text, &size, NULL) || strlen(text) < size) {
            continue;
        }
        for (char *word = text; word < text + size; word += strlen(word) + 1) {
            word[strspn(word, NAME_LETTERS)] = '\0';
            if (!g_hash_table_contains(words, word)) {
                g_hash_table_add(words, g_strdup(word));
            }
        }
    }
    return words;
}
