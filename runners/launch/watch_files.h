// What the watcher does to a file before a command gets at it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <time.h>

// Gives a file under `root` that has other hard links a copy of its own, so that they stay as they
// are.
void watch_files_unshare(const char *root, const char *path);

// Keeps a file under `root`, or one that was written after `since`, in the folder `keep`. Gives its
// name there, or false if it is no such file.
bool watch_files_keep(const char *root, const char *keep, time_t since, const char *path,
                      char *name, size_t size);
