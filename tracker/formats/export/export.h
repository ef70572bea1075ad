// Every sample of a store as a row, holding one run at a time. docs/store.md has the columns.
#pragma once

#include "store/store.h"
#include "tracker/formats/export/export_format.h"
#include "tracker/formats/series/series_filter.h"

#include <stdio.h>

// A failure of `out` is the caller's to find with ferror, and to report.
bool export_store(Store *store, const SeriesFilter *filter, const ExportFormat *format, FILE *out,
                  int64_t *row_count, GError **error);
