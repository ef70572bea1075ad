// A job that stopped before it had a verdict, told where the verdict would have been.
#pragma once

#include "tracker/rules/verdict/summary.h"

// Everything is borrowed.
typedef struct {
    const char *reason;
    ExitCode code;
} Stoppage;

#define STOPPAGE_TITLE "Stopped without a verdict"

char *stoppage_markdown(const Stoppage *stoppage);
// One test case, which is an error.
char *stoppage_junit(const Stoppage *stoppage);
