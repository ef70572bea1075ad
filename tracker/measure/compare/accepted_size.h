// An acceptance that names no size covers what was there at its commit. This measures that.
#pragma once

#include "tracker/measure/compare/follow_up.h"

// Each regression in `summary` that such an acceptance lets through loses its excuse if it is
// larger, by more than its threshold, than what the acceptances cover together.
bool accepted_size_judge(const FollowUp *follow_up, Summary *summary, GError **error);
