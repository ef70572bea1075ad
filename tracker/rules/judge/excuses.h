// Lays the acceptances in force over evidence.
#pragma once

#include "tracker/history/acceptances.h"
#include "tracker/rules/verdict/evidence.h"

// Sets `accepted` in each Evidence that an acceptance covers.
void excuses_apply(const Acceptances *acceptances, GPtrArray *evidence);
// Adds to `warnings` a sentence for each trailer that covers no series.
void excuses_warn_of_unused(const Acceptances *acceptances, const GPtrArray *evidence,
                            GPtrArray *warnings);
