// Between a Summary and the Explanation of its regressions.
#pragma once

#include "tracker/measure/compare/comparison_plan.h"
#include "tracker/measure/explain/explanation.h"

// Whether a series regressed in pairs against the base, and not by some other rule.
bool regressions_exist(const Summary *summary);
// Keeps only the case pairs of the worst few of those.
void regressions_narrow(const Summary *summary, ComparisonPlan *comparison_plan);
// Gives the worst row of each its top functions, or a note on why it has none.
void regressions_annotate(Summary *summary, const Explanation *explanation);
