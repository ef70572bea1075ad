// Bare histories in a table with the columns `series,index,value`.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    int64_t index;
    double value; // finite; the median, if the file has several for the index
} FileRow;

typedef struct {
    char *name;
    GArray *rows; // of FileRow, by ascending index; never empty
} FileSeries;

// The FileSeries of a file, in order of first appearance. "-" is stdin.
GPtrArray *series_file_read(const char *path, GPtrArray *warnings, GError **error);
