// What a comparison has to find out about each series of a case, as the config's judges see it.
#pragma once

#include "tracker/measure/pairs/driver.h"
#include "tracker/measure/pairs/target_sampler.h"
#include "tracker/rules/judge/judge.h"

typedef struct JudgedGoals JudgedGoals;

// Borrows its arguments. `judges` is NULL-terminated. The series that can fail the command share
// `alpha`, the case's chance of a false alarm.
JudgedGoals *judged_goals_new(const TargetSampler *pairs, const Judge *const *judges, double alpha);
void judged_goals_free(JudgedGoals *goals);

// A StoppingRule's `goal_of`.
SeriesGoal judged_goals_of(void *data, guint series);
