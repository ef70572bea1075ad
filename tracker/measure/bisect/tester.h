// Answers a bisection's query by building two commits and timing them in pairs, as `compare` does.
#pragma once

#include "tracker/measure/bisect/followed_series.h"
#include "tracker/measure/compare/comparison_plan.h"

// Everything is borrowed.
typedef struct {
    Session *session;

    OwnConfig own;
    FollowedSeries followed_series;
    bool times_identical;
    GHashTable *timed; // from a series and what both sides ran to its Comparison
    double budget_s;   // for each case; 0: the default
} Tester;

// The query's `threshold` counts once the followed series is chosen; until then each series has its
// own. Solo runs and failures are stored. If --max-time runs out, that is an error: nothing is
// judged.
Trial *tester_run(const Tester *tester, const BisectQuery *query, const Commit *base,
                  const Commit *head, GError **error);

// It borrows from the commit.
Source tester_source(const Commit *commit);
// Only the cases that can give the followed series. `positions`, if not NULL, gets theirs in the
// plan.
ComparisonPlan *tester_line_up(const Tester *tester, const Source *base, const Source *head,
                               GArray *positions, GError **error);
