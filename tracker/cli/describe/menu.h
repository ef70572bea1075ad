// What may be typed at each point of a command line, worked out from the tables of commands.
//
// An offer says how to complete a value, in words that each shell's script understands: "none",
// "files", "folders", "programs", "revisions", "peers", "names KIND" or "words WORD...".
#pragma once

#include "tracker/cli/options/command.h"

typedef struct {
    const Option *option;
    char *offer; // NULL for a switch
} MenuOption;

typedef struct {
    char *word;
    char *summary;
} MenuMember;

// paceline itself, a family such as `result`, or a command.
typedef struct {
    char *name;             // "" for paceline itself
    const Command *command; // NULL unless it is one
    GArray *options;        // MenuOption: its own, then the common ones
    guint own_option_count;
    GArray *members;     // MenuMember: the words that may follow, if it is no command
    char *operand_offer; // for a command
} Menu;

// Every Menu, with a family before its commands.
GPtrArray *menus_new(void);
