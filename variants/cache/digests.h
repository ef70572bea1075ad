// Digests of files that may be large, so that each is read only once.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Of a file's whole content, through links. It is remembered in `cache`, if that can be written,
// until the file changes. NULL, with errno set, if the file cannot be read or a signal came.
char *digests_of_file(const char *cache, const char *path);

// For any other digest that takes long: the one that was remembered for `name` with this
// `signature`, or NULL.
char *digests_recall(const char *cache, const char *name, const char *signature);
void digests_remember(const char *cache, const char *name, const char *signature,
                      const char *digest);
