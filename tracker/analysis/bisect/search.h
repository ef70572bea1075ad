// Finds every step between two commits that differ. docs/bisect.md has the reasons.
//
// Quick comparisons halve the range down to one commit, which is then measured afresh against its
// parent. What lies before and after it is searched in the same way, if it still differs. So a
// wrong turn costs time, but neither blames a commit nor loses one.
#pragma once

#include "tracker/analysis/bisect/line.h"

typedef enum {
    FINDING_STEP,      // one commit, confirmed against its parent
    FINDING_HIDDEN,    // a step, confirmed across commits that are broken
    FINDING_GRADUAL,   // a change, of which no one commit makes the threshold
    FINDING_UNCLEAR,   // a change, which noise kept from being pinned down
    FINDING_UNCHECKED, // noise could hide a further step here
    FINDING_OPEN,      // a change that was being narrowed down when the search stopped
    FINDING_DIVERGED,  // never from the search: a step from GOOD back to the merge base
} BisectFindingKind;

// The commits after `span.from`, up to `span.to`.
typedef struct {
    BisectFindingKind kind;
    CommitSpan span;
    Probe probe; // of the two; for FINDING_OPEN, of a wider span
} BisectFinding;

// The Findings, oldest first. `ends` is what line_compare_ends gave for `span`, and differs.
GArray *search_steps(Line *line, CommitSpan span, const Probe *ends, double threshold);
