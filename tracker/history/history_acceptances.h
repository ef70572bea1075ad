// Lays acceptances over a History.
#pragma once

#include "tracker/history/history.h"

// Sets `accepted` in each series' first point that has an acceptance's commit in it, measured or
// not. `repo` may be NULL. `warnings` gets a sentence for each acceptance that cannot be used.
bool history_mark_acceptances(History *history, const Timeline *timeline, Store *store, Repo *repo,
                              const Config *config, GPtrArray *warnings, GError **error);
