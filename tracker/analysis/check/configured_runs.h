// Which stored runs did the work that the config in force would do.
#pragma once

#include "variants/config/config.h"

// The set of those among the Runs, whatever their threads and ranks. It is empty where the config
// runs nothing, or its datasets are not under `top`.
GHashTable *configured_runs(const Config *config, const char *top, const GPtrArray *runs);
