// The text that a check or a metric reads: what a run printed, or a file that it wrote.
#pragma once

#include "runners/launcher.h"
#include "tracker/formats/text/number_reader.h"

// The fault of the program that was run, never of paceline.
#define OUTPUT_ERROR (g_quark_from_static_string("paceline-output-error"))

typedef struct {
    const LaunchResult *result;
    const char *directory;    // where the run started
    GHashTable *files_before; // from output_note_file
    GPtrArray *skipped; // if not NULL, takes the names of the cases that a harness did not run
} Output;

// A file's name may be a pattern such as `HPCG-*.txt`, for a program that puts the time in it.
//
// Before a run: adds the file's state to `before`, so that one left by an earlier run cannot pass
// for new. The table owns its texts.
void output_note_file(GHashTable *before, const char *directory, const char *file);

// `file` if it is not NULL, else stdout and, if `with_stderr`, stderr after it.
GBytes *output_read(const Output *output, const char *file, bool with_stderr, GError **error);

// All of `text` as a finite number, as C or Fortran prints it, or with its thousands set off. The
// rest of `output` settles what `1,234` means, and `*mark`, unsettled at first, remembers that.
bool output_parse_number(const char *text, GBytes *output, DecimalMark *mark, double *value,
                         GError **error);
