// The stored series that --series, --benchmark, --variant and --machine choose.
#pragma once

#include "store/store.h"
#include "tracker/cli/options/arguments.h"
#include "tracker/formats/series/series_filter.h"

extern const Option series_options[]; // --series

// Borrows from `arguments`.
typedef struct {
    SeriesFilter filter;
    GRegex *pattern;
} SeriesChoice;

bool series_choice_init(SeriesChoice *choice, const Arguments *arguments, GError **error);
void series_choice_clear(SeriesChoice *choice);

// Warns, naming the nearest, if the store has series but none is chosen.
bool series_choice_warn(const SeriesChoice *choice, Store *store, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesChoice, series_choice_clear)
