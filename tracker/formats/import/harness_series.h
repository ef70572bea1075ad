// How the cases of a harness are named within one benchmark: `micro/BM_sort/1024/real_time`.
#pragma once

#include "store/records.h"

// For ImportSink.benchmark, so that the metrics of a file that names no benchmark stay bare.
#define HARNESS_UNNAMED "\x1F"

// The metric that stands for a series as an importer read it.
char *harness_metric(const Series *series);
// Moves every series of the run into that benchmark and variant.
void harness_adopt(Run *run, const char *benchmark, const char *variant);
// What that makes of one series.
void harness_series_init(Series *series, const Series *own, const char *benchmark,
                         const char *variant);
