// Which cases may be set against each other.
#pragma once

#include "variants/plan/plan.h"

// Whether `item` solves the problem that `reference` does: the same benchmark, with every
// parameter of the reference but its numbers of threads and ranks.
bool case_same_problem(const Case *reference, const Case *item);
