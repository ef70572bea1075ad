#include "tracker/formats/import/harness_series.h"

#include "tracker/formats/series/series_failure.h"

#include <string.h>

char *harness_metric(const Series *series) {
    g_autofree char *name = series_name(series);
    return g_strdup(g_str_has_prefix(name, HARNESS_UNNAMED) ? name + strlen(HARNESS_UNNAMED "/")
                                                            : name);
}

void harness_adopt(Run *run, const char *benchmark, const char *variant) {
    for (guint i = 0; i < run->measurements->len; i++) {
        Measurement *measurement = run->measurements->pdata[i];
        g_auto(Series) old = measurement->series;
        g_autofree char *metric = harness_metric(&old);
        series_init(&measurement->series, benchmark, variant, NULL, metric, NULL);
        if (measurement->status != STATUS_OK) {
            series_failure_set(run, &measurement->series, series_failure(run, &old));
        }
    }
}
