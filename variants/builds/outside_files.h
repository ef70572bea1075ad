// The files outside its checkout that a build or a generator used, and whether they are still so.
#pragma once

#include "runners/trace.h"

// The keys of a stamp that this fills. Each is followed by an absolute path.
#define STAMP_READ "read:"   // its state, even if it was not there
#define STAMP_MADE "made:"   // it was written, and is still there
#define STAMP_INPUT "input:" // the digest of one that is neither the system's nor a program

// Everything is borrowed.
typedef struct {
    const char *cache;
    const char *git_directory; // the user's, which every checkout borrows from; may be NULL
    const char *const *envp;
} Surroundings;

// `steps` leads from each Invocation to its BuildStep, and may be NULL. `started_ns` is since the
// epoch.
void outside_files_record(const Trace *trace, GHashTable *steps, int64_t started_ns,
                          const Surroundings *around, GHashTable *stamp);

// Whether this key of a stamp is one of those.
bool outside_files_own_key(const char *key);

// A file that is not as recorded, or a program that PATH now finds elsewhere; NULL if there is
// none.
const char *outside_files_changed(GHashTable *stamp, const Surroundings *around);

// Whether the file still has the state that a stamp gave it.
bool outside_file_unchanged(const char *cache, const char *path, const char *state);

// Whether a file at this absolute path can be somebody's input: it is not the kernel's, the
// system's or a cache's.
bool outside_file_may_be_input(const char *path, const Surroundings *around);

// The state in which the build left this file; NULL if it did not write it, or `stamp` is NULL.
const char *outside_files_made(GHashTable *stamp, const char *path);
