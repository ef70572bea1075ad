// Where each series stands now: its latest point, and what `check` says of it there.
//
// Machines and nightly jobs are measured at different commits, so there may be several heads.
#pragma once

#include "tracker/analysis/changes/changes.h"
#include "tracker/analysis/check/check_head.h"
#include "tracker/report/dashboard/dashboard.h"

typedef struct {
    guint position; // in the timeline
    bool dirty;
    Summary *summary;
    GPtrArray *rows; // those of its VerdictRows that no later measurement has overtaken
} Head;

typedef struct {
    guint latest;     // its last point, if possible not one aside or of an edit given up
    const Head *head; // NULL if it has not been measured for long
    double threshold; // NAN if none applies
    bool keeps_a_rule;
} SeriesStanding;

typedef struct {
    const DashboardRequest *request;
    Changes *changes;
    SeriesStanding *series; // for each of the History's
    GPtrArray *heads;       // Head, the newest first
    CheckHead newest_runs;  // those of the first head, kept because a fleet's are slow to load
    GHashTable *numbers;    // for standing_find
} Standing;

Standing *standing_new(const DashboardRequest *request, GError **error);
void standing_free(Standing *standing);

// The number of the History's series that is or takes in this one; -1 if there is none.
int standing_find(const Standing *standing, const char *machine, const Series *series);
// The request that `head` was judged by.
CheckRequest standing_request(const Standing *standing, const Head *head);
// A step or drift for the worse, beyond the threshold, that nobody accepted and that still holds.
bool standing_is_open(const Standing *standing, guint series, const SeriesChange *change);

guint timeline_position_of_point(const Timeline *timeline, const HistoryPoint *point);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Standing, standing_free)
