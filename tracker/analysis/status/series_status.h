// Where each series stands now: its latest point, and what `check` says of it there.
//
// Machines and nightly jobs are measured at different commits, so there may be several heads.
#pragma once

#include "tracker/analysis/changes/changes.h"
#include "tracker/analysis/check/check_head.h"
#include "tracker/history/history.h"

typedef struct {
    guint position; // in the timeline
    bool dirty;
    Summary *summary;
    GPtrArray *rows; // those of its VerdictRows that no later measurement has overtaken
} Head;

typedef struct {

    const Head *head; // NULL if it has not been measured for long
    double threshold; // NAN if none applies
    bool keeps_a_rule;
} SeriesStatus;

typedef struct {
    CheckRequest check; // of no commit
    const History *history;
    Changes *changes;
    SeriesStatus *series;  // for each of the History's
    GPtrArray *heads;      // Head, the newest first
    CheckHead newest_runs; // those of the first head, kept because a fleet's are slow to load
    GHashTable *numbers;   // for status_table_find
} StatusTable;

// Borrows the history, and what `check` points to.
StatusTable *status_table_new(const CheckRequest *check, const History *history, GError **error);
void status_table_free(StatusTable *status_table);

// The number of the History's series that is or takes in this one; -1 if there is none.
int status_table_find(const StatusTable *status_table, const char *machine, const Series *series);
// The request that `head` was judged by.
CheckRequest status_table_request(const StatusTable *status_table, const Head *head);
// A step or drift for the worse, beyond the threshold, that nobody accepted and that still holds.
bool status_table_is_open(const StatusTable *status_table, guint series,
                          const SeriesChange *change);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(StatusTable, status_table_free)
