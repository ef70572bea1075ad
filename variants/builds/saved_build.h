// A build in the cache: the files that it made, its record, and a stamp of all that it used.
#pragma once

#include "variants/builds/build_record.h"
#include "variants/builds/build_tree.h"
#include "variants/builds/outside_files.h"

// Keys of the stamp, besides those of outside_files.h.
#define STAMP_SOURCE "source:" // followed by the path of one that was read: its id, or ""
#define STAMP_OUTPUT "output:" // followed by the path of a file that was made
#define STAMP_HOME "home"      // the key of the BuildTree that it was made in
#define STAMP_COMPILER "compiler"
#define STAMP_FLAGS "flags"
#define STAMP_ONLY_FOR "only for" // the one command that may use it, if it cannot be checked
#define STAMP_TOUCHES_SOURCES "touches sources"

typedef struct {
    CacheEntry *entry;
    GHashTable *stamp; // NULL, like the record, until there is a whole build
    BuildRecord *record;
} SavedBuild;

// Takes over the entry, and reads what it holds. NULL for none.
SavedBuild *saved_build_new(CacheEntry *entry);
void saved_build_free(SavedBuild *saved);

// A path in its folder. It has `outputs`, `kept` for what linkers read, and `layouts`.
char *saved_build_path(const SavedBuild *saved, const char *folder, const char *name);
const char *saved_build_value(const SavedBuild *saved, const char *key);

// Empties it for a new build. This and the others fail with a RUNNER_ERROR.
bool saved_build_clear(SavedBuild *saved, GError **error);
// Keeps what the build has changed in the tree, and writes the stamp and the record that it has.
bool saved_build_store(SavedBuild *saved, const BuildTree *tree, const TreeChanges *changes,
                       GError **error);

// Whether its files are as they were stored, and would work in this tree: they were made there, or
// none of them names the place where they were.
bool saved_build_fits(const SavedBuild *saved, const BuildTree *tree);
bool saved_build_restore(const SavedBuild *saved, const BuildTree *tree, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SavedBuild, saved_build_free)
