// Which series a bisection follows: one of several at first, and then the one that moved most.
#pragma once

#include "tracker/measure/bisect/trial.h"
#include "tracker/rules/judge/judge.h"
#include "variants/plan/plan.h"

// Everything is borrowed.
typedef struct {
    const Judge *judge;
    const GRegex *pattern; // --series, or NULL
    const Trial *chosen;   // NULL until there is one
} FollowedSeries;

// Whether the case at this position of the plan can give such a series.
bool followed_series_may_come_from(const FollowedSeries *followed_series, const Plan *plan,
                                   guint position);
// 0 for a series that is out of the question. Only those of the highest interest are compared, so
// that a pattern such as `gradient` does not bring in the noise of `system`.
int followed_series_interest(const FollowedSeries *followed_series, const Measurement *measurement);

// Takes out of `trials`, which must not be empty, the one that moved most, for the worse if any
// did. Its `others` then name those that also moved, or could not be compared.
Trial *followed_series_choose(GPtrArray *trials);
