#include "base/text/nearest.h"

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum {
    LONGEST_COMPARED = 512
};

static bool same_letter(char left, char right) {
    return g_ascii_tolower(left) == g_ascii_tolower(right);
}

size_t nearest_distance(const char *left, const char *right) {
    size_t left_length = strnlen(left, LONGEST_COMPARED);
    size_t right_length = strnlen(right, LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1] = {0};
    for (size_t i = 0; i <= left_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3];
        const size_t *two_above = rows[(i + 1) % 3];
        for (size_t j = 0; j <= right_length; j++) {
            if (i == 0 || j == 0) {
                row[j] = i + j;
                continue;
            }
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1,
                         above[j - 1] + !same_letter(left[i - 1], right[j - 1]));
            if (i > 1 && j > 1 && same_letter(left[i - 1], right[j - 2]) &&
                same_letter(left[i - 2], right[j - 1])) {
                row[j] = MIN(row[j], two_above[j - 2] + 1);
            }
        }
    }
    return rows[left_length % 3][right_length];
}

const char *nearest_name(const char *name, const char *const *known) {
    const char *best = NULL;
    size_t best_distance = SIZE_MAX;
    for (; *known != NULL; known++) {
        // The start of a name is nearer than any other word.
        size_t distance = g_str_has_prefix(*known, name) ? strcmp(name, *known) != 0
                                                         : 2 * nearest_distance(name, *known);
        bool abbreviates = strlen(name) >= 3 && strncmp(name, *known, 3) == 0;
        if (distance < best_distance && (abbreviates || distance / 2 <= 1 + strlen(name) / 3)) {
            best = *known;
            best_distance = distance;
        }
    }
    return best;
}
