// Tells drift from steps: stairs that one slope explains better become a ramp.
#pragma once

#include "tracker/stats/segmentation/cleaned.h"

// A Ramp for each step of the staircase that stays one, and for each drift. They are in order, and
// each one's `first` is after the `last` of the one before.
GArray *ramps_find(const Cleaned *cleaned, const Staircase *staircase);
