// What a base commit's own config would have run. A comparison runs today's cases on both sides,
// and those that the base never had must not enter its history.
#pragma once

#include "tracker/measure/session/session.h"

// With the session's flags, for every benchmark and variant. NULL if the config runs nothing.
Plan *base_plan_new(const Session *session, const Config *config);

// Whether it has this case, run and read in the same way, and today's plan has its sweep up to
// there.
bool base_plan_owns(const Plan *base_plan, const Plan *today, const Case *item);

// Whether it has that benchmark under that variant.
bool base_plan_has(const Plan *base_plan, const Case *item);

// A series that the base has and the head lacks.
typedef struct {
    Series series;
    const Case *whole_case; // if it is the `elapsed` of one that today's plan lacks; else NULL
} GoneSeries;

// An empty array that clears its GoneSeries.
GArray *gone_series_array_new(void);

// Adds the series that today's plan has neither by name nor by alias.
void base_plan_add_gone(const Plan *base_plan, const Plan *today, GArray *gone);
