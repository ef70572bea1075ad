// Stored series along a timeline, as medians without samples.
#pragma once

#include "tracker/formats/series/series_filter.h"
#include "tracker/history/timeline.h"
#include "variants/config/config.h"

// The History owns everything below, and borrows its Timeline.
typedef struct {
    const char *id;
    const char *partner; // the id of the run that it was paired with, or ""
    const TimelineCommit *at;
    int64_t time_us;
    bool dirty;
    const char *workload;
    const char *compiler;
    const char *flags;
    const char *failure;
} HistoryRun;

// What one run found.
typedef struct {
    const HistoryRun *run;
    const char *unit;
    const char *index; // its series' own; in a folded series one that stands out, or ""
    double value;      // the median, or in a folded series the mean of the indices; else NAN
    double min;        // of the indices; `value` unless the series is folded, as is `max`
    double max;
    int n;
    Status status;
} HistoryResult;

// What differs from the point before.
typedef enum {
    MARK_WORKLOAD = 1 << 0, // so the two cannot be compared, as with a new unit
    MARK_UNIT = 1 << 1,
    MARK_COMPILER = 1 << 2,
    MARK_FLAGS = 1 << 3,
} HistoryMark;

#define MARKS_THAT_BREAK (MARK_WORKLOAD | MARK_UNIT)

// A commit's clean results of one workload, or one dirty result.
typedef struct {
    const HistoryResult *results; // oldest first
    guint result_count;
    unsigned marks;
    double value;         // the median of the results' values; NAN if none has one
    double change;        // over the last comparable point; NAN if there is none, or if that is 0
    const char *accepted; // "accepted at COMMIT: REASON" or NULL; see history_acceptances.h
} HistoryPoint;

typedef struct {
    const char *machine;
    Series series;     // without an index if it is folded
    guint index_count; // how many series are folded into this one; 0 if it is not folded
    Better better;     // as in its last result to arrive, as are the next two
    bool gates;
    bool incidental;         // comes with every timing and does not gate, like `user` and `max_rss`
    const char *former_name; // the benchmark that it took over through `aliases`, or NULL
    GArray *results;         // of HistoryResult
    GArray *points;          // of HistoryPoint, oldest first; never empty
} HistorySeries;

typedef struct {
    GPtrArray *series;   // of HistorySeries, by machine and then in order of arrival
    guint omitted_count; // incidental series that the query left out
    GPtrArray *runs;
    GStringChunk *texts;
} History;

typedef struct {
    SeriesFilter filter;
    bool fold;            // series that differ only in their index become one
    bool omit_incidental; // unless there are no others
    bool quartiles;       // in an unfolded result, `min` and `max` are its samples' quartiles
    guint limit;          // the last points of each series to keep; 0 for all
    const Config *config; // a benchmark takes over the history of its `aliases`; may be NULL
} HistoryQuery;

History *history_load(Store *store, const Timeline *timeline, const HistoryQuery *query,
                      GError **error);
void history_free(History *history);

const HistoryPoint *history_point(const HistorySeries *series, guint position);
// The last of its results that has a value, else the last: the one that speaks for the point.
const HistoryResult *history_point_result(const HistoryPoint *point);
// Whether later points are judged by it: it has a value, and is neither dirty nor aside.
bool history_point_counts(const HistoryPoint *point);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
