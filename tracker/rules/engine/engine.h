// The one evaluator of rules, over a table of named values for one machine or node.
//
// An Engine matches the rules' patterns against the column names once and then never changes,
// so threads may share it. Each thread needs an Outcome of its own, which it can reuse.
#pragma once

#include "tracker/rules/engine/rule.h"

// The category of a missing metric.
#define MISSING_CATEGORY "FailedTest"

typedef struct Engine Engine;

// Borrows the Rules and the names, which must outlive it.
Engine *engine_new(const GPtrArray *rules, const char *const *columns, guint column_count);
void engine_free(Engine *engine);

// The columns that a rule selects, as guint in ascending order.
const GArray *engine_selected(const Engine *engine, const Rule *rule);
// Adds a sentence, with the nearest names, for each pattern that selects nothing.
void engine_warn_unmatched(const Engine *engine, GPtrArray *warnings);

// How a value stands to its baseline, for a `variance` rule.
typedef struct {
    double baseline; // NAN if there is none to use
    double change;   // what the criterion is given
    bool doubtful;   // it may be noise, so the rule does not fire
} Deviation;

typedef Deviation (*DeviationSource)(const Rule *rule, guint column, double value,
                                     const void *context);

// SuperBench's source: (value - baseline) / baseline, with none if that is 0 or NAN. `baselines`
// is an array of double, one for each column.
Deviation deviation_from_baselines(const Rule *rule, guint column, double value,
                                   const void *baselines);

typedef enum {
    FINDING_VIOLATION,   // the criterion holds for a column
    FINDING_MISSING,     // a selected column has no value here
    FINDING_UNMATCHED,   // a pattern of a `failure_check` finds no column
    FINDING_COMBINATION, // the criterion of `multi_rules` holds
    FINDING_NO_BASELINE, // a `variance` rule has a value and nothing to compare it with
} RuleFindingKind;

typedef struct {
    RuleFindingKind kind;
    const Rule *rule;
    const char *subject;  // the column's name, the pattern's text, or the rule's name
    const char *category; // that this finding adds; "" for none
    guint column;         // if the subject is a column
    double value;         // for a violation, as are the next two
    double baseline;      // NAN unless the rule is `variance`
    double x;             // what the criterion was given
} RuleFinding;

// What the last rule to judge a column gave its criterion.
typedef struct {
    const Rule *rule; // NULL if none did
    double x;
} Cell;

typedef struct {
    GArray *findings; // RuleFinding, in the order of the rules; two rules may find the same thing
    bool defective;   // a rule that is not stored counted something
    Tally *tallies;   // for each rule, by position
    Cell *cells;      // for each column
} Outcome;

Outcome *outcome_new(const Engine *engine);
void outcome_free(Outcome *outcome);

// Runs the rules in order, and replaces what `outcome` held. `values` has one number for each
// column, NAN where it is missing.
void engine_evaluate(const Engine *engine, const double *values, DeviationSource deviation,
                     const void *context, Outcome *outcome);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Outcome, outcome_free)
