// What a comparison sets against what: two commits, or two variants at one.
#pragma once

#include "tracker/measure/session/source.h"

typedef struct {
    const Case *base; // NULL if the head has no counterpart
    const Case *head;
} CasePair;

typedef struct {
    GArray *case_pairs;
    GPtrArray *configs;  // those of the commits
    GPtrArray *cases;    // made with them
    Config *base_config; // among `configs`; NULL where the next is
    Plan *base_plan;     // NULL unless the base has a config of its own, and the head is today's
} ComparisonPlan;

// Where each commit keeps a config of its own, if it does.
typedef struct {
    const char *path; // from the top of the repository; NULL: today's config builds both sides
    const char *profile;
    bool always; // also for a head that is checked out, so that edits cannot pass for its own
} OwnConfig;

// Every case of the plan against itself. `base` may be NULL. It is built as its own config says,
// and so is a head that is not the commit checked out.
ComparisonPlan *comparison_plan_of_commits(Session *session, const Source *base, const Source *head,
                                           const OwnConfig *own, GError **error);
// These cases of the other's `base_plan`, which today's plan lacks. It borrows from the other.
ComparisonPlan *comparison_plan_of_removed(const Session *session, const ComparisonPlan *other,
                                           const GPtrArray *removed);

// Each case of the variant `head` against the same problem under `base`.
ComparisonPlan *comparison_plan_of_variants(const Session *session, const char *base,
                                            const char *head, GError **error);
void comparison_plan_free(ComparisonPlan *comparison_plan);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ComparisonPlan, comparison_plan_free)
