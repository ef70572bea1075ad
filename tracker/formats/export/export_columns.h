// The columns that `export` writes and `import` reads. docs/store.md says what they mean.
#pragma once

#include <glib.h>

// The first fifteen are the contract. Columns may be added at the end only.
// clang-format off
#define EXPORT_COLUMNS(X)                                                                          \
    X(commit) X(machine) X(name) X(benchmark) X(variant) X(threads) X(metric) X(value) X(unit)     \
    X(time) X(run) X(status) X(better) X(params) X(index) X(outcome) X(gates) X(dirty) X(origin)   \
    X(run_time) X(batch) X(partner) X(workload) X(tree) X(host) X(kernel) X(compiler) X(flags)     \
    X(governor) X(load) X(failure) X(details) X(parents) X(commit_time) X(subject) X(author)       \
    X(architecture) X(cpu_model) X(gpu_model) X(cpu_count) X(run_rows) X(acceptances)          \
    X(layout) X(paired)
// clang-format on
#define COLUMN_CONSTANT(name) COLUMN_##name,

typedef enum {
    EXPORT_COLUMNS(COLUMN_CONSTANT) COLUMN_COUNT
} Column;

const char *export_column_name(Column column);
// In any case, and with a space or nothing for an underscore. COLUMN_COUNT if there is none.
Column export_column_named(const char *name);

// `key=value;key=value` from keys and values in turn, which end in NULL.
char *export_pairs_join(const char *const *pairs);
// The reverse; NULL if a part has no `=`.
GStrv export_pairs_split(const char *text);

// The keys of the column `paired`, and their members of a PairedChange. A NULL name ends them.
typedef struct {
    const char *name;
    glong offset;
} PairedField;
extern const PairedField paired_fields[];
