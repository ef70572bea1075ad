// The steps and drifts of many series: what came with each, and what became of it.
#pragma once

#include "tracker/formats/csv/series_file.h"
#include "tracker/history/history.h"
#include "tracker/stats/segmentation/segmentation.h"

// What else happened at a step. Where several apply, the last.
typedef enum {
    CAUSE_CODE,    // nothing else did
    CAUSE_MACHINE, // every series of the machine moved, and no other machine's
    CAUSE_FLAGS,
    CAUSE_COMPILER,
} ChangeCause;

typedef struct SeriesChanges SeriesChanges;
typedef struct SeriesChange SeriesChange;

// Points are counted as in `history_point`. Dirty and failed ones, and those aside, take no part.
struct SeriesChange {
    const SeriesChanges *owner;
    MoveKind kind;
    guint before;   // the last point that took part before `first`
    guint first;    // the first point after a step, or that has drifted
    guint last;     // where a drift ends; `first` for a step
    guint earliest; // a step lies after this point
    guint latest;   // and not after this one: `before` and `first`, unless noise blurs it
    Change change;  // `change` is infinite from a level of 0
    bool worse;
    ChangeCause cause;
    const char *accepted;          // "accepted at COMMIT: REASON", or NULL
    const SeriesChange *undone_by; // the later change that led back to the old level, or NULL
    const SeriesChange *undoes;    // the other way round
};

struct SeriesChanges {
    char *name;
    const HistorySeries *series; // NULL if it came from a file
    const FileSeries *file;      // NULL if it did not
    GArray *changes;             // of SeriesChange, oldest first
    GArray *pieces;              // of Segment: the levels to draw, none across a break
    guint point_count;           // that took part
    double noise; // of one point, as a share of its level; NAN unless all are positive
};

// The steps of one machine at one commit, or its drifts over much the same commits.
typedef struct {
    MoveKind kind;
    const char *machine;      // NULL for a file
    const TimelineCommit *at; // of the first change's `first`; NULL for a file
    ChangeCause cause;        // that of most of them
    GPtrArray *changes;       // of SeriesChange, the largest first
} ChangeGroup;

// Borrows its History.
typedef struct {
    GPtrArray *series; // of SeriesChanges, one for each of the History's and in its order
    GPtrArray *groups; // of ChangeGroup, by machine and then oldest first
} Changes;

// Works on the series in parallel. To see a whole machine move it needs all of that machine's
// series.
Changes *changes_find(const History *history);
// The same for an array of FileSeries, which it borrows.
Changes *changes_find_in_file(const GPtrArray *file_series);
void changes_free(Changes *changes);

// Takes out of the groups the changes that `keeps` refuses, and drops the groups left empty.
typedef bool (*ChangeFilter)(const SeriesChange *change, void *data);
void changes_filter_groups(Changes *changes, ChangeFilter keeps, void *data);

// How many points a series has, and the value of one, whether it took part or not.
guint changes_length(const SeriesChanges *owner);
double changes_value(const SeriesChanges *owner, guint point);
// Whether both points took part, with one workload and unit.
bool changes_comparable(const SeriesChanges *owner, guint one, guint other);
// The commit of one of a series' points; NULL for a file.
const TimelineCommit *changes_commit(const SeriesChanges *owner, guint point);
// Where a point stands among those of all series: its commit's position, or its index in the file.
int64_t changes_place(const SeriesChanges *owner, guint point);

// Whether it was undone, or only ends another change. The loss of a lasting improvement is neither.
bool change_is_cancelled(const SeriesChange *change);

// "code", "machine", "flags" or "compiler".
const char *change_cause_name(ChangeCause cause);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Changes, changes_free)
