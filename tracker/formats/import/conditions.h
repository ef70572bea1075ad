// What a file says of how its results came about: the toolchain, the host, a script's label.
//
// Values that were taken under different conditions are never samples of one series. A condition
// that tells two of them apart becomes a parameter of every series of their benchmark. Any other
// stays out of the name, so that a history goes on when a compiler or a host is replaced.
#pragma once

#include "store/records.h"

typedef struct Conditions Conditions;
// All that held at one time. Equal sets are one pointer, and the empty set is NULL.
typedef struct ConditionSet ConditionSet;

Conditions *conditions_new(void);
void conditions_free(Conditions *conditions);

// It holds until it is set again. A `value` that is NULL or "" ends it.
void conditions_set(Conditions *conditions, const char *key, const char *value);
// The same for text of the user's own, unless it is a time stamp, a duration or a count of runs.
void conditions_set_label(Conditions *conditions, const char *key, const char *value);
// The same for a cell in a column that the format does not have. Most numbers there are results.
void conditions_set_cell(Conditions *conditions, const char *heading, const char *cell);
void conditions_clear(Conditions *conditions);

const ConditionSet *conditions_current(Conditions *conditions);
// "key=value", NULL-terminated; NULL for the empty set.
const char *const *conditions_pairs(const ConditionSet *set);
// Makes an earlier set the current one. The result must be swapped back before any is set again.
const ConditionSet *conditions_swap(Conditions *conditions, const ConditionSet *set);
// One series of `benchmark` was met under both.
void conditions_tell_apart(Conditions *conditions, const char *benchmark, const ConditionSet *one,
                           const ConditionSet *other);

// Which conditions tell the files of one command apart.
typedef struct ConditionSurvey ConditionSurvey;

ConditionSurvey *condition_survey_new(void);
void condition_survey_free(ConditionSurvey *survey);
// The run has `series`, still under its plain name, from `set`, which is not empty.
void condition_survey_note(ConditionSurvey *survey, const Run *run, const Series *series,
                           const ConditionSet *set);

// Gives the series the parameters that set it apart. `survey` may be NULL.
void conditions_name(const Conditions *conditions, const ConditionSurvey *survey,
                     const ConditionSet *set, Series *series);
// For one condition, as "key=value". It is not added twice.
bool conditions_are_in_name(const Series *series, const char *pair);
void conditions_add_to_name(Series *series, const char *pair);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConditionSurvey, condition_survey_free)
