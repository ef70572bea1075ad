// A benchmark's `generate`: input data that a command makes.
//
// Every commit gets the data that the working tree's generator makes. It is made again only when
// something that the generator was seen to use has changed.
#pragma once

#include "variants/builds/build.h"

// Everything is borrowed.
typedef struct {
    const char *command;
    const char *directory;        // as in a BuildRecipe
    const char *const *variables; // never NULL; in the form of a BuildRecipe's `env`
    double timeout_s;
    void (*starting)(void *data); // told when there is something to make; may be NULL
    void *data;
} DataRecipe;

// Keep it while the data is in use.
typedef struct {
    Build *outcome;   // its `path` is the folder; its `ok`, `reason`, log and `cached` are as for a
                      // build
    bool is_outdated; // the build has another generator than the working tree, so it is of no use
    char *digest;     // of the data, if it is ok
    char *cause;      // a digest of the command and the files of the project that it was made from
    CacheEntry *entry;
} Data;

// Its $PACELINE_DATA.
char *builder_data_path(const Builder *builder, const DataRecipe *recipe);

// Fills that folder, unless that has been done, by running the command where and as `build` runs
// programs, with the variables added.
Data *builder_generate(Builder *builder, const Build *build, const DataRecipe *recipe,
                       GError **error);
void data_free(Data *data);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Data, data_free)
