// Turns rows of the store's tables back into records. Private to store/.
//
// Each ROWS_ macro begins a SELECT whose columns the function below it expects.
#pragma once

#include "store/connection.h"

#define NOT_RETRACTED(id) "NOT EXISTS (SELECT 1 FROM retractions WHERE target = " id ")"

#define COMMIT_COLUMNS "commits.id, parents, date_s, subject, author"
#define ROWS_OF_COMMITS "SELECT " COMMIT_COLUMNS " FROM commits "
Commit *row_to_commit(const Query *row, GError **error);

#define ROWS_OF_RUNS                                                                               \
    "SELECT " COMMIT_COLUMNS ", name, architecture, cpu_model, gpu_model, cpu_count, sequence, "   \
    "origin, dirty, time_us, load, details, runs.id, tree, batch, partner, workload, host, "       \
    "kernel, compiler, flags, governor, failure, log_tail FROM runs "                              \
    "JOIN commits ON commits.key = commit_key JOIN machines ON machines.key = machine_key "
// With its measurements.
Run *row_to_run(const Query *row, GError **error);

#define ROWS_OF_ACCEPTANCES                                                                        \
    "SELECT id, commit_id, series_pattern, reason, author, time_us, up_to FROM acceptances "
Acceptance *row_to_acceptance(const Query *row);

#define ROWS_OF_RETRACTIONS "SELECT id, target, reason, author, time_us FROM retractions "
Retraction *row_to_retraction(const Query *row);

#define ROWS_OF_SERIES                                                                             \
    "SELECT key, machine, benchmark, variant, params, metric, index_label, measurement_count "     \
    "FROM series "
StoredSeries *row_to_series(const Query *row, GError **error);
void stored_series_free(StoredSeries *stored);

// A Record that owns its one member.
typedef struct {
    Run *run;
    Acceptance *acceptance;
    Retraction *retraction;
} LoadedRecord;

bool loaded_record_read(Store *store, int64_t sequence, const char *kind, LoadedRecord *loaded,
                        GError **error);
void loaded_record_clear(LoadedRecord *loaded);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LoadedRecord, loaded_record_clear)
