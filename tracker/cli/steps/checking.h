// From the command line to the summary of stored runs, for the commands that show or post it.
#pragma once

#include "tracker/cli/steps/workspace.h"
#include "tracker/rules/judge/judge.h"

extern const Option check_options[]; // --threshold, --rule-file, --baseline-file

// The config's rules and those that `check_options` name.
Judge *checking_judge(const Arguments *arguments, const Config *config, GError **error);

// Also obeys `selection_options`. A NULL revision means the working tree.
Summary *checking_summary(Workspace *workspace, const char *revision, GError **error);
