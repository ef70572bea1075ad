// The stored sweeps of a commit, or of the working tree, and their curves.
#pragma once

#include "tracker/analysis/check/check_head.h"
#include "tracker/analysis/scaling/scaling_curve.h"

typedef struct ScalingStudy {
    CheckHead head;       // the runs that `check` would judge
    const Commit *commit; // NULL if there is no curve
    GPtrArray *sweeps;
    GPtrArray *curves;                  // ScalingCurve, one for each sweep; may be empty
    GError *why_empty;                  // if no stored run fits the request; else NULL
    const struct ScalingStudy *against; // borrowed, or NULL
} ScalingStudy;

// The request needs no `judge`, and its `commit` may be NULL for none. Fails only if the store
// does. Borrows the config and the choice's metric.
ScalingStudy *scaling_study_load(const CheckRequest *request, const ScalingChoice *choice,
                                 GError **error);
// The same for the working tree at `top`, or with no HEAD to stand on, the commit stored last.
ScalingStudy *scaling_study_load_working_tree(CheckRequest request, const char *top,
                                              const ScalingChoice *choice, GError **error);
void scaling_study_free(ScalingStudy *study);

// Fails, saying what there is instead, if there is no curve or none with the chosen reference.
bool scaling_study_check(const ScalingStudy *study, const ScalingChoice *choice, GError **error);
// Sets each curve beside the same sweep of `other`.
void scaling_study_set_against(ScalingStudy *study, const ScalingStudy *other);
// For the points that failed.
ExitCode scaling_study_exit_code(const ScalingStudy *study);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScalingStudy, scaling_study_free)
