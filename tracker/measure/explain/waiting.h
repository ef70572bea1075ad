// The time that a program spends off the CPU, which no profile shows.
#pragma once

#include "tracker/measure/explain/profiled_case.h"

// Over the pairs without a profiler. The margin also covers what a busy machine could cause.
TrimmedShift waiting_shift(const ProfiledCase *profiled_case);
