#include "runners/launch/watch_guard.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Guard watch_guard_new(char *const *paths) {
    Guard guard = {0};
    while (strcmp(paths[guard.count], "--") != 0) {
        guard.count++;
    }
    guard.files = calloc(guard.count + 1, sizeof *guard.files);
    for (size_t i = 0; guard.files != NULL && i < guard.count; i++) {
        stat(paths[i], &guard.files[i]);
    }
    return guard;
}

static void cut_last_name(char *path) {
    size_t length = strlen(path);
    while (length > 0 && path[length - 1] == '/') {
        length--;
    }
    while (length > 0 && path[--length] != '/') {
    }
    path[length] = '\0';
}

// It uses `path` up.
static int find_above(const Guard *guard, char *path) {
    for (struct stat status; *path != '\0'; cut_last_name(path)) {
        size_t count = stat(path, &status) == 0 ? guard->count : 0;
        for (size_t i = 0; i < count; i++) {
            if (guard->files[i].st_ino == status.st_ino &&
                guard->files[i].st_dev == status.st_dev) {
                return (int)i;
            }
        }
    }
    return -1;
}

// A link may lead into a guarded folder from outside, or out of it from within.
int watch_guard_find(const Guard *guard, const char *path, bool follows_link) {
    if (guard->count == 0) {
        return -1;
    }
    char named[PATH_MAX];
    char real[PATH_MAX];
    snprintf(named, sizeof named, "%s", path);
    if (!follows_link) {
        cut_last_name(named);
    }
    int found = realpath(named, real) != NULL ? find_above(guard, real) : -1;
    return found >= 0 || strstr(path, "/../") != NULL ? found : find_above(guard, named);
}

int watch_guard_find_left(const Guard *guard, const char *path) {
    int left = -1;
    for (const char *up = path; left < 0 && guard->count > 0 && (up = strstr(up, "/..")) != NULL;
         up++) {
        char part[PATH_MAX];
        snprintf(part, sizeof part, "%.*s", (int)(up - path), path);
        int inside = up[3] == '/' || up[3] == '\0' ? watch_guard_find(guard, part, true) : -1;
        snprintf(part, sizeof part, "%.*s/../", (int)(up - path), path);
        left = inside >= 0 && watch_guard_find(guard, part, true) != inside ? inside : -1;
    }
    return left;
}
