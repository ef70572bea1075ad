// Brings a store's points into a History. For the files that implement history.h.
#pragma once

#include "tracker/history/history.h"

// Where the results of one stored series go.
typedef struct {
    const StoredSeries *stored;
    HistorySeries *target;
    const char *index;
} Route;

typedef struct {
    History *history;
    const HistoryQuery *query;
    GPtrArray *stored;        // every StoredSeries
    GHashTable *routes;       // series key to Route
    GHashTable *families;     // the series that indices are folded into
    GHashTable *runs;         // id to HistoryRun
    const TimelineCommit *at; // of all the points to come; NULL: look each up in the timeline
    bool keeps_samples;
} Loader;

// Takes over the timeline. The loader is to be cleared even if this fails.
bool loader_start(Loader *loader, const HistoryQuery *query, Timeline *timeline, GError **error);
void loader_clear(Loader *loader);

// Has the series' points taken.
Route *loader_add_route(Loader *loader, StoredSeries *stored);
// A PointVisitor, whose data is the loader.
void loader_take_point(const StoredPoint *point, void *data);

// Follows aliases, makes the points, lays the acceptances over them, and hands over the History.
History *loader_finish(Loader *loader, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)
