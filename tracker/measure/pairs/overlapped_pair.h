// One run of each of two targets at the same time. Such runs are never stored.
#pragma once

#include "runners/cpu_claim.h"
#include "tracker/measure/pairs/sampler.h"
#include "tracker/measure/target/target.h"

// Why these two can never be overlapped, as a static phrase; or NULL.
const char *overlapped_pair_objection(const Target *base, const Target *head);

// The CPU for two runs of the target's case to share: one of the claim's, if that has any.
cpu_set_t overlapped_pair_cpu(const Target *target, const CpuClaim *claim);

// Everything is borrowed.
typedef struct {
    Target *const *sides;
    const PairOrder *order;
    const RunSetting *setting;
    const CpuClaim *claim;
    double solo_pair_s;
} OverlappedPair;

// Sets each target's `last` and `readings`. If a run goes wrong the commit is not blamed:
// `*trouble` is then a static phrase, and otherwise NULL.
bool overlapped_pair_run(const OverlappedPair *pair, const char **trouble, GError **error);
