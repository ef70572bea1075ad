// Reading a whole file that has a stated limit of size, even if it is a pipe or has no end.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define LIMITED_FILE_ERROR (g_quark_from_static_string("paceline-limited-file-error"))

// A file that cannot be read gives a G_FILE_ERROR.
GString *limited_file_read(const char *path, int limit_mib, GError **error);
// The same check and message, for text that came from elsewhere.
bool limited_file_fits(const char *name, size_t length, int limit_mib, GError **error);
