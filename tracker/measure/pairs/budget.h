// How long a comparison measures one case when the user gives no --budget.
#pragma once

// What is left of it, in seconds, if a solo pair takes `pair_s`. It is the time of thirty pairs,
// from ten seconds to five minutes, and never runs out before the tenth pair.
double budget_default_left_s(double pair_s, double spent_s, unsigned pairs_done);
