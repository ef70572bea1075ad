// A renamed benchmark continues the history of its old names. For history.c.
#pragma once

#include "tracker/history/history.h"

// Whether the query chooses this series under its benchmark's new name.
bool history_aliases_select(const HistoryQuery *query, const StoredSeries *stored);

// Moves the results of each old name to the new one, unless the old one is still being measured.
// Series may be left without results.
void history_aliases_merge(History *history, const HistoryQuery *query);
