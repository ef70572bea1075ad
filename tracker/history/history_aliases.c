#include "tracker/history/history_aliases.h"

bool history_aliases_rename(const Config *config, const Series *series, Series *renamed) {
    const ConfigEntry *heir = config ? config_benchmark_by_alias(config, series->benchmark) : NULL;
    if (heir) {
        *renamed = *series;
        renamed->benchmark = (char *)heir->name;
    }
    return heir != NULL;
}

// A number that grows with the series' latest commit, and is higher for the working tree on it.
static gint64 recency(const HistorySeries *series) {
    gint64 latest = -1;
    for (guint i = 0; i < series->results->len; i++) {
        const HistoryRun *run = g_array_index(series->results, HistoryResult, i).run;
        latest = MAX(latest, 2 * (gint64)run->at->position + run->dirty);
    }
    return latest;
}

static HistorySeries *find_series(const History *history, const char *machine,
                                  const Series *wanted) {
    for (guint i = 0; i < history->series->len; i++) {
        HistorySeries *series = history->series->pdata[i];
        if (series->machine == machine && series_equal(&series->series, wanted)) {
            return series;
        }
    }
    return NULL;
}

void history_aliases_merge(History *history, const HistoryQuery *query) {
    for (guint i = 0; i < history->series->len; i++) {
        HistorySeries *old = history->series->pdata[i];
        Series renamed;
        if (old->results->len == 0 ||
            !history_aliases_rename(query->config, &old->series, &renamed)) {
            continue;
        }
        HistorySeries *heir = find_series(history, old->machine, &renamed);
        if (heir && recency(old) < recency(heir)) {
            for (guint j = 0; j < old->results->len; j++) {
                g_array_index(old->results, HistoryResult, j).former_name = true;
            }
            g_array_append_vals(heir->results, old->results->data, old->results->len);
            heir->former_name = g_string_chunk_insert_const(history->texts, old->series.benchmark);
        } else if (series_filter_selects(&query->filter, old->machine, &old->series)) {
            continue;
        }
        g_array_set_size(old->results, 0);
    }
}
