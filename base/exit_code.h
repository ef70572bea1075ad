// What paceline exits with. docs/commands.md says when.
#pragma once

typedef enum {
    EXIT_PASS = 0,
    EXIT_REGRESSION = 1,
    EXIT_BAD_INPUT = 2,
    EXIT_NOT_MEASURED = 3,
    EXIT_WRONG_RESULT = 4,
} ExitCode;

// The one that takes precedence: 2, then 4, then 1, then 3.
ExitCode exit_code_worst(ExitCode left, ExitCode right);
