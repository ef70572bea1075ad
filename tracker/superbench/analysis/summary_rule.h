// The rules of a SuperBench summary file: which metrics to pool, and what to say of them.
#pragma once

#include "tracker/rules/engine/pattern.h"

typedef enum {
    STATISTIC_COUNT,
    STATISTIC_MIN,
    STATISTIC_MAX,
    STATISTIC_MEAN,
    STATISTIC_STD,
    STATISTIC_PERCENTILE,
} StatisticKind;

typedef struct {
    char name[8]; // as written
    StatisticKind kind;
    int percent;
} Statistic;

typedef struct {
    char *name;
    char *category;
    GPtrArray *patterns; // Pattern
    GArray *statistics;  // Statistic
    bool pools_ranks;
    GRegex *pool_by; // metrics that differ only in what it captures are pooled; may be NULL
} SummaryRule;

// The SummaryRules of a file, in order. The array frees them.
GPtrArray *summary_rules_load(const char *path, GError **error);

// The name of the group that a metric of this rule is pooled in.
char *summary_rule_group(const SummaryRule *rule, const char *metric);
