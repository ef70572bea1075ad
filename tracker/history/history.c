// The whole history: every stored commit, read by series or in one pass.
#include "store/damage.h"
#include "tracker/history/history_aliases.h"
#include "tracker/history/loader.h"

// Below this share of the store's series, reading each by its index beats reading them all.
#define INDEXED_READ_SHARE 0.2

static bool read_points(Loader *loader, GError **error) {
    Store *store = loader->query->store;
    // A run that is damaged in one series is left out of all.
    if (g_hash_table_size(loader->routes) > INDEXED_READ_SHARE * loader->stored->len ||
        store_may_be_damaged(store)) {
        return store_each_point(store, NULL, loader_take_point, loader, error);
    }
    g_autoptr(GList) routes = g_hash_table_get_values(loader->routes);
    for (GList *route = routes; route; route = route->next) {
        if (!store_each_point(store, ((Route *)route->data)->stored, loader_take_point, loader,
                              error)) {
            return false;
        }
    }
    return true;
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

History *history_load(const HistoryQuery *query, GError **error) {
    Timeline *timeline =
        timeline_load(query->store, query->repo, query->tip, query->all_branches, error);
    g_auto(Loader) loader = {0};
    if (!timeline || !loader_start(&loader, query, timeline, error)) {
        return NULL;
    }
    for (guint i = 0; i < loader.stored->len; i++) {
        StoredSeries *stored = loader.stored->pdata[i];
        Series renamed;
        if (series_filter_selects(&query->filter, stored->machine, &stored->series) ||
            (history_aliases_rename(query->config, &stored->series, &renamed) &&
             series_filter_selects(&query->filter, stored->machine, &renamed))) {
            loader_add_route(&loader, stored);
        }
    }
    History *history = read_points(&loader, error) ? loader_finish(&loader, error) : NULL;
    if (history && query->omit_incidental) {
        omit_incidental(history);
    }
    return history;
}

void history_free(History *history) {
    g_ptr_array_unref(history->series);
    g_array_unref(history->landings);
    g_clear_pointer(&history->acceptances, acceptances_free);
    g_ptr_array_unref(history->runs);
    g_ptr_array_unref(history->paired_changes);
    g_string_chunk_free(history->texts);
    timeline_free(history->timeline);
    g_free(history);
}
