// What a build really did: its steps, the files of the checkout that each used, and its links.
#pragma once

#include "runners/trace.h"

// Stands for the checkout in the texts of a record, so that it holds wherever the checkout lies.
#define RECORD_ROOT "\001"

// A call of a compiler, a linker or another tool that only turns files into files, with all that
// it started; or else one program.
typedef struct {
    char *program;
    GStrv argv;
    char *directory;
    bool compiles; // or links, through a compiler or not
    bool steers;   // what it reads may decide other steps' commands, as with make or `$(cat flags)`
    GHashTable *reads; // sets of paths from the top of the checkout
    GHashTable *writes;
} BuildStep;

// A run of the linker itself.
typedef struct {
    char *program;
    GStrv argv;
    char *directory;
    GHashTable
        *kept; // from the path of each input that the build made or had, to its kept copy's name
} LinkCall;

typedef struct {
    GPtrArray *steps;
    GPtrArray *links;
} BuildRecord;

BuildRecord *build_record_new(void);
// `root` is the checkout. `steps`, if not NULL, gets the BuildStep of each Invocation.
BuildRecord *build_record_of_trace(const Trace *trace, const char *root, GHashTable *steps);
void build_record_free(BuildRecord *record);

bool build_record_save(const BuildRecord *record, const char *path, GError **error);
// NULL if it cannot be read.
BuildRecord *build_record_load(const char *path);

// Equal for two runs of one command. For g_free.
char *build_step_key(const BuildStep *step);

// The file that it wrote, as a text of the record.
char *link_call_output(const LinkCall *link);

// A text of a record, for a checkout at `root`.
char *build_record_expand(const char *text, const char *root);

// The set of those `sources` that a step read without compiling them, as paths under `root`.
GHashTable *build_record_scripts(const BuildRecord *record, GHashTable *sources, const char *root);

bool build_record_wrote(const BuildRecord *record, const char *path);
// Adds to the set `paths` what the files in it were made from, step by step.
void build_record_add_origins(const BuildRecord *record, GHashTable *paths);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildRecord, build_record_free)
