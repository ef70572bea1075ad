// From the command line to a probe of the GPUs that is stored and judged.
#pragma once

#include "tracker/cli/steps/workspace.h"
#include "tracker/report/text/json.h"
#include "tracker/rules/verdict/summary.h"

typedef struct {
    Run *run;
    Summary *summary; // of this run alone
} Probed;

// Obeys --probe, --input, --machine and `check_options`. A NULL revision means the working tree.
bool probing_run(Workspace *workspace, const char *revision, Probed *probed, GError **error);
void probed_clear(Probed *probed);
json_object *probed_to_json(const Probed *probed);
// The cards and the verdicts, without the warnings.
void probed_print(const Probed *probed);

// These two do nothing unless the config has `gpu`, nor under --benchmark. A probe that cannot
// run is part of the verdict and no error, so that the times are still reported.

// For `run`. It prints the cards and the verdict, or puts them in `result` if that is not NULL.
ExitCode probing_after_timing(Workspace *workspace, const char *revision, json_object *result,
                              GError **error);
// For `ci`. It probes at the summary's head, and adds the verdicts and a note for each card.
bool probing_add_to_summary(Workspace *workspace, Summary *summary, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Probed, probed_clear)
