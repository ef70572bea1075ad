#include "tracker/analysis/check/configured_runs.h"

#include "tracker/history/workload.h"

#include <string.h>

static void add_matches(const Plan *plan, const Config *config, const char *top,
                        const GPtrArray *runs, GHashTable *found) {
    for (guint i = 0; plan != NULL && i < plan->cases->len; i++) {
        const Case *item = plan->cases->pdata[i];
        g_autoptr(Workload) workload = workload_of_case(item, config, top, NULL);
        for (guint j = 0; workload != NULL && j < runs->len; j++) {
            const Series *series = run_first_series(runs->pdata[j]);
            if (series != NULL && strcmp(series->benchmark, item->benchmark) == 0 &&
                workload_fits_run(workload, runs->pdata[j])) {
                g_hash_table_add(found, runs->pdata[j]);
            }
        }
    }
}

GHashTable *configured_runs(const Config *config, const char *top, const GPtrArray *runs) {
    GHashTable *found = g_hash_table_new(NULL, NULL);
    g_autoptr(Host) host = host_detect();
    g_autoptr(GHashTable) planned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < runs->len; i++) {
        const Series *series = run_first_series(runs->pdata[i]);
        if (series == NULL) {
            continue;
        }
        // A point that --threads or --ranks added to a sweep is of the config's problem too.
        PlanOverrides point = {.threads = series_param(series, "threads"),
                               .ranks = series_param(series, "ranks")};
        if (g_hash_table_add(planned, g_strjoin(" ", point.threads ? point.threads : "",
                                                point.ranks ? point.ranks : "", NULL))) {
            g_autoptr(Plan) plan = plan_new(config, &point, host, NULL);
            add_matches(plan, config, top, runs, found);
        }
    }
    return found;
}
