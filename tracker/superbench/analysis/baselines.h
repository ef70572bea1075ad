// Works out a baseline file from a fleet's own values.
#pragma once

#include "tracker/formats/superbench/raw_data.h"
#include "tracker/rules/engine/baseline_file.h"

// Everything is borrowed.
typedef struct {
    const RawData *data;
    const GPtrArray *summary_rules; // SummaryRule: they choose the metrics and pool them
    // Rule, or NULL for plain means. With them, only what they select gets a baseline, and values
    // that break them against the mean are dropped until none does.
    const GPtrArray *diagnosis_rules;
    const BaselineFile *earlier; // its entries stay, except -1 and null; may be NULL
    int decimals;
} BaselineRequest;

typedef struct {
    char *metric;
    char *json;          // the value, as the file has it
    bool computed;       // else it is from the earlier file, and the counts are 0
    guint value_count;   // that the mean is of
    guint dropped_count; // outliers
} BaselineEntry;

typedef struct {
    GArray *entries; // BaselineEntry, sorted by metric
    GPtrArray *warnings;
} FleetBaselines;

FleetBaselines *fleet_baselines_new(const BaselineRequest *request, GError **error);
void fleet_baselines_free(FleetBaselines *baselines);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FleetBaselines, fleet_baselines_free)
