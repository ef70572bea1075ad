// Keeps a run apart from those that were imported before it under other conditions.
//
// What is stored is never renamed. A series that would join one of the same commit and machine,
// which was taken under other conditions, gets those as parameters. The next commit's files are
// named alike, in whatever order they come.
#pragma once

#include "tracker/formats/import/import.h"
#include "tracker/formats/import/run_writer.h"

// The key of a run's detail that holds digests of its measurements' conditions.
#define DETAIL_CONDITIONS "conditions"

EarlierImports *earlier_imports_new(void);
void earlier_imports_free(EarlierImports *earlier);

// Names the series of the run that the sink is taking, before the request's `into` is applied, and
// notes their conditions in it. A run that the store has already is left as it is. If one had to be
// set apart and `*example` is NULL, that gets the condition which did so, as "key=value".
bool earlier_imports_name(const ImportRequest *request, const ImportSink *sink, RunWriter *writer,
                          Run *run, char **example, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EarlierImports, earlier_imports_free)
