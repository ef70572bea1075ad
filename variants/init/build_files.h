// Finds the programs and tools that build files name. What it cannot follow, it passes over.
#pragma once

#include <glib.h>

// Each appends paths, from `folder`, to `programs`. `output` is the folder that is built into.
// `harnesses` gets the file names of those that are seen to link Google Benchmark.
typedef void ProgramFinder(const char *folder, const char *output, GPtrArray *programs,
                           GPtrArray *harnesses);

ProgramFinder build_files_make;
ProgramFinder build_files_cmake;
ProgramFinder build_files_meson;
ProgramFinder build_files_automake;

// The file as UTF-8, without # comments and with continued lines joined; NULL if it is unreadable.
char *build_files_read(const char *folder, const char *name);
// The words of `text`, which are separated by white space.
GStrv build_files_words(const char *text);
// `text` with $(NAME) and ${NAME} replaced from `variables`. Unknown names stay as they are.
char *build_files_expand(const char *text, GHashTable *variables);
// Adds `prefix`/`name`, unless it is there already or holds something unresolved.
void build_files_add_program(GPtrArray *programs, const char *prefix, const char *name);
