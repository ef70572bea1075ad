#include "runners/launch/watch.h"

#include "runners/launch/watch_calls.h"
#include "runners/launch/watch_stops.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

// Linux gives no higher id. The table's pages cost nothing until they are touched.
enum {
    MOST_IDS = 1 << 22,
    NOT_STARTED = 127
};

#define OPTIONS                                                                                    \
    (PTRACE_O_TRACESECCOMP | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |      \
     PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL)

static pid_t status_field(const char *text, const char *name) {
    const char *field = strstr(text, name);
    long id = field != NULL ? strtol(field + strlen(name), NULL, 10) : 0;
    return id > 0 && id < MOST_IDS ? (pid_t)id : 0;
}

// A new thread may stop before its parent tells of it, so the kernel is asked whose it is.
static void meet_thread(Watch *watch, Thread *threads, pid_t id) {
    char text[1024] = "";
    snprintf(text, sizeof text, "/proc/%d/status", id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    ssize_t length = file >= 0 ? read(file, text, sizeof text - 1) : 0;
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0) {
        close(file);
    }
    pid_t process = status_field(text, "\nTgid:");
    bool is_thread = process != 0 && process != id;
    pid_t origin = is_thread ? process : status_field(text, "\nPPid:");
    threads[id] = (Thread){is_thread ? process : id, threads[origin].is_linker};
    watch_log_event(&watch->log, is_thread ? EVENT_THREAD : EVENT_PROCESS, threads[id].process,
                    (uint32_t)origin, 0);
}

static void attend(Watch *watch, Thread *threads, pid_t id, int status) {
    int event = status >> 16;
    int stop_signal = WSTOPSIG(status);
    if (threads[id].process == 0) {
        meet_thread(watch, threads, id);
    }
    if (event == PTRACE_EVENT_SECCOMP) {
        watch_stop_at_call(watch, id, &threads[id]);
    } else if (event == PTRACE_EVENT_EXEC) {
        watch_stop_at_exec(watch, id, &threads[id]);
    }
    if (watch->must_end) {
        return;
    }
    // One that a signal has stopped stays so until it is continued.
    bool stays = event == PTRACE_EVENT_STOP && stop_signal != SIGTRAP;
    ptrace(stays ? PTRACE_LISTEN : PTRACE_CONT, id, 0L, event == 0 ? (long)stop_signal : 0L);
}

// When the watcher ends, the kernel kills all that it follows.
static int follow(Watch *watch, Thread *threads, pid_t command) {
    while (!watch->must_end) {
        int status = 0;
        pid_t id = waitpid(-1, &status, __WALL);
        if (id < 0 && errno != EINTR) {
            return W_EXITCODE(NOT_STARTED, 0);
        }
        if (id <= 0 || id >= MOST_IDS) {
            continue;
        }
        if (WIFSTOPPED(status)) {
            attend(watch, threads, id, status);
        } else if (id == command) {
            return status;
        } else {
            if (status != 0 && threads[id].process == id) {
                watch_log_event(&watch->log, EVENT_FAILED, id, 0, 0);
            }
            threads[id] = (Thread){0};
        }
    }
    return W_EXITCODE(EXIT_FAILURE, 0);
}

static int end_as(int status) {
    if (WIFSIGNALED(status)) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        signal(WTERMSIG(status), SIG_DFL);
        raise(WTERMSIG(status));
    }
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

// It waits to hear whether it has a tracer, without which the filter would fail its calls.
static pid_t start_command(char **argv, const Watch *watch) {
    int gate[2];
    pid_t command = pipe2(gate, O_CLOEXEC) == 0 ? fork() : -1;
    char is_traced = 0;
    if (command == 0) {
        close(gate[1]);
        if (read(gate[0], &is_traced, 1) == 1 && is_traced) {
            watch_calls_install(*watch->keep == '\0', watch->guard.count > 0);
        }
        execvp(argv[0], argv);
        _exit(NOT_STARTED);
    }
    if (command > 0) {
        is_traced = (char)(ptrace(PTRACE_SEIZE, command, 0L, (long)OPTIONS) == 0);
        command = write(gate[1], &is_traced, 1) == 1 ? command : -1;
        close(gate[0]);
        close(gate[1]);
    }
    return command;
}

int watch_command(char **arguments) {
    struct stat output = {0};
    fstat(STDOUT_FILENO, &output);
    Watch watch = {.log = {.file = fopen(arguments[0], "we")},
                   .root = arguments[1],
                   .keep = arguments[2],
                   .started_s = time(NULL) - 1,
                   .own_stdout = output.st_ino,
                   .guard = watch_guard_new(arguments + 3)};
    Thread *threads = calloc(MOST_IDS, sizeof *threads);
    pid_t command = watch.log.file != NULL && threads != NULL && watch.guard.files != NULL
                        ? start_command(arguments + 4 + watch.guard.count, &watch)
                        : -1;
    if (command < 0) {
        perror("paceline-launch cannot watch the command");
        free(threads);
        free(watch.guard.files);
        return NOT_STARTED;
    }
    // The command gets it too, and may have things to put away first.
    signal(SIGTERM, SIG_IGN);
    int status = follow(&watch, threads, command);
    if (watch.saw_a_call && !ferror(watch.log.file)) {
        watch_log_event(&watch.log, EVENT_END, 0, 0, 0);
    }
    fclose(watch.log.file);
    free(threads);
    free(watch.guard.files);
    return end_as(status);
}
