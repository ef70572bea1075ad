// What gets built: a commit, or the working tree.
#pragma once

#include "tracker/measure/session/session.h"

typedef struct {
    char *built_commit; // NULL for the working tree
    Commit *commit;     // what results are stored under
    bool dirty;
    char *dirty_path; // a file that makes it so, or NULL
} Source;

// A NULL revision means the working tree.
Source *source_resolve(Session *session, const char *revision, GError **error);
// The same, as an array, where `revisions` may also be a range A..B. Oldest first; never empty.
GPtrArray *source_resolve_range(Session *session, const char *revisions, GError **error);
void source_free(Source *source);

// "1a2b3c4d" or "the working tree".
char *source_label(const Source *source);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)
