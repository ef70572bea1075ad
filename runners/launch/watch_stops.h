// What the watcher makes of a thread that has stopped at a system call, or has started a program.
#pragma once

#include "runners/launch/watch_guard.h"
#include "runners/launch/watch_log.h"

#include <sys/types.h>

typedef struct {
    WatchLog log;
    const char *root;
    const char *keep; // "" for none
    time_t started_s;
    ino_t own_stdout;
    Guard guard;
    bool saw_a_call;
    bool must_end; // the thread that stopped last is about to change a guarded file
} Watch;

typedef struct {
    pid_t process; // 0 for a thread that has not been seen yet
    bool is_linker;
} Thread;

void watch_stop_at_call(Watch *watch, pid_t id, const Thread *thread);
void watch_stop_at_exec(Watch *watch, pid_t id, Thread *thread);
