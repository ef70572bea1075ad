// The words of scripts.
#pragma once

#include <glib.h>

// The set of all that could be a variable's name in these files, which end with NULL. Files that
// are large or hold a NUL are no scripts, and are passed over.
GHashTable *file_text_words(const char *const *paths);
