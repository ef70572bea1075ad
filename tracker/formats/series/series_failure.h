// Why one series of a run failed while the others did not. It is kept among the run's details.
#pragma once

#include "store/records.h"

void series_failure_set(Run *run, const Series *series, const char *cause);
// The cause for that series, else for the whole run; "" if none is known.
const char *series_failure(const Run *run, const Series *series);
