// Further comparisons of some series, between other commits, that a verdict may call for.
#pragma once

#include "tracker/measure/compare/comparison.h"

// Everything is borrowed.
typedef struct {
    Session *session;
    const ComparisonRequest *request; // of the first comparison
    const OwnConfig *own;
} FollowUp;

// Compares the cases of these VerdictRows. With no `head_id` the head is that of the first
// comparison, and only then are the runs stored. `*summary` stays NULL if --max-time is over.
bool follow_up_compare(const FollowUp *follow_up, const char *base_id, const char *head_id,
                       const GPtrArray *rows, Summary **summary, GError **error);

// The row of the same series and rule, or NULL. `summary` may be NULL.
const VerdictRow *follow_up_find_row(const Summary *summary, const VerdictRow *row);
