#include "tracker/measure/pairs/schedule.h"

#include "tracker/measure/pairs/next_pair.h"

#include <math.h>

// A case that has not run yet is taken to cost as much as those that have.
static double usual_pair_s(PairDriver *const *drivers, guint count) {
    double sum_s = 0;
    guint open = 0;
    for (guint i = 0; i < count; i++) {
        sum_s += drivers[i]->solo_pair_s;
        open += drivers[i]->is_open;
    }
    return sum_s / MAX(open, 1);
}

// Gives `count` if there is none.
static guint choose(PairDriver *const *drivers, const double *left_s, guint count, double room_s) {
    // It may take all the time that is left, so the others get a part of their share first.
    double unknown_s =
        fmax(usual_pair_s(drivers, count), isfinite(room_s) ? room_s / count / 2 : 0);
    double least_s = INFINITY;
    guint chosen = count;
    for (guint i = 0; i < count; i++) {
        const PairDriver *driver = drivers[i];
        double cost_s = driver->is_open ? driver->spent_s + driver->pair_s : unknown_s;
        if ((!driver->is_open || (left_s[i] > 0 && driver->pair_s < room_s)) && cost_s < least_s) {
            least_s = cost_s;
            chosen = i;
        }
    }
    return chosen;
}

bool schedule_run(const Schedule *schedule, PairDriver *const *drivers, guint count,
                  GError **error) {
    g_autofree double *left_s = g_new0(double, count + 1);
    double all_left_s = 0;
    for (guint i = 0; i < count; i++) {
        if (drivers[i]->is_open) {
            pair_driver_set_goals(drivers[i]);
            all_left_s += left_s[i] = next_pair_seconds_left(drivers[i]);
        }
    }
    double room_s = schedule->room_s(schedule->data);
    for (guint next = 0; (next = choose(drivers, left_s, count, room_s)) < count;) {
        PairDriver *driver = drivers[next];
        if (schedule->tell != NULL) {
            schedule->tell(schedule->data, next, fmin(all_left_s, room_s));
        }

        if (!(driver->is_open ? pair_driver_step(driver, error)
                              : pair_driver_open(driver, error))) {
            return false;
        }
        pair_driver_set_goals(driver);
        room_s = schedule->room_s(schedule->data);
        all_left_s -= left_s[next];
        all_left_s += left_s[next] = next_pair_seconds_left(driver);
    }
    return true;
}
