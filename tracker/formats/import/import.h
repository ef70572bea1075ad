// Reads one file through its importer into the store.
//
// A run's id comes from its commit, its machine and its values, so importing them again adds
// nothing, however the file is named or laid out. A run that `export` wrote keeps its own id.
#pragma once

#include "store/store.h"
#include "tracker/formats/import/conditions.h"
#include "tracker/formats/import/importer.h"
#include "tracker/formats/import/renaming.h"

typedef struct EarlierImports EarlierImports;

// Everything is borrowed.
typedef struct {
    const Importer *importer; // NULL to detect the format
    const Commit *commit;
    bool commit_is_given;
    const char *machine;   // replaces those that the file names; NULL to keep them
    const char *benchmark; // for a file that names none, or NULL
    const char *into;      // the config's benchmark whose `format` these results are of, or NULL
    const char *variant;   // of that benchmark; NULL for the default
    RenamingRequest renaming;
    Store *store; // inside a transaction, unless it is a dry run
    bool dry_run;
    // git's commit of a name that a file gives, or NULL to keep the name as a label.
    Commit *(*find_commit)(const char *name, void *data);
    void *find_data;
    const LogPatterns *patterns; // for the format `log`; else NULL
    ConditionSurvey *survey;     // from import_survey, or NULL
    EarlierImports *earlier;     // one for all the files of a command
} ImportRequest;

// One series, over all the machines of a file.
typedef struct {
    Series series;
    char *unit;
    Better better;
    int64_t sample_count;
    double first; // sample; NAN if there is none
    double min;   // these three only in a dry run
    double sum;
    double max;
} ImportedSeries;

typedef struct {
    char *file;
    const Importer *importer;
    GPtrArray *machines; // names, in order of appearance, as are the series
    GPtrArray *series;   // ImportedSeries
    int64_t sample_count;
    int64_t run_count;
    int64_t added_count;      // of runs that the store lacked
    int64_t failure_count;    // of measurements
    int64_t acceptance_count; // that the store lacked
    GHashTable *commits;      // the set of their ids
    GPtrArray *warnings;
    char *set_apart_by; // a condition in which it differs from an earlier import, or NULL
    GPtrArray *held;    // Runs that wait for import_store_held
} Import;

// Reads several files ahead, so that the first is named by what sets it apart from the last. NULL
// for one file. Pipes, which can be read only once, and faults are left to import_file.
ConditionSurvey *import_survey(const GPtrArray *paths, const ImportRequest *request);
// After a failure the caller rolls the store back.
Import *import_file(const char *path, const ImportRequest *request, GError **error);
// After the last file. Labels follow each other as they arrive, so the runs of a format with dates
// are held back, and stored here by date.
bool import_store_held(const GPtrArray *imports, Store *store, GError **error);
void import_free(Import *import);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Import, import_free)
