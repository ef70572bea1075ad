// What `ci` asks beyond a comparison with the base, so that no slowdown gets round it.
#pragma once

#include "tracker/measure/compare/follow_up.h"

// The comparison of the request, by the stricter of the two commits' configs, and with the cases
// that the head has removed. A base that does not build gives way to its nearest ancestor that
// does. If `on_trunk`, small slowdowns of earlier pushes are added up.
Summary *gate_run(const FollowUp *first, bool on_trunk, GError **error);
