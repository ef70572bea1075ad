// `paceline bisect`: runs the search on real commits, and goes down into merged branches.
#pragma once

#include "tracker/measure/bisect/findings.h"
#include "tracker/measure/compare/comparison_plan.h"
#include "tracker/rules/judge/judge.h"

// Everything is borrowed.
typedef struct {
    const Judge *judge;
    const GRegex *pattern; // which series it may follow; NULL: any
    OwnConfig own;
    bool times_identical; // even commits that run the same bytes
    double budget_s;      // for each comparison and case; 0: the default
    bool first_parent;    // stop at a merge
    bool restart;         // forget what an unfinished bisection of this range knew
    // After each trial. `base` is NULL if the head was tried alone.
    void (*tried)(const Commit *base, const Commit *head, const Trial *trial, bool resumed,
                  void *data);
    void *data;
} BisectionRequest;

// Fills a new Bisection. On an error it holds what was found until then.
bool bisection_run(Session *session, const BisectionRequest *request, Bisection *bisection,
                   GError **error);
