// A job that stopped before it had a verdict, told where the verdict would have been.
#pragma once

#include "tracker/rules/verdict/summary.h"

// Everything is borrowed.
typedef struct {
    const char *reason;
    ExitCode code;
} JobError;

#define JOB_ERROR_TITLE "Stopped without a verdict"

char *job_error_markdown(const JobError *job_error);
// One test case, which is an error.
char *job_error_junit(const JobError *job_error);
