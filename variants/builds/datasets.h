// A benchmark's input files, which are linked into checkouts and never copied.
#pragma once

#include "variants/builds/build.h"

typedef struct {
    char *source; // absolute
    char *path;   // of the link, from the top of a checkout
} Dataset;

// The Datasets with these names, with patterns expanded. One inside `top` keeps its place in
// the tree; any other keeps its path from the config, or else its name. Fails with a BUILD_ERROR.
GPtrArray *datasets_find(const char *const *names, const char *config_directory, const char *top,
                         GError **error);

// Whether `path`, from the top, is a dataset or lies in one.
bool datasets_cover(const GPtrArray *datasets, const char *path);
// Whether every one can be reached at its path under `root`.
bool datasets_are_in(const GPtrArray *datasets, const char *root);
bool datasets_link(const GPtrArray *datasets, const char *root, GError **error);

// Whether the file at this absolute path is one of them, or lies in one.
bool datasets_hold(const GPtrArray *datasets, const char *path);

// From the path of each file that `datasets_hash` only samples to the digest of all of it.
GHashTable *datasets_large_files(const GPtrArray *datasets, const char *cache);

// A hash of their names and content, equal on every clone; "" with none. Digests are remembered in
// `cache`, if it can be written.
char *datasets_hash(const GPtrArray *datasets, const char *cache, GError **error);
