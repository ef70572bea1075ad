// Relates the points of a series to each other. For history_points.c.
#pragma once

#include "tracker/history/history.h"

// Sets the series' `latest`, and each point's `previous`, `scale`, `change`, `beside` and `marks`.
void history_links_set(HistorySeries *series, const char *profile);
