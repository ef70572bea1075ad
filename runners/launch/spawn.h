// Starting one program, with as little as possible between the clock and its exec.
#pragma once

#include "runners/launch_protocol.h"

typedef struct {
    LaunchRequest request;
    const char *directory;
    const char *stdin_path;
    char **argv;
    char **envp;
} Command;

// Fills in `reply`: REPLY_STARTED with the pid and the start time, or why not.
void spawn_program(const Command *command, LaunchReply *reply);
