// The work that a case does, as far as its config and its datasets tell.
#pragma once

#include "store/records.h"
#include "tracker/history/inputs.h"
#include "variants/plan/plan.h"

typedef struct {
    char *hash;
    Inputs *inputs; // a run adds those that it is seen to read
    GPtrArray *datasets;
} Workload;

// Fails with a BUILD_ERROR if a dataset cannot be read.
Workload *workload_of_case(const Case *item, const Config *config, const char *top, GError **error);
void workload_free(Workload *workload);

// Whether the run did this work.
bool workload_fits_run(const Workload *workload, const Run *run);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)
