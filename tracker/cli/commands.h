// The table of subcommands. Each is defined in its own cmd_<name>.c.
#pragma once

#include "tracker/cli/options/command.h"

// In the order of the help, NULL-terminated.
const Command *const *commands_all(void);
