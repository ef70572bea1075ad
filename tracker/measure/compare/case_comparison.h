// One case of a comparison: chooses each next pair until its series are settled or time is up.
#pragma once

#include "tracker/measure/compare/pairs.h"
#include "tracker/measure/compare/series_test.h"

typedef struct {
    Pairs pairs;
    GPtrArray *series_tests; // one for each series that both sides have
    SeriesTest *elapsed;     // the only one that overlapped pairs can answer
    double budget_s;         // 0: the default
    double spent_s;
    OverlapMethod method;  // of the overlapped pairs so far
    const char *objection; // why overlap is not used just now
    double idle_s;         // as overlap_policy_idle_s gives it
    bool overlap_ruled_out;
    int overlapped_in_a_row;
    bool abandoned; // not measured, through no fault of either commit: store nothing
} CaseComparison;

// Takes over the targets. The base may be NULL.
CaseComparison *case_comparison_new(Target *base, Target *head, double budget_s);
void case_comparison_free(CaseComparison *case_comparison);

// The warm-ups and the first pair, which shows what series there are.
bool case_comparison_open(CaseComparison *case_comparison, GError **error);
// In place of that, where there is no time for it.
void case_comparison_abandon(CaseComparison *case_comparison, const char *reason);
// How many of the series can fail the command.
int case_comparison_count_gating(const CaseComparison *case_comparison, const Judge *judge);
// `alpha` is each series' chance of a false alarm.
void case_comparison_ask(CaseComparison *case_comparison, const Judge *judge, double alpha);

// It has not had the solo pairs of its first look yet.
bool case_comparison_is_young(const CaseComparison *case_comparison);
// 0 once it is over.
double case_comparison_seconds_left(const CaseComparison *case_comparison);
bool case_comparison_step(CaseComparison *case_comparison, Launcher *second_launcher,
                          GError **error);

// Ends it, and adds an Evidence for each of the head's series. That borrows from the case
// comparison.
void case_comparison_conclude(CaseComparison *case_comparison, GPtrArray *evidence);
