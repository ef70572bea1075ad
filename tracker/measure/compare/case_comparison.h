// One case of a comparison: its two targets, the driver of their pairs, and the evidence.
#pragma once

#include "tracker/measure/pairs/driver.h"
#include "tracker/measure/pairs/target_sampler.h"

typedef struct {
    TargetSampler *pairs;
    PairDriver *driver; // the caller gives its rule a `goal_of`
    double count_doubt; // by what share two of Callgrind's counts of the base differed
    bool abandoned;     // not measured, through no fault of either commit: store nothing
} CaseComparison;

// Takes over the targets. The base may be NULL.
CaseComparison *case_comparison_new(Target *base, Target *head, double budget_s);
void case_comparison_free(CaseComparison *comparison);

// After its first pair: has Callgrind count instructions, if they are wanted and the machine
// cannot.
bool case_comparison_count(CaseComparison *comparison, GError **error);

// Where there is no time for its first pair.
void case_comparison_abandon(CaseComparison *comparison, const char *reason);

// Ends it, and adds an Evidence for each of the head's series, which borrows from it.
void case_comparison_conclude(CaseComparison *comparison, GPtrArray *evidence);
