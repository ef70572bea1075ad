#include "base/files/file_tree.h"

#include "base/errors.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define NS_PER_SECOND INT64_C(1000000000)

enum {
    BLOCK_BYTES = 1 << 16
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FTS, fts_close)

bool file_tree_fail(const char *verb, const char *path, GError **error) {
    bool full = errno == ENOSPC || errno == EDQUOT;
    g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM, "cannot %s %s: %s%s", verb, path,
                g_strerror(errno),
                full           ? "; free some space, lower cache_size or set PACELINE_CACHE"
                : errno == EIO ? "; check the disk, or set PACELINE_CACHE to a folder on another"
                               : "");
    return false;
}

static int by_name(const FTSENT **one, const FTSENT **other) {
    return strcmp((*one)->fts_name, (*other)->fts_name);
}

static FTS *start_walk(const char *root, int options) {
    char *roots[] = {(char *)root, NULL};
    return fts_open(roots, options | FTS_NOCHDIR, by_name);
}

static void walk(const char *root, int options, FileVisitor visit, void *data) {
    g_autoptr(FTS) tree = start_walk(root, options);
    for (FTSENT *entry = tree ? fts_read(tree) : NULL; entry; entry = fts_read(tree)) {
        int kind = entry->fts_info;
        if (kind != FTS_D && kind != FTS_F && kind != FTS_SL) {
            continue;
        }
        const char *relative = entry->fts_path + strlen(root);
        FileVisit file = {entry->fts_path, relative + strspn(relative, "/"), entry->fts_statp};
        if (!visit(&file, data) && kind == FTS_D) {
            fts_set(tree, entry, FTS_SKIP);
        }
    }
}

void file_tree_walk(const char *root, FileVisitor visit, void *data) {
    walk(root, FTS_PHYSICAL, visit, data);
}

void file_tree_walk_through_links(const char *root, FileVisitor visit, void *data) {
    walk(root, FTS_LOGICAL, visit, data);
}

bool file_tree_remove(const char *path, GError **error) {
    g_autoptr(FTS) tree = start_walk(path, FTS_PHYSICAL | FTS_XDEV);
    if (tree == NULL) {
        return file_tree_fail("remove", path, error);
    }
    for (FTSENT *entry = fts_read(tree); entry; entry = fts_read(tree)) {
        if (entry->fts_info == FTS_D) {
            // Some builds leave read-only folders.
            if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU) {
                chmod(entry->fts_path, S_IRWXU);
            }
        } else if (remove(entry->fts_path) != 0 && errno != ENOENT && errno != ENOTDIR) {
            return file_tree_fail("remove", entry->fts_path, error);
        }
    }
    return true;
}

static bool add_size(const FileVisit *file, void *total) {
    *(int64_t *)total += (int64_t)file->status->st_blocks * 512;
    return true;
}

int64_t file_tree_size_bytes(const char *path) {
    int64_t total = 0;
    file_tree_walk(path, add_size, &total);
    return total;
}

bool file_tree_is_folder(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_tree_make_parents(const char *root, const char *relative, GError **error) {
    for (const char *end = strchr(relative, '/'); end; end = strchr(end + 1, '/')) {
        g_autofree char *folder = g_strdup_printf("%s/%.*s", root, (int)(end - relative), relative);
        if (file_tree_is_folder(folder)) {
            continue;
        }
        unlink(folder);
        // Another job that shares the cache may make it first.
        if (mkdir(folder, 0777) != 0 && (errno != EEXIST || !file_tree_is_folder(folder))) {
            return file_tree_fail("create", folder, error);
        }
    }
    return true;
}

static bool copy_content(const char *from, const char *to, GError **error) {
    g_autoptr(FILE) input = fopen(from, "re");
    struct stat status;
    if (input == NULL || fstat(fileno(input), &status) != 0) {
        return file_tree_fail("read", from, error);
    }
    int output = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, status.st_mode & 0777);
    if (output < 0) {
        return file_tree_fail("create", to, error);
    }
    ssize_t sent = 0;
    do {
        sent = sendfile(output, fileno(input), NULL, 1 << 30);
    } while (sent > 0 || (sent < 0 && errno == EINTR));
    bool copied = sent == 0 || file_tree_fail("write", to, error);
    bool closed = close(output) == 0;
    return copied && (closed || file_tree_fail("write", to, error));
}

bool file_tree_copy(const char *from, const char *to, GError **error) {
    g_autofree char *target = g_file_read_link(from, NULL);
    if (target == NULL) {
        return copy_content(from, to, error);
    }
    return symlink(target, to) == 0 || file_tree_fail("create", to, error);
}

bool file_tree_same(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    if (lstat(one, &first) != 0 || lstat(other, &second) != 0 || first.st_size != second.st_size ||
        ((first.st_mode ^ second.st_mode) & (S_IFMT | S_IXUSR)) != 0) {
        return false;
    }
    bool links = S_ISLNK(first.st_mode);
    g_autofree char *content = links ? g_file_read_link(one, NULL) : file_tree_digest(one);
    g_autofree char *rival = links ? g_file_read_link(other, NULL) : file_tree_digest(other);
    return content != NULL && g_strcmp0(content, rival) == 0;
}

char *file_tree_digest(const char *path) {
    g_autoptr(FILE) input = fopen(path, "re");
    if (input == NULL) {
        return NULL;
    }
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar block[BLOCK_BYTES];
    for (size_t length; (length = fread(block, 1, sizeof block, input)) > 0;) {
        g_checksum_update(sum, block, (gssize)length);
    }
    return ferror(input) ? NULL : g_strdup(g_checksum_get_string(sum));
}

char *file_tree_signature(const struct stat *status) {
    return g_strdup_printf("%jd:%jd.%ld:%jd.%ld", (intmax_t)status->st_size,
                           (intmax_t)status->st_mtim.tv_sec, status->st_mtim.tv_nsec,
                           (intmax_t)status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
}

const char *file_tree_relative(const char *root, const char *path) {
    size_t length = g_str_equal(root, "/") ? 0 : strlen(root);
    if (strncmp(path, root, length) != 0 || (path[length] != '/' && path[length] != '\0')) {
        return NULL;
    }
    return path + length + (path[length] == '/');
}

int64_t file_tree_time_ns(const struct stat *status) {
    return status->st_mtim.tv_sec * NS_PER_SECOND + status->st_mtim.tv_nsec;
}

void file_tree_set_time(const char *path, int64_t time_ns) {
    struct timespec time = {time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND};
    utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
}

bool file_tree_link(const char *from, const char *to, GError **error) {
    struct stat status;
    if (link(from, to) == 0) {
        return true;
    }
    if (lstat(from, &status) != 0) {
        return file_tree_fail("read", from, error);
    }
    bool copied = file_tree_copy(from, to, error);
    file_tree_set_time(to, file_tree_time_ns(&status));
    return copied;
}

bool file_tree_is_one_file(const char *one, const char *other) {
    struct stat first;
    struct stat second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
