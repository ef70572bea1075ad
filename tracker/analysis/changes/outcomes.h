// What came with each change of a series, and what became of it.
#pragma once

#include "tracker/analysis/changes/changes.h"

// Sets `accepted`, `undone_by` and `undoes`, and `cause` where the compiler or flags changed.
void changes_trace_outcomes(SeriesChanges *owner);
