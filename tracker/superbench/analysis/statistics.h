// A fleet's statistics by SuperBench's summary rules.
#pragma once

#include "tracker/formats/superbench/raw_data.h"

typedef struct {
    char *metric;          // the group's name; NULL where a rule selected nothing
    const char *statistic; // as the rule wrote it
    double value;          // NAN if there are too few values
    bool integer;          // SuperBench shows it without a point
} StatisticRow;

typedef struct {
    const char *category;
    GArray *rows; // StatisticRow
} StatisticSection;

typedef struct {
    const RawData *data;
    GPtrArray *sections; // StatisticSection, in order of their category's first use
    GPtrArray *warnings;
} FleetStatistics;

// Borrows the data and the SummaryRules.
FleetStatistics *fleet_statistics_new(const RawData *data, const GPtrArray *rules, GError **error);
void fleet_statistics_free(FleetStatistics *statistics);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FleetStatistics, fleet_statistics_free)
