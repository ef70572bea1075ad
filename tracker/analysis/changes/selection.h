// Which changes get shown. Every series is analysed first, since each is evidence about its
// machine.
#pragma once

#include "tracker/analysis/changes/changes.h"

// With fewer points a series seldom shows its noise well enough to tell a step from it.
#define FEWEST_TELLING_POINTS 6

typedef struct {
    SeriesFilter filter;
    bool omit_incidental;
    double least_size;
    int limit; // of points from a series' end

    guint series_count;  // that were chosen
    guint short_count;   // of those, with fewer than FEWEST_TELLING_POINTS
    guint omitted_count; // changes of incidental series
} ChangeSelection;

// Takes the changes that are not chosen out of the groups, and adds to the three counts.
void change_selection_apply(ChangeSelection *selection, Changes *changes);
