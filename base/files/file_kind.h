// What a file is to a build, judged by its name or its first bytes.
#pragma once

#include <stdbool.h>

typedef enum {
    FILE_KIND_CODE,
    FILE_KIND_HEADER,
    FILE_KIND_MAKEFILE,     // its tool does not notice when it changes
    FILE_KIND_BUILD_SCRIPT, // of another tool
    FILE_KIND_REPORT,       // a log, a table or paceline's config: no build reads it
    FILE_KIND_OTHER,
} FileKind;

FileKind file_kind_of(const char *path);
// Plainly source code or a build script.
bool file_kind_is_source(const char *path);
// It starts with #!, whatever its name. Reads the file at `path`.
bool file_kind_is_script(const char *path);
// An object file, a library or an executable. Reads the file at `path`.
bool file_kind_is_compiled(const char *path);

// A build tool's own notes, such as the headers that an object depends on.
bool file_kind_is_bookkeeping(const char *path);

// What Git LFS leaves in place of a file that it has not fetched. Reads the file at `path`.
bool file_kind_is_lfs_pointer(const char *path);
