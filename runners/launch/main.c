// paceline-launch: runs and times programs for paceline, one at a time. See runners/launcher.h.
#include "runners/launch/burn.h"
#include "runners/launch/counting.h"
#include "runners/launch/descendants.h"
#include "runners/launch/rank.h"
#include "runners/launch/spawn.h"
#include "runners/launch/watch.h"
#include "runners/process_control.h"
#include "runners/rank_protocol.h"
#include "runners/watch_protocol.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

static bool receive(void *buffer, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(LAUNCH_SOCKET_FD, (char *)buffer + done, size - done, MSG_WAITALL);
        if (count <= 0) {
            return false;
        }
        done += (size_t)count;
    }
    return true;
}

static bool send_reply(const LaunchReply *reply) {
    return send(LAUNCH_SOCKET_FD, reply, sizeof *reply, MSG_NOSIGNAL) == sizeof *reply;
}

// Leaves `reply` ended, timed out or cancelled. False if the helper itself must go.
static bool await_end(const LaunchRequest *request, int signal_fd, LaunchReply *reply) {
    struct pollfd watched[] = {{signal_fd, POLLIN, 0}, {LAUNCH_SOCKET_FD, POLLIN, 0}};
    for (;;) {
        struct timespec left =
            timespec_from_ns(reply->start_ns + request->timeout_ns - monotonic_ns());
        int ready = ppoll(watched, 2, request->timeout_ns > 0 ? &left : NULL, NULL);
        reply->end_ns = monotonic_ns();
        reply->kind = ready == 0 ? REPLY_TIMED_OUT : REPLY_CANCELLED;
        if (ready == 0) {
            return true;
        }
        if (watched[1].revents != 0) {
            // A cancellation, or the end of the stream because paceline has died.
            LaunchRequest cancellation;
            return receive(&cancellation, sizeof cancellation);
        }
        struct signalfd_siginfo caught = {0};
        if (read(signal_fd, &caught, sizeof caught) > 0 && caught.ssi_signo != SIGCHLD) {
            return false;
        }
        reply->was_stopped |= caught.ssi_code == CLD_CONTINUED;
        if (descendants_reap(reply->pid, request->measure_queueing, reply)) {
            reply->kind = REPLY_ENDED;
            return true;
        }
    }
}

static bool run_job(const Command *command, int signal_fd) {
    LaunchReply reply = {0};
    // A run in slices is stopped hundreds of times a second, which must not wake us.
    sigaction(SIGCHLD,
              &(struct sigaction){.sa_handler = SIG_DFL,
                                  .sa_flags = command->request.announce_start ? SA_NOCLDSTOP : 0},
              NULL);
    Counting counting = counting_start(command->request.meters);
    spawn_program(command, &reply);
    if (reply.kind != REPLY_STARTED) {
        counting_finish(&counting, reply.counts);
        return send_reply(&reply);
    }
    bool go_on = (!command->request.announce_start || send_reply(&reply)) &&
                 await_end(&command->request, signal_fd, &reply);
    if (reply.kind != REPLY_ENDED && command->request.end_gently) {
        descendants_ask_to_end(reply.pid, &reply);
    }
    descendants_end(reply.pid, &reply);
    counting_finish(&counting, reply.counts);
    return go_on && send_reply(&reply);
}

static char *take_string(char **cursor) {
    char *string = *cursor;
    *cursor += strlen(string) + 1;
    return string;
}

static bool serve_request(int signal_fd) {
    Command command;
    if (!receive(&command.request, sizeof command.request)) {
        return false;
    }
    if (command.request.kind == REQUEST_CANCEL) {
        return true;
    }
    char *text = malloc(command.request.text_bytes);
    command.argv =
        calloc(command.request.argument_count + command.request.variable_count + 2, sizeof(char *));
    bool go_on = text != NULL && command.argv != NULL && receive(text, command.request.text_bytes);
    if (go_on) {
        char *cursor = text;
        command.directory = take_string(&cursor);
        command.stdin_path = take_string(&cursor);
        command.envp = command.argv + command.request.argument_count + 1;
        for (uint32_t i = 0; i < command.request.argument_count; i++) {
            command.argv[i] = take_string(&cursor);
        }
        for (uint32_t i = 0; i < command.request.variable_count; i++) {
            command.envp[i] = take_string(&cursor);
        }
        go_on = run_job(&command, signal_fd);
    }
    free(command.argv);
    free(text);
    return go_on;
}

static int serve(void) {
    // A session of our own and a name without "paceline": whatever kills paceline, by group or
    // by name, leaves us to clean up after it.
    setsid();
    prctl(PR_SET_NAME, "pace-launch");
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    // On a busy machine, our own wait for a CPU would be added to every time.
    ask_to_wake_promptly();
    sigset_t handled;
    sigemptyset(&handled);
    sigaddset(&handled, SIGCHLD);
    sigaddset(&handled, SIGTERM);
    sigaddset(&handled, SIGINT);
    sigaddset(&handled, SIGHUP);
    sigprocmask(SIG_SETMASK, &handled, NULL);
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);

    int signal_fd = signalfd(-1, &handled, SFD_CLOEXEC | SFD_NONBLOCK);
    if (signal_fd < 0) {
        return EXIT_FAILURE;
    }
    while (serve_request(signal_fd)) {
    }
    return EXIT_SUCCESS;
}

static int dump_state(const char *path) {
    FILE *file = fopen(path, "w");
    if (file == NULL) {
        return EXIT_FAILURE;
    }
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit = {0};
        getrlimit(resource, &limit);
        fwrite(&limit, sizeof limit, 1, file);
    }
    for (char **variable = environ; *variable != NULL; variable++) {
        fwrite(*variable, strlen(*variable) + 1, 1, file);
    }
    bool failed = ferror(file);
    return fclose(file) != 0 || failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    if (argc == 3 && strcmp(argv[1], LAUNCH_DUMP_STATE) == 0) {
        return dump_state(argv[2]);
    }
    if (argc == 4 && strcmp(argv[1], LAUNCH_BURN) == 0) {
        return burn(strtol(argv[2], NULL, 10), strtol(argv[3], NULL, 10));
    }
    if (argc > 3 && strcmp(argv[1], LAUNCH_RANK) == 0) {
        return rank_start(argv + 2);
    }
    if (argc > 6 && strcmp(argv[1], LAUNCH_WATCH) == 0) {
        return watch_command(argv + 2);
    }
    if (argc != 1 || fcntl(LAUNCH_SOCKET_FD, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("paceline-launch is a part of paceline, and is not run by hand\n", stderr);
        return EXIT_FAILURE;
    }
    return serve();
}
