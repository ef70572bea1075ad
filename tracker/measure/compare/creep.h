// Slowdowns that each stay under the threshold, and add up to it over several pushes.
//
// A change between pairs holds on any machine, so those that the store has can be chained: each
// names the commit that it was measured against.
#pragma once

#include "tracker/measure/compare/follow_up.h"

// Where the chain of a series adds up to its threshold, the head is compared with the commit at
// which it starts, and a regression takes the place of the series' row. That comparison is stored
// as the head's link, and a chain ends at a regression, so each creep fails once.
bool creep_judge(const FollowUp *follow_up, Summary *summary, GError **error);
