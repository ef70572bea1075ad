#include "runners/launch/watch_files.h"

#include <fcntl.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_under(const char *root, const char *real) {
    size_t length = strlen(root);
    return length > 0 && strncmp(real, root, length) == 0 && real[length] == '/';
}

static bool copy(const char *from, const struct stat *status, const char *to) {
    int input = open(from, O_RDONLY | O_CLOEXEC);
    int output = input >= 0 ? open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600) : -1;
    ssize_t sent = output >= 0;
    while (sent > 0) {
        sent = sendfile(output, input, NULL, 1 << 30);
    }
    bool copied = output >= 0 && sent == 0 && fchmod(output, status->st_mode & 0777) == 0 &&
                  futimens(output, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
    if (output >= 0 && !(close(output) == 0 && copied)) {
        unlink(to);
        copied = false;
    }
    if (input >= 0) {
        close(input);
    }
    return copied;
}

void watch_files_unshare(const char *root, const char *path) {
    struct stat status;
    char real[PATH_MAX];
    char spare[PATH_MAX + 16];
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 1 &&
        realpath(path, real) != NULL && is_under(root, real)) {
        snprintf(spare, sizeof spare, "%s/.paceline-copy", root);
        if (copy(real, &status, spare)) {
            rename(spare, real);
        }
    }
}

bool watch_files_keep(const char *root, const char *keep, time_t since, const char *path,
                      char *name, size_t size) {
    struct stat status;
    char real[PATH_MAX];
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || realpath(path, real) == NULL ||
        !(is_under(root, real) || status.st_mtime >= since)) {
        return false;
    }
    snprintf(name, size, "%jx-%jx.%lx-%jx", (uintmax_t)status.st_ino, (uintmax_t)status.st_mtime,
             status.st_mtim.tv_nsec, (uintmax_t)status.st_size);
    char kept[PATH_MAX];
    snprintf(kept, sizeof kept, "%s/%s", keep, name);
    // Nothing breaks the link to a file elsewhere before that is changed.
    return access(kept, F_OK) == 0 || (is_under(root, real) && link(real, kept) == 0) ||
           copy(real, &status, kept);
}
