// Compares the head of each series with the runs before it.
#pragma once

#include "tracker/analysis/check/past.h"
#include "tracker/rules/judge/judge.h"

// Sets the comparison of each Past's evidence. The series that can fail the command share the
// false-alarm rate.
void against_past_compare(const GArray *pasts, const Judge *judge);
