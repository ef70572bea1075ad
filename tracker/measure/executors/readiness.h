// Fetches what commits need beyond the clone, for nodes that have no network.
#pragma once

#include "tracker/measure/session/session.h"

// The submodules, the blobs of a partial clone and the LFS files of these commits and of the
// plan's pinned variants. `scratch` is a path that does not exist, and is left so.
bool readiness_fetch(Session *session, const char *const *commits, const char *scratch,
                     GError **error);
