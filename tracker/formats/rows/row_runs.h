// Gathers the rows of paceline's own CSV or JSON lines into runs.
//
// Rows that agree on the commit, the machine and every other fact of a run are one run, wherever
// they stand. Runs go to the sink in the order of their first rows: as soon as they have the rows
// that they announce, or when more than ROW_RUNS_HELD_MIB are waiting, or at the end. A row
// whose run has gone to make room is refused.
#pragma once

#include "tracker/formats/rows/row_cells.h"

#define ROW_RUNS_HELD_MIB 64

typedef struct RowRuns RowRuns;

RowRuns *row_runs_new(const TextInput *input, ImportSink *sink);
void row_runs_free(RowRuns *runs);

// `value` is NAN if the row has none.
bool row_runs_add(RowRuns *runs, const RowCells *row, double value, GError **error);
// Warns that a column is not read.
void row_runs_pass_over(RowRuns *runs, const char *heading, guint line);
// Before a row is added: its cell in such a column, which may be a condition.
void row_runs_set_cell(RowRuns *runs, const char *heading, const char *cell);
// Forgets those of the row before, where rows need not have the same columns.
void row_runs_clear_cells(RowRuns *runs);
bool row_runs_finish(RowRuns *runs, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RowRuns, row_runs_free)
