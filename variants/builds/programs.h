// What a program that a build started is to that build, by its name.
#pragma once

#include "runners/trace.h"

typedef enum {
    PROGRAM_OTHER,
    PROGRAM_COMPILER, // or what stands in front of one, as ccache and mpicc do
    PROGRAM_LINKER,
    PROGRAM_TOOL,  // turns files into files, as ar and cp do
    PROGRAM_SHELL, // or make: it starts commands that it has read
    PROGRAM_NINJA,
} ProgramKind;

ProgramKind program_kind(const Invocation *invocation);

// Whether this is the file name of a program that is given a compiler to run, such as ccache.
bool program_is_launcher(const char *name);
