// A Summary for people to read: rows that differ only in their index, and have one verdict, become
// one row `NAME:*` with the means, and a note on the range and on an index that stands out.
#pragma once

#include "tracker/rules/verdict/summary.h"

// It borrows from the whole Summary, which alone has the right counts.
typedef struct {
    Summary summary;
    GPtrArray *made; // the folded rows
} FoldedSummary;

// Unless `all`, a speed-up that only repeats its time is left out.
FoldedSummary folded_summary_of(const Summary *whole, bool all);

// If there are more than a few rows of this verdict, takes them out and gives one line for them
// all, worst first; else NULL. Rows that have more to say stay.
char *folded_summary_take_line(FoldedSummary *folded, Verdict verdict);

void folded_summary_clear(FoldedSummary *folded);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoldedSummary, folded_summary_clear)
