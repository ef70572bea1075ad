// The table of a diagnosis, which every file format lays out in its own way.
#pragma once

#include "tracker/superbench/analysis/diagnosis.h"

// What a file shows for an ENTRY_EMPTY.
#define EMPTY_ENTRY_TEXT "N/A"

typedef enum {
    ENTRY_EMPTY,
    ENTRY_NUMBER,
    ENTRY_BOOLEAN,
    ENTRY_TEXT,
} EntryKind;

typedef struct {
    EntryKind kind;
    double number;    // 0 or 1 for a boolean
    const char *text; // borrowed
} Entry;

typedef enum {
    FIELD_ACCEPT,
    FIELD_ISSUE_COUNT,
    FIELD_CATEGORY,
    FIELD_DETAILS,
    FIELD_METRIC,
} Field;

// How a metric is shown to people. JSON takes no notice of it.
typedef enum {
    LOOK_PLAIN,
    LOOK_ROUNDED,
    LOOK_PERCENT,
} Look;

typedef struct {
    const char *name;
    Field field;
    guint metric; // its column in the raw data
    Look look;
    bool integers; // every number that the table has in it is whole, after any rounding
} TableColumn;

typedef struct {
    const Diagnosis *diagnosis;
    bool all;        // every node with its raw values, not the defective with what was judged
    int decimals;    // of LOOK_ROUNDED and LOOK_PERCENT; 0 for all
    GPtrArray *rows; // NodeDiagnosis
    GArray *columns; // TableColumn
} DiagnosisTable;

// Borrows the diagnosis.
DiagnosisTable *diagnosis_table_new(const Diagnosis *diagnosis, bool all, int decimals);
void diagnosis_table_free(DiagnosisTable *table);

// Never rounded.
Entry diagnosis_table_entry(const DiagnosisTable *table, const NodeDiagnosis *row,
                            const TableColumn *column);
Entry entry_of_raw(const RawNode *node, guint metric);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DiagnosisTable, diagnosis_table_free)
