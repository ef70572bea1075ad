// Makes records of the cells in a row of paceline's own CSV or JSON lines.
#pragma once

#include "tracker/formats/export/export_columns.h"
#include "tracker/formats/import/collector.h"

// Everything is borrowed.
typedef struct {
    const char *cells[COLUMN_COUNT]; // "" for none; pairs as export_pairs_join writes them
    const char *file;
    guint line;
} RowCells;

void row_cells_init(RowCells *row, const char *file, guint line);

// What a row says of its series.
typedef struct {
    Label label; // borrows from the cells, and from `params`
    GStrv params;
    Status status;
    int layout;
    PairedChange paired; // its `change` is NAN if the row has none
} RowSeries;

bool row_cells_series(const RowCells *row, RowSeries *series, GError **error);
// Sets all that the row says of its run, its commit and its machine, but for the run's id.
bool row_cells_fill_run(const RowCells *row, Run *run, GError **error);
// Leaves `*time_us` as it is if the cell is empty.
bool row_cells_time(const RowCells *row, Column column, int64_t *time_us, GError **error);
// A whole number from 0; an empty cell is 0.
bool row_cells_count(const RowCells *row, Column column, int *count, GError **error);
// Gives those in the row to the sink.
bool row_cells_take_acceptances(const RowCells *row, ImportSink *sink, GError **error);

// Whether the row's `run` is the id of a record, and not a user's name for a repetition.
bool row_cells_have_run_id(const RowCells *row);
// Whether the row comes from a store, so that its unit and its commit are as that store had them.
bool row_cells_are_stored(const RowCells *row);
