#pragma once

#include <glib.h>

// Reasons why nothing could be measured. None of them is the fault of the commit.
#define RUNNER_ERROR (g_quark_from_static_string("paceline-runner-error"))

typedef enum {
    RUNNER_ERROR_SYSTEM,      // no helper, no process slots, a full disk
    RUNNER_ERROR_INTERRUPTED, // SIGINT, SIGTERM or SIGHUP
    RUNNER_ERROR_DEADLINE,    // --max-time ran out
} RunnerError;
