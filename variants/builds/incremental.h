// Whether a build on top of an earlier one gave what a build from nothing would have.
//
// Build tools miss changes: a header with no rule, a flag in a Makefile. So theirs is checked
// against the two records: each step of the earlier build that read something which has changed
// since must have run again, and not have failed with its old output in place.
#pragma once

#include "variants/builds/saved_build.h"

// The set of the sources that the earlier build read, and that the tree has in another state.
GHashTable *incremental_changed_sources(const SavedBuild *earlier, const BuildTree *tree);

// Whether it is clear beforehand that building on top of it cannot do.
bool incremental_is_hopeless(const SavedBuild *earlier, GHashTable *changed);

// Adds to `changed` the outputs that are no longer the earlier build's. `steps` leads from each of
// the trace's Invocations to its BuildStep in `record`.
bool incremental_is_sound(const SavedBuild *earlier, const BuildRecord *record,
                          const BuildTree *tree, const Trace *trace, GHashTable *steps,
                          GHashTable *changed);

// Moves into the new build what still holds of the earlier one's record, with its kept files and
// the files outside that it used.
void incremental_inherit(SavedBuild *saved, SavedBuild *earlier);
