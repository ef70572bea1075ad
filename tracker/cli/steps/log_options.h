// The options of `import` that say where the values are in a log of no known format.
#pragma once

#include "tracker/cli/options/arguments.h"
#include "tracker/formats/import/log_patterns.h"

extern const Option log_options[];

// Leaves `*patterns` NULL without --pattern. They borrow from `arguments`.
bool log_options_read(const Arguments *arguments, LogPatterns **patterns, GError **error);
