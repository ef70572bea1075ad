// Counts events in a program and all that it starts, in user space.
#pragma once

#include "runners/meters.h"

typedef struct {
    int fds[METER_COUNT]; // negative for one that is not counted
} Counting;

// Before the program starts. Bit N of `wanted` asks for meter N.
Counting counting_start(uint32_t wanted);

// After all of it has ended. A meter that was not wanted, or that the machine lacks, gives 0.
void counting_finish(const Counting *counting, double counts[METER_COUNT]);
