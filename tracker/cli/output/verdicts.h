// The end of every command that judges.
#pragma once

#include "tracker/cli/options/arguments.h"
#include "tracker/rules/verdict/summary.h"

extern const Option verdicts_options[]; // --all

// Prints the summary as a table or as JSON, and its warnings, and gives the exit code.
ExitCode verdicts_print(const Summary *summary, const Arguments *arguments);
