// A renamed benchmark continues the history of its old names.
#pragma once

#include "tracker/history/history.h"

// `renamed` borrows from `series` and the config. False if the benchmark is nobody's old name.
bool history_aliases_rename(const Config *config, const Series *series, Series *renamed);

// Moves the results of each old name to the new one, unless the old one is still being measured.
// Series may be left without results.
void history_aliases_merge(History *history, const HistoryQuery *query);
