// Shares the time among the drivers of several cases.
#pragma once

#include "tracker/measure/pairs/driver.h"

typedef struct {
    // Before each step, with the position of the driver whose turn it is. May be NULL.
    void (*tell)(void *data, guint position, double seconds_left);
    // No pair is begun that would end later than this from now. It may give INFINITY.
    double (*room_s)(void *data);
    void *data;
} Schedule;

// The next pair always goes to the case that will then have had the least time, so cheap cases are
// settled first, and all see runs of the same minutes.
bool schedule_run(const Schedule *schedule, PairDriver *const *drivers, guint count,
                  GError **error);
