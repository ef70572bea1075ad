// A Summary for people to read: rows that differ only in their index, and have one verdict, become
// one row `NAME:*` with the means, and a note on the range and on an index that stands out.
#pragma once

#include "tracker/rules/verdict/summary.h"

// It borrows from the whole Summary, which alone has the right counts.
typedef struct {
    Summary summary;
    GPtrArray *made; // the folded rows
} FoldedSummary;

FoldedSummary folded_summary_of(const Summary *whole);
void folded_summary_clear(FoldedSummary *folded);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FoldedSummary, folded_summary_clear)
