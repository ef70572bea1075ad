// `paceline explain`: builds both sides, times them, and profiles the cases that moved.
// Nothing is stored.
#pragma once

#include "runners/profiler.h"
#include "tracker/measure/compare/comparison_plan.h"
#include "tracker/measure/explain/explanation.h"

typedef struct {
    const Source *base; // for two variants, the same as `head`
    const Source *head;
    const ComparisonPlan *comparison_plan;
    const Profiler *profiler; // NULL: the best that works
    double budget_s;          // for each case; 0: the default
    bool all;                 // profile every case, whether it moved or not
} ExplainRequest;

// If --max-time runs out after the first profiles, those so far are used.
Explanation *explain_run(Session *session, const ExplainRequest *request, GError **error);
