// Makes one Case from the settings that apply to it.
#pragma once

#include "variants/plan/plan.h"

typedef struct {
    const Settings *top;
    const ConfigEntry *variant;
    const ConfigEntry *benchmark;
    const Settings *flags;
} CaseSources;

// The sources' settings, the weakest first and NULL-terminated.
typedef struct {
    const Settings *of[5];
} CaseLayers;

CaseLayers case_layers(const CaseSources *sources);

// `build`, `directory`, `env` and `setup` come from `building`, and the rest from `sources`.
// `params` is copied. `cpu_order` lists the CPUs that the job may use, in the order in which `pin:
// true` takes them.
Case *case_new(const CaseSources *sources, const CaseSources *building, const char *const *params,
               IntegerList cpu_order, GError **error);
