// Warnings that a measurement is not what the config meant it to be.
#pragma once

#include "tracker/measure/target/target.h"

// Among the Targets of one benchmark: variants that were built differently into the same program.
void warn_of_builds(const GPtrArray *targets);

// Before a target is timed: it asks for more CPUs than there are.
void warn_of_cpus(const Target *target);

// After: its threads used one CPU between them.
void warn_of_threads(const Target *target);
// After: it is a point of a sweep, and lacks the metric that `scaling` names.
void warn_of_scaling(const Target *target);
// After: something has written to its dataset, unwatched or by the dataset's own path.
void warn_of_datasets(const Target *target);
