// A subcommand and its options. Parsing, help, the man page and completions come from these tables.
#pragma once

#include "base/exit_code.h"

#include <glib.h>
#include <stdbool.h>

#define USAGE_ERROR (g_quark_from_static_string("paceline-usage-error"))

typedef struct {
    const char *name;       // without the dashes; NULL ends a group
    const char *value_name; // NULL for a switch
    const char *help;       // "a, b or c" at its start or after a colon are completed as values
    const char *short_name; // without the dash, or NULL
} Option;

typedef struct Arguments Arguments;

#define COMMAND_MAX_OPTION_GROUPS 7

typedef struct {
    const char *name;     // one word, or two for a family such as "result summary"
    const char *operands; // as the usage line shows them
    const char *summary;
    const char *description;                                // for --help, already broken into lines
    const Option *option_groups[COMMAND_MAX_OPTION_GROUPS]; // besides those of every command
    int min_operands;
    int max_operands;
    bool takes_program; // what follows `--` is a program and its arguments
    // If it sets `error`, main prints that and exits with the code for the error's domain.
    ExitCode (*run)(const Arguments *arguments, GError **error);
} Command;

extern const Option common_options[]; // -C, --config, --profile, --db, --json, --max-time, --help
extern const Option selection_options[]; // --benchmark, --variant, --machine
extern const Option strict_options[];    // --strict
