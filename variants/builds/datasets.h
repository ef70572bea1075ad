// A benchmark's input files, which are linked into checkouts.
#pragma once

#include "variants/builds/overlays.h"

// The Overlays with these names, with patterns expanded. One inside `top` keeps its place in
// the tree; any other keeps its path from the config, or else its name. Fails with a BUILD_ERROR.
GPtrArray *datasets_find(const char *const *names, const char *config_directory, const char *top,
                         GError **error);

// The rest take any Overlays, and look at the datasets among them.

// Whether the file at this absolute path is one of them, or lies in one.
bool datasets_hold(const GPtrArray *datasets, const char *path);

// From the path of each file that `datasets_hash` only samples to the digest of all of it.
GHashTable *datasets_large_files(const GPtrArray *datasets, const char *cache);

// A hash of their names and content, equal on every clone; "" with none. Digests are remembered in
// `cache`, if it can be written.
char *datasets_hash(const GPtrArray *datasets, const char *cache, GError **error);
