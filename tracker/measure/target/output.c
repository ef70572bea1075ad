#include "tracker/measure/target/output.h"

#include "base/files/file_tree.h"
#include "base/text/redaction.h"
#include "base/text/text_list.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    LONGEST_QUOTE = 40,
    LONGEST_TICK_S = 2
};

// The file of that name, or if there is none, those that it matches as a pattern of the shell.
static GStrv find_files(const char *directory, const char *file) {
    g_autofree char *path = g_canonicalize_filename(file, directory);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    glob_t found = {0};
    if (strpbrk(file, "*?[") != NULL && !g_file_test(path, G_FILE_TEST_EXISTS) &&
        glob(path, 0, NULL, &found) == 0) {
        text_list_add_all(paths, (const char *const *)found.gl_pathv);
    } else {
        g_strv_builder_add(paths, path);
    }
    globfree(&found);
    return g_strv_builder_end(paths);
}

void output_note_file(GHashTable *before, const char *directory, const char *file) {
    g_auto(GStrv) paths = find_files(directory, file);
    for (GStrv path = paths; *path != NULL; path++) {
        struct stat status;
        if (stat(*path, &status) != 0) {
            continue;
        }
        // Written again within one tick of its file system's clock, it would look untouched.
        if (llabs(time(NULL) - status.st_mtime) < LONGEST_TICK_S) {
            g_autofree char *real = realpath(*path, NULL);
            file_tree_set_time(real ? real : *path,
                               file_tree_time_ns(&status) - LONGEST_TICK_S * INT64_C(1000000000));
            stat(*path, &status);
        }
        g_hash_table_insert(before, g_strdup(*path), file_tree_signature(&status));
    }
}

static bool was_written(const Output *output, const char *path) {
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    g_autofree char *state = is_file ? file_tree_signature(&status) : NULL;
    return is_file && g_strcmp0(state, g_hash_table_lookup(output->files_before, path)) != 0;
}

// Mapped, since a result file may be gigabytes.
static GBytes *read_file(const Output *output, const char *file, GError **error) {
    g_auto(GStrv) paths = find_files(output->directory, file);
    const char *written = NULL;
    for (GStrv path = paths; *path != NULL; path++) {
        if (!was_written(output, *path)) {
            continue;
        }
        if (written != NULL) {
            g_set_error(error, OUTPUT_ERROR, 0,
                        "it wrote several files like %s; narrow the pattern", file);
            return NULL;
        }
        written = *path;
    }
    if (written == NULL) {
        g_set_error(error, OUTPUT_ERROR, 0, "it did not write %s", file);
        return NULL;
    }
    g_autoptr(GMappedFile) mapped = g_mapped_file_new(written, FALSE, error);
    if (mapped == NULL) {
        return NULL;
    }
    return g_mapped_file_get_length(mapped) > 0 ? g_mapped_file_get_bytes(mapped)
                                                : g_bytes_new_static("", 0);
}

GBytes *output_read(const Output *output, const char *file, bool with_stderr, GError **error) {
    if (file != NULL) {
        return read_file(output, file, error);
    }
    const GString *out = output->result->out;
    const GString *err = output->result->err;
    if (!with_stderr || err->len == 0) {
        return g_bytes_new_static(out->str, out->len);
    }
    GString *both = g_string_new_len(out->str, (gssize)out->len);
    if (both->len > 0 && both->str[both->len - 1] != '\n') {
        g_string_append_c(both, '\n');
    }
    return g_string_free_to_bytes(g_string_append_len(both, err->str, (gssize)err->len));
}

// A single point with no comma is always a decimal one, as printf writes it.
bool output_parse_number(const char *text, GBytes *output, DecimalMark *mark, double *value,
                         GError **error) {
    bool is_plain = strchr(text, ',') == NULL && strchr(text, '.') == strrchr(text, '.');
    DecimalMark own = is_plain ? DECIMAL_POINT : DECIMAL_UNSETTLED;
    NumberOutcome outcome = number_read(text, &own, value);
    if (outcome == NUMBER_AMBIGUOUS && *mark == DECIMAL_UNSETTLED) {
        *mark = number_mark_of_text(g_bytes_get_data(output, NULL), g_bytes_get_size(output));
    }
    outcome = outcome == NUMBER_AMBIGUOUS ? number_read(text, mark, value) : outcome;
    if (outcome != NUMBER_OK) {
        g_autofree char *quoted = redact(text, REDACT_TEXT);
        g_set_error(error, OUTPUT_ERROR, 0, "its pattern caught '%.*s', which %s", LONGEST_QUOTE,
                    quoted,
                    outcome == NUMBER_AMBIGUOUS
                        ? "is ambiguous: no other number in the output tells whether the comma "
                          "sets off thousands or decimals; have it printed like 1234.5"
                        : "is no plain number such as 1234.5");
    }
    return outcome == NUMBER_OK;
}
