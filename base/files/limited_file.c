#include "base/files/limited_file.h"

#include <errno.h>
#include <stdio.h>

enum {
    MIB = 1024 * 1024,
    CHUNK_BYTES = 16384
};

bool limited_file_fits(const char *name, size_t length, int limit_mib, GError **error) {
    if (length > (size_t)limit_mib * MIB) {
        g_set_error(error, LIMITED_FILE_ERROR, 0,
                    "%s: larger than the limit of %d MiB; check that it is the right file", name,
                    limit_mib);
        return false;
    }
    return true;
}

static GString *fail_to_read(const char *path, int code, GError **error) {
    g_autofree char *cause = g_ascii_strdown(g_strerror(code), -1);
    g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(code), "%s: cannot read it: %s", path,
                cause);
    return NULL;
}

GString *limited_file_read(const char *path, int limit_mib, GError **error) {
    FILE *file = fopen(path, "rbe");
    if (file == NULL) {
        return fail_to_read(path, errno, error);
    }
    g_autoptr(GString) text = g_string_new(NULL);
    char chunk[CHUNK_BYTES];
    size_t count = sizeof chunk;
    while (count == sizeof chunk && limited_file_fits(path, text->len, limit_mib, NULL)) {
        count = fread(chunk, 1, sizeof chunk, file);
        g_string_append_len(text, chunk, (gssize)count);
    }
    int code = ferror(file) ? errno : 0;
    fclose(file);
    if (code != 0) {
        return fail_to_read(path, code, error);
    }
    return limited_file_fits(path, text->len, limit_mib, error) ? g_steal_pointer(&text) : NULL;
}
