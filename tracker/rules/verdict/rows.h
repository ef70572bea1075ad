// How the judge writes a row. For judge.c and rule_set.c alone.
#pragma once

#include "tracker/rules/verdict/evidence.h"
#include "variants/config/config.h"

bool evidence_failed(const Evidence *evidence);
// What the head measured, for rules that do not look at the base.
double evidence_value(const Evidence *evidence);

// Adds a row with the comparison's numbers, none of them infinite, and the series' mute.
VerdictRow *row_add(Summary *summary, const Config *config, const Evidence *evidence,
                    const char *rule, const Comparison *comparison);
// An inconclusive row also gets the size of change that could have been seen.
void row_set_verdict(VerdictRow *row, Verdict verdict, const Comparison *comparison);
// After the verdict: adds the notes and the acceptance that go with the comparison with the base.
void row_explain_base(VerdictRow *row, const Evidence *evidence);
void row_note(VerdictRow *row, const char *format, ...) G_GNUC_PRINTF(2, 3);

// Adds a `failed` row for each series with no valid measurement; only one where all the series of
// a benchmark's run failed alike.
void rows_add_failures(Summary *summary, const GPtrArray *evidence);
