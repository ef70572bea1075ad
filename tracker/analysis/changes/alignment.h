// Noise blurs where a step lies. What else is known of those commits can settle it.
#pragma once

#include "tracker/analysis/changes/changes.h"

// Moves each blurred step of these series, which are one machine's, to the commit within its blur
// that has a new compiler, new flags or an acceptance, or at which the other series stepped.
void changes_align(SeriesChanges *const *series, guint count);
