// Timing several targets in rounds, in each of which every one of them runs once.
#pragma once

#include "runners/cpu_claim.h"
#include "tracker/measure/target/target.h"

// Random, so that no variant always follows the same one, but never one twice in a row.
void rounds_shuffle(GPtrArray *order);

// After the warm-ups, with `round` from 0. A starved run is made again, up to as many times in all
// as the case has `repetitions`. `*claim` holds its CPUs, for the next sample or for the caller to
// free.
bool rounds_take_sample(Target *target, int round, int padding, CpuClaim **claim, GError **error);

// After the last round: sets its run aside if it was disturbed, and warns of what the samples show.
void rounds_finish(Target *target);
