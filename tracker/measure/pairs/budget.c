#include "tracker/measure/pairs/budget.h"

#include <math.h>

#define USUAL_PAIRS 30
#define SHORTEST_S 10.0
#define LONGEST_S 300.0
#define FEWEST_PAIRS 10.0

double budget_default_left_s(double pair_s, double spent_s, unsigned pairs_done) {
    double usual_s = fmin(fmax(USUAL_PAIRS * pair_s, SHORTEST_S), LONGEST_S);
    return fmax(usual_s - spent_s, (FEWEST_PAIRS - pairs_done) * pair_s);
}
