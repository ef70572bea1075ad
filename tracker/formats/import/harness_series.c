#include "tracker/formats/import/harness_series.h"

#include "tracker/formats/series/series_failure.h"

#include <string.h>

char *harness_metric(const Series *series) {
    g_autofree char *name = series_name(series);
    return g_strdup(g_str_has_prefix(name, HARNESS_UNNAMED) ? name + strlen(HARNESS_UNNAMED "/")
                                                            : name);
}

void harness_series_init(Series *series, const Series *own, const char *benchmark,
                         const char *variant) {
    g_autofree char *metric = harness_metric(own);
    series_init(series, benchmark, variant, NULL, metric, NULL);
}

void harness_adopt(Run *run, const char *benchmark, const char *variant) {
    for (guint i = 0; i < run->measurements->len; i++) {
        Measurement *measurement = run->measurements->pdata[i];
        g_auto(Series) old = measurement->series;
        harness_series_init(&measurement->series, &old, benchmark, variant);
        if (measurement->status != STATUS_OK) {
            series_failure_set(run, &measurement->series, series_failure(run, &old));
        }
    }
}
