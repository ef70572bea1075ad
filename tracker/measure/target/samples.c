#include "tracker/measure/target/samples.h"

#include "tracker/formats/series/series_failure.h"

#include <string.h>

Measurement *samples_add_series(Target *target, const Reading *reading) {
    const Case *item = target->item;
    g_auto(Series) series = {0};
    series_init(&series, item->benchmark, item->variant, (const char *const *)item->params,
                reading->metric, NULL);
    Measurement *measurement =
        run_add_measurement(target->run, &series, reading->unit, reading->better);
    measurement->gates = reading->gates;
    return measurement;
}

// Series mostly come in the same order, so the search starts after the last one found.
static Measurement *find_next(const Run *run, guint *position, const char *metric) {
    for (guint tried = 0; tried < run->measurements->len; tried++) {
        Measurement *measurement = run->measurements->pdata[(*position)++ % run->measurements->len];
        if (strcmp(measurement->series.metric, metric) == 0) {
            return measurement;
        }
    }
    return NULL;
}

static void fail_series(Run *run, Measurement *measurement, Status status, const char *cause) {
    measurement->status = status;
    g_array_set_size(measurement->samples, 0);
    g_clear_pointer(&measurement->layouts, g_array_unref);
    if (cause != NULL && *cause != '\0') {
        series_failure_set(run, &measurement->series, cause);
    }
}

// A series that does not gate merely ends where it first went missing. True if any failed.
static bool fail_missing(Run *run, guint process_count) {
    bool any = false;
    for (guint i = 0; i < run->measurements->len; i++) {
        Measurement *measurement = run->measurements->pdata[i];
        if (measurement->gates && measurement->status == STATUS_OK &&
            measurement->samples->len < process_count) {
            fail_series(run, measurement, STATUS_NO_VALUE,
                        "the program gave it in some runs and not in others");
            any = true;
        }
    }
    return any;
}

bool samples_keep(Target *target, const GArray *readings, GError **fault) {
    Run *run = target->run;
    const Measurement *elapsed = run_find_measurement(run, METRIC_ELAPSED);
    guint earlier = elapsed != NULL ? elapsed->samples->len : 0;
    bool same = true;
    for (guint i = 0, position = 0; i < readings->len; i++) {
        const Reading *reading = &g_array_index(readings, Reading, i);
        Measurement *measurement = elapsed == NULL ? samples_add_series(target, reading)
                                                   : find_next(run, &position, reading->metric);
        same &= measurement != NULL || !reading->gates;
        if (measurement == NULL && reading->gates && target->item->format != NULL) {
            session_warn(target->session, "%s gives %s only in some runs, so that is left out",
                         target->name, reading->metric);
        } else if (measurement == NULL || measurement->status != STATUS_OK) {
            continue;
        } else if (reading->status != STATUS_OK) {
            fail_series(run, measurement, reading->status, reading->cause);
        } else if (measurement->samples->len == earlier) {
            g_array_append_val(measurement->samples, reading->value);
            measurement_set_layout(measurement, target->layout);
        }
    }
    same &= !fail_missing(run, earlier + 1);
    if (!same && target->item->format == NULL) {
        g_set_error(fault, OUTPUT_ERROR, 0,
                    "the names that its metrics catch differ from run to run; narrow the pattern");
        return false;
    }
    return true;
}
