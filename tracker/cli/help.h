// Help, made from the tables of commands and options.
#pragma once

#include "tracker/cli/options/command.h"

#include <stdio.h>

void help_print_overview(FILE *stream);
void help_print_command(const Command *command);
