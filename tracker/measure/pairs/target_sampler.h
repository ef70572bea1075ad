// Pairs of runs of two real programs. The whole solo runs become their samples.
#pragma once

#include "tracker/measure/pairs/sampler.h"
#include "tracker/measure/target/target.h"

// Its series are the head's measurements, in their order.
typedef struct {
    Sampler sampler;           // first, so that its functions find the rest
    Target *sides[SIDE_COUNT]; // the base may be NULL
    GArray *runs[SIDE_COUNT];  // a LaunchResult for each pair of samples
    bool times_identical;      // even if both sides run the same bytes
    bool limits_hangs;         // the sides should take about as long
    bool narrows;              // its harness has not failed to leave cases out
    int warm_ups;              // so far
    double solo_pair_s;        // how long the latest whole one took
    GArray *noise;             // KnownNoise for each series; read on demand
} TargetSampler;

// Takes over the targets.
TargetSampler *target_sampler_new(Target *base, Target *head);
void target_sampler_free(TargetSampler *pairs);

bool target_sampler_both_ok(const TargetSampler *pairs);

// One warm-up of each side. The driver runs those that are still due.
bool target_sampler_warm_up(TargetSampler *pairs, GError **error);
