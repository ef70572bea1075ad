// A node's findings in SuperBench's words: its "Category" and its "Defective Details".
#pragma once

#include "tracker/rules/engine/engine.h"

// A copy of the Findings that count as details. A `failure_check` drops those whose words repeat,
// among its own and those of the rules before it.
GArray *details_distinct_findings(const GArray *findings, const GPtrArray *rules);

// Both are sorted and joined by commas.
char *details_join(const GArray *findings);
char *details_join_categories(const GArray *findings);
