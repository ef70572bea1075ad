#include "runners/launch/spawn.h"

#include "runners/process_control.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    const Command *command;
    const char *path;
    int exec_errno; // written by the child, which shares our memory until it execs
} ChildStart;

// Searched here, so that the length of PATH is no part of the time.
static const char *find_program(const Command *command, char *path, size_t size) {
    const char *name = command->argv[0];
    if (strchr(name, '/') != NULL) {
        return name;
    }
    const char *folder = "/usr/local/bin:/usr/bin:/bin";
    for (char **variable = command->envp; *variable != NULL; variable++) {
        folder = strncmp(*variable, "PATH=", 5) == 0 ? *variable + 5 : folder;
    }
    for (int length;; folder += length + 1) {
        length = (int)strcspn(folder, ":");
        snprintf(path, size, "%.*s/%s", length ? length : 1, length ? folder : ".", name);
        struct stat file;
        if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0) {
            return path;
        }
        if (folder[length] == '\0') {
            return NULL;
        }
    }
}

static int become_program(void *data) {
    ChildStart *start = data;
    const LaunchRequest *request = &start->command->request;
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (request->merge_output) {
        dup2(STDOUT_FILENO, STDERR_FILENO);
    }
    for (int resource = 0; request->has_limits && resource < RLIM_NLIMITS; resource++) {
        setrlimit(resource, &request->limits[resource]);
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvpe(start->path, start->command->argv, start->command->envp);
    start->exec_errno = errno;
    return 127;
}

static void refuse(LaunchReply *reply, ReplyKind kind, int error_number) {
    reply->kind = kind;
    reply->status = error_number;
}

// Shares our memory as vfork does: copying page tables would be timed.
static void start(const Command *command, const char *path, LaunchReply *reply) {
    static _Alignas(64) char stack[1 << 18];
    ChildStart start = {.command = command, .path = path};
    reply->start_ns = monotonic_ns();
    pid_t pid =
        clone(become_program, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &start);
    if (pid < 0) {
        refuse(reply, REPLY_NO_RESOURCES, errno);
    } else if (start.exec_errno != 0) {
        waitpid(pid, NULL, 0);
        refuse(reply, start.exec_errno == ENOMEM ? REPLY_NO_RESOURCES : REPLY_NO_PROGRAM,
               start.exec_errno);
    } else {
        reply->kind = REPLY_STARTED;
        reply->pid = pid;
    }
}

void spawn_program(const Command *command, LaunchReply *reply) {
    if (chdir(command->directory) != 0) {
        refuse(reply, REPLY_NO_DIRECTORY, errno);
        return;
    }
    close(STDIN_FILENO);
    if (open(command->stdin_path, O_RDONLY) != STDIN_FILENO) {
        refuse(reply, REPLY_NO_STDIN, errno);
        return;
    }
    char found[PATH_MAX];
    const char *path = find_program(command, found, sizeof found);
    if (path == NULL) {
        refuse(reply, REPLY_NO_PROGRAM, ENOENT);
        return;
    }
    // The last program may have left the shared pipes non-blocking.
    fcntl(STDOUT_FILENO, F_SETFL, 0);
    fcntl(STDERR_FILENO, F_SETFL, 0);
    if (!command->request.has_cpus) {
        start(command, path, reply);
        return;
    }
    // We move first, so that the migration is not timed.
    cpu_set_t usable;
    sched_getaffinity(0, sizeof usable, &usable);
    if (sched_setaffinity(0, sizeof command->request.cpus, &command->request.cpus) != 0) {
        refuse(reply, REPLY_NO_RESOURCES, errno);
        return;
    }
    start(command, path, reply);
    sched_setaffinity(0, sizeof usable, &usable);
}
