// A parsed command line. What it returns lives as long as it does.
#pragma once

#include "tracker/cli/options/command.h"

// `argv[0]` is the command's last word.
Arguments *arguments_parse(const Command *command, int argc, char **argv, GError **error);
void arguments_free(Arguments *arguments);

bool arguments_has(const Arguments *arguments, const char *option);
// The last value given, or NULL.
const char *arguments_value(const Arguments *arguments, const char *option);
// Every value given, NULL-terminated, or NULL for none.
const char *const *arguments_values(const Arguments *arguments, const char *option);
// Leaves `*value` alone if the option was not given.
bool arguments_integer(const Arguments *arguments, const char *option, int min, int max, int *value,
                       GError **error);

// The same for a length of time above zero, such as "10s".
bool arguments_duration(const Arguments *arguments, const char *option, double *seconds,
                        GError **error);

// NULL past the last.
const char *arguments_operand(const Arguments *arguments, guint position);
// The words after `--`, NULL-terminated, or NULL for none.
const char *const *arguments_program(const Arguments *arguments);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Arguments, arguments_free)
