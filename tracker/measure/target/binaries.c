#include "tracker/measure/target/binaries.h"

#include <stdlib.h>
#include <string.h>

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"

// Linking more than these again, in case one of them is run, would take too long.
enum {
    MOST_UNSEEN = 16
};

static GHashTable *path_set_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void add_if_compiled(GHashTable *files, const Build *build, const char *path,
                            const char *directory) {
    g_autofree char *named = g_canonicalize_filename(path, directory);
    g_autofree char *checkout = realpath(build->path, NULL);
    g_autofree char *file = realpath(named, NULL);
    const char *relative = file && checkout ? file_tree_relative(checkout, file) : NULL;
    if (relative != NULL && g_file_test(file, G_FILE_TEST_IS_REGULAR) &&
        file_kind_is_compiled(file)) {
        g_hash_table_add(files, g_strdup(relative));
    }
}

static bool is_library(const char *path) {
    return g_str_has_suffix(path, ".so") || strstr(path, ".so.") != NULL;
}

// A launcher may well read the program that it goes on to start.
static bool is_read_as_data(const Trace *trace, const char *path) {
    g_autoptr(GHashTable) starters = g_hash_table_new(NULL, NULL);
    g_autofree char *name = g_path_get_basename(path);
    for (guint i = 0; i < trace->invocations->len; i++) {
        const Invocation *started = trace->invocations->pdata[i];
        for (const Invocation *at = g_str_equal(invocation_name(started), name) ? started : NULL;
             at != NULL; at = at->parent) {
            g_hash_table_add(starters, (gpointer)at);
        }
    }
    bool is_read = false;
    for (guint i = 0; g_hash_table_size(starters) > 0 && i < trace->invocations->len; i++) {
        const Invocation *reader = trace->invocations->pdata[i];
        for (guint j = 0; reader != NULL && !g_hash_table_contains(starters, reader) &&
                          j < reader->accesses->len;
             j++) {
            const Access *access = &g_array_index(reader->accesses, Access, j);
            is_read |= access->kind == ACCESS_READ && g_str_equal(access->path, path);
        }
    }
    return is_read;
}

GHashTable *binaries_of_trace(const Build *build, const Trace *trace) {
    GHashTable *files = path_set_new();
    g_autoptr(GHashTable) uses = trace_uses(trace);
    GHashTableIter each;
    g_hash_table_iter_init(&each, uses);
    for (gpointer path, bits; g_hash_table_iter_next(&each, &path, &bits);) {
        unsigned use = GPOINTER_TO_UINT(bits);
        bool is_code = use & TRACE_STARTED ? !is_read_as_data(trace, path)
                                           : is_library(path) && use & 1 << ACCESS_READ;
        if (is_code && !(use & (1 << ACCESS_WRITE | 1 << ACCESS_APPEND))) {
            add_if_compiled(files, build, path, build->path);
        }
    }
    return files;
}

GHashTable *binaries_of_command(const Build *build, GStrv argv) {
    GHashTable *files = path_set_new();
    g_autofree char *command = g_strjoinv(" ", argv);
    g_auto(GStrv) words = g_strsplit_set(command, " ;&|()'\"", -1);
    for (char **word = words; *word != NULL; word++) {
        add_if_compiled(files, build, *word, build->directory);
    }
    bool names_none = g_hash_table_size(files) == 0;
    const BuildRecord *record = build_record(build);
    for (guint i = 0;
         record != NULL && i < record->links->len && g_hash_table_size(files) < MOST_UNSEEN; i++) {
        g_autofree char *output = link_call_output(record->links->pdata[i]);
        g_autofree char *path = build_record_expand(output, build->path);
        if (names_none || is_library(path)) {
            add_if_compiled(files, build, path, build->path);
        }
    }
    return files;
}
