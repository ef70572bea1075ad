// "Did you mean": the known name closest to one that is not known.
#pragma once

#include <stddef.h>

// Edits (insert, delete, replace, swap neighbours) between two names, ignoring ASCII case.
// Only the first 512 bytes of each count.
size_t nearest_distance(const char *left, const char *right);

// The closest of the NULL-terminated `known`, or NULL if none is a plausible slip.
const char *nearest_name(const char *name, const char *const *known);
