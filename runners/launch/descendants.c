#include "runners/launch/descendants.h"

#include "runners/process_control.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// A process stuck in the kernel, or one that became another user's, cannot be waited for.
#define GIVE_UP_AFTER_NS (10 * NS_PER_S)
#define GRACE_NS (3 * NS_PER_S)

static bool read_proc_file(pid_t pid, const char *name, char *text, size_t size) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return false;
    }
    ssize_t length = read(fd, text, size - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    return length > 0;
}

// The second field of schedstat, which is there until the process is reaped.
static int64_t read_queued_ns(pid_t pid) {
    char text[128];
    const char *field = read_proc_file(pid, "schedstat", text, sizeof text) ? strchr(text, ' ') : 0;
    return field ? strtoll(field, NULL, 10) : 0;
}

static void add_usage(LaunchReply *reply, const struct rusage *usage) {
    reply->user_us += usage->ru_utime.tv_sec * INT64_C(1000000) + usage->ru_utime.tv_usec;
    reply->system_us += usage->ru_stime.tv_sec * INT64_C(1000000) + usage->ru_stime.tv_usec;
    reply->voluntary_switches += usage->ru_nvcsw;
    reply->involuntary_switches += usage->ru_nivcsw;
    reply->minor_faults += usage->ru_minflt;
    reply->major_faults += usage->ru_majflt;
    if (usage->ru_maxrss > reply->max_rss_kib) {
        reply->max_rss_kib = usage->ru_maxrss;
    }
}

bool descendants_reap(pid_t program, bool measure_queueing, LaunchReply *reply) {
    for (;;) {
        siginfo_t exited = {0};
        if (waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) < 0 || exited.si_pid == 0) {
            return false;
        }
        if (exited.si_pid == program && measure_queueing) {
            reply->queued_ns = read_queued_ns(program);
        }
        int status = 0;
        struct rusage usage = {0};
        wait4(exited.si_pid, &status, 0, &usage);
        add_usage(reply, &usage);
        if (exited.si_pid == program) {
            reply->status = status;
            return true;
        }
        reply->orphans_finished++;
    }
}

static void pause_briefly(void) {
    nanosleep(&(struct timespec){.tv_nsec = 500000}, NULL);
}

void descendants_ask_to_end(pid_t program, LaunchReply *reply) {
    signal_group(program, SIGTERM);
    int64_t give_up_ns = monotonic_ns() + GRACE_NS;
    // Its children may have things to put away too, as git's have their locks.
    for (bool reaped = false; monotonic_ns() < give_up_ns; pause_briefly()) {
        reaped |= descendants_reap(program, false, reply);
        if (reaped && !signal_group(program, 0)) {
            return;
        }
    }
}

static pid_t parent_of(pid_t pid) {
    // "pid (name) S ppid", where the name may itself hold a parenthesis.
    char text[256];
    const char *name_end = read_proc_file(pid, "stat", text, sizeof text) ? strrchr(text, ')') : 0;
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

static void kill_children(void) {
    DIR *processes = opendir("/proc");
    if (processes == NULL) {
        return;
    }
    pid_t self = getpid();
    for (const struct dirent *entry; (entry = readdir(processes)) != NULL;) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0 && parent_of(pid) == self) {
            signal_process(pid, SIGKILL);
        }
    }
    closedir(processes);
}

void descendants_end(pid_t program, LaunchReply *reply) {
    int64_t give_up_ns = monotonic_ns() + GIVE_UP_AFTER_NS;
    for (bool killing = false; monotonic_ns() < give_up_ns;) {
        struct rusage usage;
        pid_t reaped = wait4(-1, NULL, WNOHANG, &usage);
        if (reaped < 0) {
            return;
        }
        if (reaped > 0) {
            add_usage(reply, &usage);
            if (reaped != program) {
                *(killing ? &reply->orphans_killed : &reply->orphans_finished) += 1;
            }
            continue;
        }
        if (!killing) {
            signal_group(program, SIGKILL);
        }
        killing = true;
        // Each death hands the next generation to us, so this is repeated.
        kill_children();
        pause_briefly();
    }
}
