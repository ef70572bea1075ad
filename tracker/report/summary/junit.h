// A verdict as JUnit XML: a test case for each row.
#pragma once

#include "tracker/rules/verdict/summary.h"

// A regression is a failure and a failed measurement an error. `new` and `inconclusive` rows are
// skipped, or errors under `strict`.
char *junit_report(const Summary *summary, bool strict);
