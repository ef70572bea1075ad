// Times one fixed program against itself, by each method of pairing, to see this machine's noise.
#pragma once

#include "runners/launcher.h"

typedef enum {
    NOISE_SOLO,
    NOISE_ONE_CORE,
    NOISE_SOLO_TWO_CPUS, // this and the next only where there are two CPUs
    NOISE_SLICES,
    NOISE_METHOD_COUNT,
} NoiseMethod;

typedef struct {
    GArray *log_ratios[NOISE_METHOD_COUNT]; // a double for each pair
    double spent_s[NOISE_METHOD_COUNT];
    GArray *solo_times_s;
} Noise;

// The methods take turns for about `budget_s` in all, and for a few pairs at least.
Noise *noise_measure(const cpu_set_t *cpus, double budget_s, GError **error);
void noise_free(Noise *noise);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Noise, noise_free)
