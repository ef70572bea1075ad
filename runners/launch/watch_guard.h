// The files and folders that a watched command is not allowed to change.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

typedef struct {
    struct stat *files;
    size_t count;
} Guard;

// Of the paths up to the word "--", which must be there. `files` is the caller's, and may be NULL.
Guard watch_guard_new(char *const *paths);

// The number of the one that is at the absolute `path` or holds it, or -1. A call that removes or
// replaces a name does not follow a link at the end of it.
int watch_guard_find(const Guard *guard, const char *path, bool follows_link);

// The number of the one that `path` leaves by way of "..", or -1.
int watch_guard_find_left(const Guard *guard, const char *path);
