// What the `result` commands share: SuperBench's options, and the one file that each writes.
#pragma once

#include "tracker/cli/options/arguments.h"
#include "tracker/cli/output/output_file.h"
#include "tracker/report/text/json.h"

extern const Option raw_data_options[];    // --data-file
extern const Option result_file_options[]; // --output-dir, --decimal-place-value

typedef enum {
    RESULT_EXCEL,
    RESULT_MARKDOWN,
    RESULT_HTML,
    RESULT_JSON,
    RESULT_JSON_LINES,
} ResultFormat;

typedef struct {
    const char *stem;    // of the file's name
    ResultFormat format; // unless --output-file-format says otherwise
    ResultFormat last;   // that option takes the formats up to this one
    const char *rule_option;
} ResultKind;

typedef struct {
    const char *data_path;
    const char *rule_path;
    ResultFormat format;
    int decimals;
    char *path;
    OutputFile output;
} ResultFile;

// Checks the options, and touches nothing.
bool result_file_plan(ResultFile *file, const ResultKind *kind, const Arguments *arguments,
                      GError **error);
// Creates the folder and opens `output`, which the caller finishes.
bool result_file_open(ResultFile *file, GError **error);
// For a writer that opens the file itself: the name of what `output` is writing to.
const char *result_file_open_name(const ResultFile *file);
void result_file_clear(ResultFile *file);

// Prints the warnings, then one of these, each with the file's path: `text`, or `json` if not NULL.
void result_file_report(const ResultFile *file, const GPtrArray *warnings, const GString *text,
                        json_object *json);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ResultFile, result_file_clear)
