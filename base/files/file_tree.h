// Walking, copying, hashing and removing files. Symbolic links are never followed, unless stated.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

// Sets a RUNNER_ERROR from errno, as "cannot VERB PATH: cause", and returns false.
bool file_tree_fail(const char *verb, const char *path, GError **error);

typedef struct {
    const char *path;
    const char *relative; // from the root of the walk; "" for the root
    const struct stat *status;
} FileVisit;

// Visits in order of name, a folder before what it holds. Returning false skips that.
typedef bool (*FileVisitor)(const FileVisit *file, void *data);
void file_tree_walk(const char *root, FileVisitor visit, void *data);
// The same, but through symbolic links.
void file_tree_walk_through_links(const char *root, FileVisitor visit, void *data);

// True if nothing is left at `path`.
bool file_tree_remove(const char *path, GError **error);
int64_t file_tree_size_bytes(const char *path);
// A symbolic link to a folder is not one.
bool file_tree_is_folder(const char *path);

// Makes the folders between `root` and `root/relative`, replacing files and links in their way,
// so that what is then written at `relative` cannot land outside `root`.
bool file_tree_make_parents(const char *root, const char *relative, GError **error);
// Copies a file with its permissions, or a link, to a path that does not exist.
bool file_tree_copy(const char *from, const char *to, GError **error);
// Whether two files, or two links, have the same content and owner's execute bit.
bool file_tree_same(const char *one, const char *other);

// Whether both paths lead to the very same file or folder, through links.
bool file_tree_is_one_file(const char *one, const char *other);

// The SHA-256 of a file's content, through links. NULL, with errno set, if it cannot be read.
char *file_tree_digest(const char *path);
// The time of its last modification, since the epoch.
int64_t file_tree_time_ns(const struct stat *status);
void file_tree_set_time(const char *path, int64_t time_ns);

// Gives `to`, which must not exist, the content, mode and time of `from`: by a hard link if it can.
bool file_tree_link(const char *from, const char *to, GError **error);

// Text that changes when a file does, without reading it.
char *file_tree_signature(const struct stat *status);

// `path` from `root`, "" for `root` itself, or NULL if it lies outside. Both are canonical.
const char *file_tree_relative(const char *root, const char *path);
