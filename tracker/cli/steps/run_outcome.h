// What `paceline run` prints as results come in, and the exit code that they add up to.
#pragma once

#include "tracker/cli/output/progress.h"
#include "tracker/cli/steps/workspace.h"
#include "tracker/measure/executors/executor.h"

typedef struct RunOutcome RunOutcome;

// Both must outlive it.
RunOutcome *run_outcome_new(const Arguments *arguments, const Executor *executor,
                            ProgressDisplay *display);
void run_outcome_free(RunOutcome *outcome);

// How many commits will be timed, where that is known.
void run_outcome_expect(RunOutcome *outcome, guint commit_count);

// What the flags ask of the executor, reporting to `outcome`.
Execution run_outcome_execution(RunOutcome *outcome);

// For a machine that has timed `head` itself: the GPU probe, if the config asks for one.
void run_outcome_add_probe(RunOutcome *outcome, Workspace *workspace, const Source *head,
                           GError **error);

// Prints the JSON, and how to go on with what is left. `stop` is the executor's error, or NULL.
ExitCode run_outcome_finish(RunOutcome *outcome, const GError *stop);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunOutcome, run_outcome_free)
