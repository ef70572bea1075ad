// What a run's work depended on besides its workload hash: a dataset's whole content, a driver
// outside the repository, a variable from outside.
//
// Each input has a name and a digest. Two runs did other work if an input that both have differs.
// One that only one of them has says nothing, since a commit may begin to read a file.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Set, to the profile's name, where a profile changes the work in a way that its hash omits.
#define INPUT_PROFILE "the profile"

// From names to digests.
typedef GHashTable Inputs;

// `text` is as inputs_to_text gives it, or NULL.
Inputs *inputs_new(const char *text);
char *inputs_to_text(Inputs *inputs);

// `content` is any text that changes when the input does, or NULL for an input that is not set.
void inputs_add(Inputs *inputs, const char *name, const char *content);
// An input that is the same as long as either of two texts is.
void inputs_add_either(Inputs *inputs, const char *name, const char *one, const char *other);
// Copies all of `newer` into `inputs`.
void inputs_update(Inputs *inputs, Inputs *newer);
bool inputs_is_set(Inputs *inputs, const char *name);

// The name of an input that differs, or NULL.
const char *inputs_find_difference(Inputs *one, Inputs *other);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Inputs, g_hash_table_unref)
