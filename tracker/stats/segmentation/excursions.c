#include "tracker/stats/segmentation/excursions.h"

#include "tracker/stats/describe.h"

#include <math.h>

// A series without other outliers is taken to have had this many.
static const double UNSEEN_OUTLIERS = 0.1;

// 1 for an outlier above the stair, -1 for one below, else 0.
static int side_of(const Scaled *scaled, const Stair *stair, size_t point) {
    double residual = scaled->values[point] - (double)stair->cell / CELLS_A_UNIT;
    return (residual > OUTLIER_DISTANCE) - (residual < -OUTLIER_DISTANCE);
}

static void count_outliers(const Scaled *scaled, const Staircase *staircase, double by_side[3]) {
    for (guint s = 0; s < staircase->stairs->len; s++) {
        const Stair *stair = staircase_stair(staircase, s);
        for (size_t i = stair->first; i < stair->end; i++) {
            by_side[side_of(scaled, stair, i) + 1]++;
        }
    }
}

// `outliers` counts those on the run's side, its own included.
static bool is_too_long(const Scaled *scaled, const Staircase *staircase, const Stair *stair,
                        Stair run, double outliers) {
    double length = (double)(run.end - run.first);
    int new_steps = (run.first > stair->first) + (run.end < stair->end);
    double chance = (outliers - length + UNSEEN_OUTLIERS) / (double)scaled->count;
    return length > MAX(new_steps, 1) &&
           -length * log(chance) > new_steps * staircase->step_cost * staircase->persistence;
}

static void append_stair(GArray *stairs, Stair stair) {
    if (stair.end > stair.first) {
        g_array_append_val(stairs, stair);
    }
}

void excursions_lift(const Scaled *scaled, Staircase *staircase) {
    double outliers[3] = {0};
    count_outliers(scaled, staircase, outliers);
    GArray *lifted = g_array_new(false, false, sizeof(Stair));
    for (guint s = 0; s < staircase->stairs->len; s++) {
        const Stair *stair = staircase_stair(staircase, s);
        Stair rest = *stair;
        for (Stair run = {.end = stair->first}; (run.first = run.end) < stair->end;) {
            int side = side_of(scaled, stair, run.first);
            while (run.end < stair->end && side_of(scaled, stair, run.end) == side) {
                run.end++;
            }
            if (side != 0 && is_too_long(scaled, staircase, stair, run, outliers[side + 1])) {
                double level = stats_median(scaled->values + run.first, run.end - run.first);
                run.cell = (int)lround(level * CELLS_A_UNIT);
                append_stair(lifted, (Stair){rest.first, run.first, rest.cell});
                append_stair(lifted, run);
                rest.first = run.end;
            }
        }
        append_stair(lifted, rest);
    }
    g_array_unref(staircase->stairs);
    staircase->stairs = lifted;
}
