// Which series a command that lists them was asked for.
#pragma once

#include "store/records.h"

// Everything is borrowed. A NULL member lets every series through.
typedef struct {
    const char *machine;
    const char *const *benchmarks; // NULL-terminated, as are the variants
    const char *const *variants;
    const GRegex *pattern; // found anywhere in the name, or the very text of the name
} SeriesFilter;

bool series_filter_selects(const SeriesFilter *filter, const char *machine, const Series *series);
// By the pattern alone.
bool series_filter_matches(const SeriesFilter *filter, const char *name);
