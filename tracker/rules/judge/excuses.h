// Lays acceptances over evidence.
#pragma once

#include "tracker/history/acceptances.h"
#include "tracker/rules/verdict/evidence.h"

// Sets `accepted` and `accepted_up_to`, if the step covers the series. Sizes add up.
void excuses_add(Evidence *evidence, const AcceptedStep *step);

// The same for arrays of AcceptedStep and Evidence.
void excuses_apply(const GPtrArray *steps, GPtrArray *evidence);

// Adds to `warnings` a sentence for each trailer that covers no series.
void excuses_warn_of_unused(const GPtrArray *steps, Store *store, const GPtrArray *evidence,
                            GPtrArray *warnings);
