// Applies SuperBench's diagnosis rules to every node of a fleet.
#pragma once

#include "tracker/formats/superbench/raw_data.h"
#include "tracker/rules/engine/baseline_file.h"
#include "tracker/rules/engine/engine.h"

typedef struct {
    const RawNode *raw;
    bool defective;
    guint missing_count; // of the metrics that any rule selects
    // The rest is empty unless the node is defective.
    char *categories; // sorted, joined by commas
    char *details;    // the same, in SuperBench's words
    GArray *findings; // RuleFinding: one for each detail, in the order of the rules
} NodeDiagnosis;

// How the rules use one column.
typedef struct {
    bool selected;
    const Rule *judge; // the last rule to give it to a criterion, or NULL
    bool under_value;  // some `value` rule selects it
    double baseline;   // NAN if there is none
} ColumnUse;

typedef struct {
    const RawData *data;
    const GPtrArray *rules;
    Engine *engine;
    ColumnUse *columns;   // for each column of the data
    NodeDiagnosis *nodes; // for each node, in the data's order
    guint defective_count;
    guint incomplete_count; // nodes that are accepted although they lack a selected metric
    guint unmatched_count;  // patterns that select nothing
    GPtrArray *warnings;
} Diagnosis;

// Borrows the data and the Rules. `baselines` may be NULL if no `variance` rule finds a value.
Diagnosis *diagnosis_run(const RawData *data, const GPtrArray *rules, const BaselineFile *baselines,
                         GError **error);
void diagnosis_free(Diagnosis *diagnosis);

// What the column's last rule gave its criterion on this node, or NAN.
double diagnosis_cell(const Diagnosis *diagnosis, const NodeDiagnosis *node, guint column);
// The names of the selected metrics that the node lacks. They are borrowed.
GPtrArray *diagnosis_missing(const Diagnosis *diagnosis, const NodeDiagnosis *node);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Diagnosis, diagnosis_free)
