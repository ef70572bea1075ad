#include "variants/builds/own_libraries.h"

#include "base/files/file_kind.h"
#include "variants/builds/build.h"
#include "variants/builds/outside_files.h"

#include <string.h>

// As "libz" for any of libz.so, libz.so.1 and libz.so.1.3; NULL if it is no shared library.
static char *library_name(const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    const char *end = g_str_has_suffix(name, ".so") ? strrchr(name, '.') : strstr(name, ".so.");
    return end != NULL ? g_strndup(name, (size_t)(end - name)) : NULL;
}

// From the name of each library that it loaded to its path. One of the checkout wins.
static GHashTable *loaded_by(const Invocation *invocation, const char *root) {
    GHashTable *loaded = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < invocation->accesses->len; i++) {
        const Access *access = &g_array_index(invocation->accesses, Access, i);
        g_autofree char *name = access->kind == ACCESS_READ ? library_name(access->path) : NULL;
        g_autofree char *path = name ? g_canonicalize_filename(access->path, root) : NULL;
        if (path != NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            (*access->path != '/' || !g_hash_table_contains(loaded, name))) {
            g_hash_table_insert(loaded, g_steal_pointer(&name), (char *)access->path);
        }
    }
    return loaded;
}

static bool links(const BuildStep *step, const char *program) {
    return step->compiles && g_hash_table_contains(step->writes, program);
}

static bool check_program(const SavedBuild *saved, const char *program, GHashTable *loaded,
                          GError **error) {
    const BuildRecord *record = saved->record;
    // One that was installed or renamed may come from any step.
    bool is_copy = true;
    for (guint i = 0; is_copy && i < record->steps->len; i++) {
        is_copy = !links(record->steps->pdata[i], program);
    }
    for (guint i = 0; i < record->steps->len; i++) {
        const BuildStep *step = record->steps->pdata[i];
        bool links_it = is_copy ? step->compiles : links(step, program);
        g_autoptr(GList) reads = links_it ? g_hash_table_get_keys(step->reads) : NULL;
        for (const GList *read = reads; read != NULL; read = read->next) {
            g_autofree char *name = library_name(read->data);
            const char *used = name != NULL ? g_hash_table_lookup(loaded, name) : NULL;
            if (used != NULL && *used == '/' && build_record_wrote(record, read->data) &&
                outside_files_made(saved->stamp, used) == NULL) {
                g_set_error(
                    error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                    "%s loads %s in place of the %s that its commit built; link it with an rpath, "
                    "or put that file's folder first, as with "
                    "`env: {LD_LIBRARY_PATH: $PWD:$LD_LIBRARY_PATH}`",
                    program, used, (const char *)read->data);
                return false;
            }
        }
    }
    return true;
}

bool own_libraries_check(const SavedBuild *saved, const Trace *trace, const char *root,
                         GError **error) {
    bool is_sound = true;
    for (guint i = 0; is_sound && i < trace->invocations->len; i++) {
        const Invocation *invocation = trace->invocations->pdata[i];
        const GArray *accesses = invocation->accesses;
        const char *program = accesses->len > 0 ? g_array_index(accesses, Access, 0).path : "/";
        g_autofree char *path = g_canonicalize_filename(program, root);
        bool is_own = *program != '/' || outside_files_made(saved->stamp, program) != NULL;
        g_autoptr(GHashTable) loaded =
            is_own && file_kind_is_compiled(path) ? loaded_by(invocation, root) : NULL;
        is_sound = loaded == NULL || check_program(saved, program, loaded, error);
    }
    return is_sound;
}
