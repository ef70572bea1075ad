#include "tracker/history/history.h"

#include "tracker/history/history_aliases.h"
#include "tracker/history/history_points.h"
#include "tracker/stats/describe.h"

#include <math.h>
#include <string.h>

// Below this share of the store's series, reading each by its index beats reading them all.
#define INDEXED_READ_SHARE 0.2

// Where the results of one stored series go.
typedef struct {
    const StoredSeries *stored;
    HistorySeries *target;
    const char *index;
} Route;

typedef struct {
    History *history;
    const Timeline *timeline;
    GHashTable *routes; // series key to Route
    GHashTable *runs;   // id to HistoryRun
    bool quartiles;
} Loader;

static const char *intern(History *history, const char *text) {
    return g_string_chunk_insert_const(history->texts, text);
}

static void history_series_free(void *data) {
    HistorySeries *series = data;
    series_clear(&series->series);
    g_array_unref(series->results);
    g_array_unref(series->points);
    g_free(series);
}

static HistorySeries *add_series(History *history, const StoredSeries *stored) {
    HistorySeries *series = g_new(HistorySeries, 1);
    *series = (HistorySeries){.machine = intern(history, stored->machine),
                              .results = g_array_new(false, false, sizeof(HistoryResult)),
                              .points = g_array_new(false, false, sizeof(HistoryPoint))};
    series_init_copy(&series->series, &stored->series);
    g_ptr_array_add(history->series, series);
    return series;
}

// The series that takes in all indices of `stored`. It is folded once it has a second.
static HistorySeries *find_family(History *history, GHashTable *families,
                                  const StoredSeries *stored) {
    const Series *series = &stored->series;
    g_autofree char *params = g_strjoinv("\xff", series->params);
    g_autofree char *key = g_strjoin("\xfe", stored->machine, series->benchmark, series->variant,
                                     params, series->metric, NULL);
    HistorySeries *family = g_hash_table_lookup(families, key);
    if (family) {
        family->index_count = MAX(family->index_count, 1) + 1;
        record_set_text(&family->series.index, "");
        return family;
    }
    family = add_series(history, stored);
    g_hash_table_insert(families, g_steal_pointer(&key), family);
    return family;
}

static void choose_series(Loader *loader, const GPtrArray *all, const HistoryQuery *query) {
    g_autoptr(GHashTable) families = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < all->len; i++) {
        StoredSeries *stored = all->pdata[i];
        if (!series_filter_selects(&query->filter, stored->machine, &stored->series) &&
            !history_aliases_select(query, stored)) {
            continue;
        }
        Route *route = g_new(Route, 1);
        *route = (Route){.stored = stored,
                         .target = query->fold && *stored->series.index
                                       ? find_family(loader->history, families, stored)
                                       : add_series(loader->history, stored),
                         .index = intern(loader->history, stored->series.index)};
        g_hash_table_insert(loader->routes, &stored->key, route);
    }
}

// NULL if its commit is not in the timeline.
static const HistoryRun *find_run(Loader *loader, const StoredPoint *point) {
    HistoryRun *run = g_hash_table_lookup(loader->runs, point->run);
    guint position = 0;
    if (run || !timeline_position(loader->timeline, point->commit, &position)) {
        return run;
    }
    History *history = loader->history;
    run = g_new(HistoryRun, 1);
    *run = (HistoryRun){.id = g_string_chunk_insert(history->texts, point->run),
                        .partner = intern(history, point->partner),
                        .at = timeline_at(loader->timeline, position),
                        .time_us = point->time_us,
                        .dirty = point->dirty,
                        .workload = intern(history, point->workload),
                        .compiler = intern(history, point->compiler),
                        .flags = intern(history, point->flags),
                        .failure = intern(history, point->failure)};
    g_ptr_array_add(history->runs, run);
    g_hash_table_insert(loader->runs, (char *)run->id, run);
    return run;
}

// What a harness reports beside each case's time, and which would outnumber it ten to one.
static bool is_harness_extra(const char *metric) {
    static const char *const endings[] = {"_mean", "_median", "_stddev", "_cv", "iterations"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(metric, endings[i])) {
            return true;
        }
    }
    return false;
}

