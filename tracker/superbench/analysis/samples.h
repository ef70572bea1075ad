// The values that each baseline is the mean of, and the dropping of their outliers.
#pragma once

#include "tracker/formats/superbench/raw_data.h"

typedef struct {
    char *name;
    GArray *values;        // doubles; samples of one pool share the array
    guint dropped_count;   // outliers
    bool whole;            // it was only integers, and no pool is larger
    const char *judged_by; // the name of the last diagnosis rule that had values of it, or NULL
} Sample;

// The Samples of the SummaryRules, each name once. A rule that pools by a regex gives one for each
// of its metrics; any other, one for each group. The array frees them.
GPtrArray *samples_collect(const RawData *data, const GPtrArray *summary_rules, GPtrArray *warnings,
                           GError **error);

// Applies the diagnosis Rules in order, and removes the samples that none of them judges.
void samples_drop_outliers(GPtrArray *samples, const GPtrArray *rules, GPtrArray *warnings);
