// Which programs and libraries of its checkout a target runs. Each is a set of paths from the top.
#pragma once

#include "variants/builds/build.h"

// Those that it started or loaded. A program that is also read as data, as by `size`, is left out.
GHashTable *binaries_of_trace(const Build *build, const Trace *trace);

// For a run that was not watched: those that the command names, and the libraries of the build.
GHashTable *binaries_of_command(const Build *build, GStrv argv);
