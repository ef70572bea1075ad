#include "runners/launch/watch_stops.h"

#include "runners/launch/watch_calls.h"
#include "runners/launch/watch_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

// PTRACE_GET_SYSCALL_INFO and its answer, which older headers lack.
enum {
    GET_CALL = 0x420e,
    DNS_PORT = 53,
    PAGE_BYTES = 4096
};

typedef struct {
    uint64_t header[3];
    uint64_t number;
    uint64_t arguments[6];
    uint32_t data;
} CallInfo;

typedef struct {
    Watch *watch;
    pid_t id;
    const Thread *thread;
} Stop;

static void log_flag(const Stop *stop, EventKind kind) {
    watch_log_event(&stop->watch->log, kind, stop->thread->process, 0, 0);
}

static void log_path(const Stop *stop, EventKind kind, const char *path) {
    WatchLog *log = &stop->watch->log;
    watch_log_event(log, kind, stop->thread->process, watch_log_path(log, path), 0);
}

static bool peek(const Stop *stop, uint64_t address, void *buffer, size_t size) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the other process
    struct iovec theirs = {(void *)(uintptr_t)address, size};
    bool read = process_vm_readv(stop->id, &(struct iovec){buffer, size}, 1, &theirs, 1, 0) ==
                (ssize_t)size;
    if (!read) {
        log_flag(stop, EVENT_UNSEEN);
    }
    return read;
}

// A page at a time, since the next may not be mapped.
static bool peek_text(const Stop *stop, uint64_t address, char text[PATH_MAX]) {
    for (size_t done = 0; address != 0 && done < PATH_MAX;) {
        size_t size = PAGE_BYTES - (address + done) % PAGE_BYTES;
        size = size < PATH_MAX - done ? size : PATH_MAX - done;
        if (!peek(stop, address + done, text + done, size)) {
            return false;
        }
        if (memchr(text + done, '\0', size) != NULL) {
            return true;
        }
        done += size;
    }
    return false;
}

static bool read_link(pid_t id, const char *name, char target[PATH_MAX]) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    ssize_t length = readlink(path, target, PATH_MAX - 1);
    target[length > 0 ? length : 0] = '\0';
    return *target == '/';
}

// Takes a path, with its folder if the call has one, from the arguments, and moves on past them.
static bool take_path(const Stop *stop, const WatchedCall *call, const uint64_t **arguments,
                      char path[PATH_MAX]) {
    int folder = call->has_folder ? (int)*(*arguments)++ : AT_FDCWD;
    char given[PATH_MAX];
    if (!peek_text(stop, *(*arguments)++, given) || (*given == '\0' && call->kind != CALL_EXEC)) {
        return false;
    }
    char name[32];
    snprintf(name, sizeof name, "fd/%d", folder);
    *path = '\0';
    if (*given != '/' && !read_link(stop->id, folder == AT_FDCWD ? "cwd" : name, path)) {
        return false;
    }
    size_t length = strlen(path);
    return snprintf(path + length, PATH_MAX - length, "%s%s", length && *given ? "/" : "", given) <
           (int)(PATH_MAX - length);
}

static void end_if_found(const Stop *stop, int found) {
    if (found >= 0) {
        watch_log_event(&stop->watch->log, EVENT_STOPPED, 0, (uint32_t)found, 0);
        stop->watch->must_end = true;
    }
}

static void guard(const Stop *stop, const char *path, bool follows_link) {
    end_if_found(stop, watch_guard_find(&stop->watch->guard, path, follows_link));
}

// Fortran opens its input for writing too, and settles for reading if that is refused.
static void guard_opening(const Stop *stop, const char *path, uint64_t flags) {
    struct stat status;
    if (stop->watch->guard.count == 0) {
        return;
    }
    bool exists = stat(path, &status) == 0;
    if (exists
            ? (flags & O_ACCMODE) != O_RDONLY && S_ISREG(status.st_mode) && access(path, W_OK) == 0
            : (flags & O_CREAT) != 0) {
        guard(stop, path, exists);
    }
}

static void note_write(const Stop *stop, EventKind kind, const char *path, uint64_t flags) {
    guard_opening(stop, path, flags);
    watch_files_unshare(stop->watch->root, path);
    log_path(stop, kind, path);
}

static void note_open(const Stop *stop, const char *path, uint64_t flags) {
    Watch *watch = stop->watch;
    if (flags & O_PATH) {
        log_path(stop, EVENT_LOOK, path);
        return;
    }
    if ((flags & O_ACCMODE) != O_WRONLY && !(flags & (O_TRUNC | O_EXCL))) {
        log_path(stop, EVENT_READ, path);
    }
    char name[128];
    if ((flags & O_ACCMODE) != O_RDONLY || (flags & O_CREAT)) {
        note_write(stop, (flags & O_APPEND) && !(flags & O_TRUNC) ? EVENT_APPEND : EVENT_WRITE,
                   path, flags);
    } else if (fnmatch("/proc/*/status", path, 0) == 0) {
        log_flag(stop, EVENT_SENSITIVE);
    } else if (stop->thread->is_linker && *watch->keep != '\0' &&
               watch_files_keep(watch->root, watch->keep, watch->started_s, path, name,
                                sizeof name)) {
        uint32_t path_number = watch_log_path(&watch->log, path);
        watch_log_event(&watch->log, EVENT_KEPT, stop->thread->process, path_number,
                        watch_log_path(&watch->log, name));
    }
}

