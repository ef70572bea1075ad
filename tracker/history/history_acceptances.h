// Lays acceptances over a History. For loader.c.
#pragma once

#include "tracker/history/history.h"

// Fills `landings`, and sets `accepted` in each line's first point that has an acceptance's commit
// in it, measured or not.
bool history_lay_acceptances(History *history, const HistoryQuery *query, GError **error);
