// Counters that the machine lacks. Callgrind stands in for that of instructions, under a series of
// its own: `instructions:callgrind`.
#pragma once

#include "tracker/measure/target/target.h"

// After its first sample: adds that series, with one count, if it is needed and can be had. Warns
// of each counter that stays missing.
bool instruction_count_add(Target *target, GError **error);

// Counts once more. `*count` is NAN if the program fails under Callgrind.
bool instruction_count_take(Target *target, double *count, GError **error);

// The target's measurement of that series, or NULL.
const Measurement *instruction_count_of(const Target *target);
