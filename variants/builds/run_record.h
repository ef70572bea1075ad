// What a run used besides its own commit, from one run that was watched.
#pragma once

#include "runners/trace.h"
#include "variants/builds/build.h"

// Everything is borrowed.
typedef struct {
    Builder *builder;
    const Build *build;
    const GPtrArray *overlays;

    const char *commands; // the text of all that the config runs for it
    const LaunchSpec *spec;
    const Trace *preparation; // of `prepare`; may be NULL
    const Trace *trace;       // NULL if the run was not watched
} RunFacts;

typedef struct {
    // From the name of each file outside the commit that the build or the run read to its digest.
    GHashTable *inputs;
    char *untracked; // a file that one of them read and the commit lacks, or NULL
    char *absent;    // one that the run wanted and only the working tree has, or NULL
} RunRecord;

// Fails with a BUILD_ERROR that names a file if the run would not be of its own commit: another
// build has replaced that file, or it is the working tree's, or git has only a pointer to it, or it
// is an installed copy of the commit's library.
RunRecord *run_record_new(const RunFacts *facts, GError **error);
void run_record_free(RunRecord *record);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunRecord, run_record_free)
