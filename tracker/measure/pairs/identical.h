// Two sides that run the same bytes on the same input need no pairs.
#pragma once

#include "tracker/measure/target/target.h"

// After a watched run of each.
bool identical_sides(const Target *base, const Target *head);

// Leaves the history without a gap. The head gets the base's stored samples; if there are none, it
// is timed once, and the base gets that.
bool identical_take_samples(Target *base, Target *head, GError **error);