// Looking up a name or a user, and logging, bring nothing into a build.
static void note_connection(const Stop *stop, const uint64_t *arguments) {
    union {
        struct sockaddr_un local;
        struct sockaddr_in internet; // its family and port lie as in IPv6
        char text[sizeof(struct sockaddr_un) + 1];
    } address = {0};
    if (!peek(stop, arguments[1], &address,
              arguments[2] < sizeof address.local ? arguments[2] : sizeof address.local)) {
        return;
    }
    int family = address.internet.sin_family;
    int port = ntohs(address.internet.sin_port);
    const char *path = address.local.sun_path;
    bool is_service = strstr(path, "/nscd/") || strstr(path, "/sss/") ||
                      strstr(path, "/systemd/") || strstr(path, "/nslcd/") ||
                      strcmp(path, "/dev/log") == 0;
    if (family == AF_UNIX
            ? !is_service && (*path != '/' || access(path, F_OK) == 0)
            : (family == AF_INET || family == AF_INET6) && port != DNS_PORT && port != 0) {
        log_flag(stop, EVENT_NETWORK);
    }
}

static void note_path_call(const Stop *stop, const WatchedCall *call, const uint64_t *arguments) {
    char path[PATH_MAX];
    struct stat status;
    uint64_t flags = 0;
    if (!take_path(stop, call, &arguments, path)) {
        return;
    }
    // A listing looks at ".." like at any other entry.
    if (call->kind != CALL_LOOK || fnmatch("*/..", path, 0) != 0) {
        end_if_found(stop, watch_guard_find_left(&stop->watch->guard, path));
    }
    switch (call->kind) {
    case CALL_ENTER:
        break;
    case CALL_OPEN:
        note_open(stop, path, *arguments);
        break;
    case CALL_OPEN_HOW:
        if (peek(stop, *arguments, &flags, sizeof flags)) {
            note_open(stop, path, flags);
        }
        break;
    case CALL_EXEC:
        log_path(stop, EVENT_EXEC_TRIED, path);
        // A watched program does not get the rights of its owner.
        if (stat(path, &status) == 0 && (status.st_mode & S_ISUID) && status.st_uid != geteuid()) {
            log_flag(stop, EVENT_SENSITIVE);
        }
        break;
    case CALL_WRITE:
        note_write(stop, EVENT_WRITE, path, O_WRONLY | O_CREAT);
        break;
    case CALL_REMOVE:
    case CALL_MAKE:
        if ((lstat(path, &status) == 0) == (call->kind == CALL_REMOVE)) {
            guard(stop, path, false);
        }
        break;
    case CALL_RETOUCH:
        guard(stop, path, true);
        watch_files_unshare(stop->watch->root, path);
        break;
    case CALL_MOVE:
        guard(stop, path, false);
        log_path(stop, EVENT_READ, path);
        if (take_path(stop, call, &arguments, path)) {
            guard(stop, path, false);
            log_path(stop, EVENT_WRITE, path);
        }
        break;
    default:
        log_path(stop, EVENT_LOOK, path);
    }
}

void watch_stop_at_call(Watch *watch, pid_t id, const Thread *thread) {
    const Stop stop = {watch, id, thread};
    CallInfo info = {0};
    watch->saw_a_call = true;
    // If this fails, the data stands for a call that is unseen.
    ptrace((int)GET_CALL, id, sizeof info, &info);
    const WatchedCall *call = watch_calls_find(info.data);
    if (call->kind == CALL_UNSEEN || call->kind == CALL_SENSITIVE) {
        log_flag(&stop, call->kind == CALL_UNSEEN ? EVENT_UNSEEN : EVENT_SENSITIVE);
    } else if (call->kind == CALL_CONNECT) {
        note_connection(&stop, info.arguments);
    } else {
        note_path_call(&stop, call, info.arguments);
    }
}

static bool is_linker(const char *program) {
    static const char *const names[] = {"*/ld", "*/ld.*", "*-ld", "*-ld.*", "*/lld", "*/mold"};
    const char *name = strrchr(program, '/');
    bool found = false;
    for (size_t i = 0; name != NULL && i < sizeof names / sizeof *names; i++) {
        found |= fnmatch(names[i], name, 0) == 0;
    }
    return found;
}

void watch_stop_at_exec(Watch *watch, pid_t id, Thread *thread) {
    const Stop stop = {watch, id, thread};
    char path[PATH_MAX];
    snprintf(path, sizeof path, "/proc/%d/cmdline", id);
    FILE *file = fopen(path, "re");
    char *arguments = NULL;
    size_t size = 0;
    FILE *copy = open_memstream(&arguments, &size);
    for (size_t count;
         file != NULL && copy != NULL && (count = fread(path, 1, sizeof path, file)) > 0;) {
        fwrite(path, 1, count, copy);
    }
    if (file != NULL) {
        fclose(file);
    }
    if (copy != NULL) {
        fclose(copy);
    }
    read_link(id, "cwd", path);
    uint32_t directory = watch_log_path(&watch->log, path);
    watch_log_event(&watch->log, EVENT_EXEC, thread->process, directory,
                    watch_log_bytes(&watch->log, arguments ? arguments : "", size));
    free(arguments);
    // For a script this is its interpreter.
    if (read_link(id, "exe", path)) {
        log_path(&stop, EVENT_READ, path);
    }
    thread->is_linker = is_linker(path);
    struct stat output;
    snprintf(path, sizeof path, "/proc/%d/fd/1", id);
    if (stat(path, &output) == 0 && S_ISFIFO(output.st_mode) &&
        output.st_ino != watch->own_stdout) {
        log_flag(&stop, EVENT_PIPED);
    }
}
