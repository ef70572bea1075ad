// A verdict as Markdown, for comments, job summaries and files.
#pragma once

#include "tracker/report/summary/published_summary.h"

#define MARKDOWN_SMALLEST_LIMIT 8000

// At most `max_bytes`, which is no less than the smallest limit. Rows are dropped from the least
// urgent upwards, so unchanged ones go first, and the text says how many.
char *markdown_report(const PublishedSummary *published_summary, size_t max_bytes);
