// The changes of one series, before other series are consulted.
#pragma once

#include "tracker/analysis/changes/changes.h"

// Exactly one of the two is given. It may run on any thread.
SeriesChanges *series_changes_find(const HistorySeries *series, const FileSeries *file);
void series_changes_free(SeriesChanges *owner);

SeriesChange *series_changes_at(const SeriesChanges *owner, guint position);
