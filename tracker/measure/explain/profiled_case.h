// One case that is being explained: its two builds, and the runs that they have had.
#pragma once

#include "runners/profiler.h"
#include "tracker/measure/explain/explanation.h"

// For each side, the chance that noise alone is taken for a difference.
#define EXPLAIN_ALPHA 0.005

typedef struct {
    Pairs pairs;
    CaseExplanation *finding;        // borrowed
    GArray *runs[SIDE_COUNT];        // a LaunchResult for each run without a profiler
    GPtrArray *profiles[SIDE_COUNT]; // the i-th of each side are one pair, as for `runs`
    double period_s;
    double spent_s;
} ProfiledCase;

// Takes over the targets.
ProfiledCase *profiled_case_new(Target *base, Target *head, CaseExplanation *finding);
void profiled_case_free(ProfiledCase *profiled_case);

// One pair without a profiler. Unless `keep`, it is a warm-up.
bool profiled_case_time_pair(ProfiledCase *profiled_case, bool keep, GError **error);

typedef double (*RunReading)(const LaunchResult *run);
double run_elapsed_s(const LaunchResult *run);
double run_cpu_s(const LaunchResult *run);
double run_user_s(const LaunchResult *run);
double run_system_s(const LaunchResult *run);
// Over the pairs without a profiler, of which there must be one.
TrimmedShift profiled_case_shift(const ProfiledCase *profiled_case, RunReading read);

// Whether the profiled runs can share one CPU, and so its noise, as they would in `compare`.
bool profiled_case_may_overlap(const ProfiledCase *profiled_case);
// One pair under the profiler; overlapped, if the finding says so. A program that fails only there
// sets the finding's `failure`.
bool profiled_case_profile_pair(ProfiledCase *profiled_case, const ProfilerState *state,
                                Launcher *second_launcher, GError **error);

// A folder for a tool's files, outside the user's tree. Its cleanup removes it.
typedef char ScratchFolder;
ScratchFolder *scratch_folder_new(GError **error);
void scratch_folder_free(ScratchFolder *folder);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScratchFolder, scratch_folder_free)