static void take_point(const StoredPoint *point, void *data) {
    Loader *loader = data;
    const Route *route = g_hash_table_lookup(loader->routes, &point->series_key);
    const HistoryRun *run = route ? find_run(loader, point) : NULL;
    if (!run) {
        return;
    }
    double value = point->status == STATUS_OK && point->n > 0 ? point->median : NAN;
    HistoryResult result = {.run = run,
                            .unit = intern(loader->history, point->unit),
                            .index = route->index,
                            .value = value,
                            .min = value,
                            .max = value,
                            .n = point->n,
                            .status = point->status};
    if (loader->quartiles && route->target->index_count == 0 && point->n > 1 && !isnan(value)) {
        g_autofree double *samples = g_memdup2(point->samples, point->n * sizeof(double));
        result.min = stats_quantile(samples, (size_t)point->n, 0.25);
        result.max = stats_quantile(samples, (size_t)point->n, 0.75);
    }
    g_array_append_val(route->target->results, result);
    route->target->better = point->better;
    route->target->gates = point->gates;
    route->target->incidental =
        !point->gates &&
        (route->target->incidental || point->origin == ORIGIN_MEASURED ||
         point->origin == ORIGIN_PAIRED || is_harness_extra(route->target->series.metric));
}

static bool read_points(Loader *loader, Store *store, guint stored_count, GError **error) {
    if (g_hash_table_size(loader->routes) > INDEXED_READ_SHARE * stored_count) {
        return store_each_point(store, NULL, take_point, loader, error);
    }
    g_autoptr(GList) routes = g_hash_table_get_values(loader->routes);
    for (GList *route = routes; route; route = route->next) {
        if (!store_each_point(store, ((Route *)route->data)->stored, take_point, loader, error)) {
            return false;
        }
    }
    return true;
}

static int compare_machines(const void *left, const void *right) {
    return strcmp((*(HistorySeries *const *)left)->machine,
                  (*(HistorySeries *const *)right)->machine);
}

static void finish_series(History *history, guint limit) {
    for (guint i = history->series->len; i-- > 0;) {
        HistorySeries *series = history->series->pdata[i];
        history_points_build(series);
        if (series->points->len == 0) {
            g_ptr_array_remove_index(history->series, i);
        } else if (limit > 0 && series->points->len > limit) {
            g_array_remove_range(series->points, 0, series->points->len - limit);
        }
    }
    g_ptr_array_sort(history->series, compare_machines);
}

static void omit_incidental(History *history) {
    guint count = 0;
    for (guint i = 0; i < history->series->len; i++) {
        count += ((HistorySeries *)history->series->pdata[i])->incidental;
    }
    history->omitted_count = count < history->series->len ? count : 0;
    for (guint i = history->series->len; history->omitted_count > 0 && i-- > 0;) {
        if (((HistorySeries *)history->series->pdata[i])->incidental) {
            g_ptr_array_remove_index(history->series, i);
        }
    }
}

History *history_load(Store *store, const Timeline *timeline, const HistoryQuery *query,
                      GError **error) {
    g_autoptr(GPtrArray) stored = store_series(store, error);
    if (!stored) {
        return NULL;
    }
    g_autoptr(History) history = g_new(History, 1);
    *history = (History){.series = g_ptr_array_new_with_free_func(history_series_free),
                         .runs = g_ptr_array_new_with_free_func(g_free),
                         .texts = g_string_chunk_new(1 << 16)};
    g_autoptr(GHashTable) routes = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    g_autoptr(GHashTable) runs = g_hash_table_new(g_str_hash, g_str_equal);
    Loader loader = {.history = history,
                     .timeline = timeline,
                     .routes = routes,
                     .runs = runs,
                     .quartiles = query->quartiles};
    choose_series(&loader, stored, query);
    if (!read_points(&loader, store, stored->len, error)) {
        return NULL;
    }
    history_aliases_merge(history, query);
    finish_series(history, query->limit);
    if (query->omit_incidental) {
        omit_incidental(history);
    }
    return g_steal_pointer(&history);
}

void history_free(History *history) {
    g_ptr_array_unref(history->series);
    g_ptr_array_unref(history->runs);
    g_string_chunk_free(history->texts);
    g_free(history);
}

const HistoryPoint *history_point(const HistorySeries *series, guint position) {
    return &g_array_index(series->points, HistoryPoint, position);
}
