// Further comparisons of some series, between other commits, that a verdict may call for.
#pragma once

#include "tracker/measure/compare/comparison.h"

// Everything is borrowed.
typedef struct {
    Session *session;
    const ComparisonRequest *request; // of the first comparison
    const OwnConfig *own;
    // Fetches a commit that a shallow clone lacks, with all since. May be NULL.
    bool (*obtain)(Repo *repo, const char *id);
} FollowUp;

// Compares the cases of these VerdictRows. With no `head_id` the head is that of the first
// comparison, and only then are the runs stored and the sizes of acceptances
// measured. `*summary` stays NULL if --max-time is over.
bool follow_up_compare(const FollowUp *follow_up, const char *base_id, const char *head_id,
                       const GPtrArray *rows, Summary **summary, GError **error);

// The plan of that: only the cases of these rows. `base` and `head` must outlive it.
ComparisonPlan *follow_up_plan(const FollowUp *follow_up, const Source *base, const Source *head,
                               const GPtrArray *rows, GError **error);

// Whether the clone has the commit with this id, or can get it.
bool follow_up_has_commit(const FollowUp *follow_up, const char *id);
