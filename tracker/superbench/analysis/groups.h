// The metrics that a summary rule selects, pooled into groups.
#pragma once

#include "tracker/formats/superbench/raw_data.h"
#include "tracker/superbench/analysis/summary_rule.h"

typedef struct {
    char *name;
    GArray *columns; // guint
} Group;

// The Groups, sorted by name. The array frees them. A pattern that selects nothing adds to
// `warnings`; text in a selected column is an error.
GPtrArray *groups_select(const RawData *data, const SummaryRule *rule, GPtrArray *warnings,
                         GError **error);

// Its values over all nodes, as doubles, without those that are missing.
GArray *group_values(const Group *group, const RawData *data);
// Whether every node has every metric of it, written as an integer.
bool group_is_integers(const Group *group, const RawData *data);
// Equal values give exactly that value; none give NAN.
double group_mean(const GArray *values);
