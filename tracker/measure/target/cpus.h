// The CPUs that a target asks for, and whether it gets them.
#pragma once

#include "runners/cpu_claim.h"
#include "tracker/measure/target/target.h"

// Those that it may run on, and how many of them it keeps busy at most.
const cpu_set_t *target_allowed_cpus(const Target *target);
int target_wanted_cpus(const Target *target);

// Waits for its turn among this user's commands. A program that mostly waits claims nothing.
// `partner`, which may be NULL, runs under the same claim.
CpuClaim *target_claim_cpus(const Target *target, const Target *partner, GError **error);

// The same for a series of runs. Taking a claim costs more than the shortest programs do, so one
// that is recent and fits is kept. `*claim` may start as NULL.
bool target_renew_claim(const Target *target, CpuClaim **claim, GError **error);

// Whether its latest run spent much of its time waiting for a CPU that something else had.
bool target_was_starved(const Target *target);
