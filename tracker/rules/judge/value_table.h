// Evidence laid out for the rule engine: a line for each machine, a column for each series name.
#pragma once

#include "tracker/rules/verdict/evidence.h"

typedef struct {
    const char *machine;
    const Evidence **evidence; // for each column; NULL where the machine lacks the series
    double *values;            // for each column; NAN where it is lacking or failed
    GHashTable *by_metric;     // private
} MachineLine;

typedef struct {
    GPtrArray *columns;   // names, unselected evidence aside
    GPtrArray *lines;     // MachineLine
    GHashTable *variants; // the set of their names
} ValueTable;

// Borrows the Evidence.
ValueTable *value_table_new(const GPtrArray *evidence);
void value_table_free(ValueTable *table);

// The same benchmark and metric in another variant, or NULL. Its parameters are the series' own,
// or as many of them as it has: a thread sweep is compared with a variant that has none.
const Evidence *machine_line_counterpart(const MachineLine *line, const Series *series,
                                         const char *variant);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValueTable, value_table_free)
