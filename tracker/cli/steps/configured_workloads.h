// Which workloads the config in force would run, for a commit that has runs of others as well.
#pragma once

#include "tracker/analysis/check/check.h"
#include "tracker/cli/steps/workspace.h"

// Makes `request` prefer them.
void configured_workloads_prefer(CheckRequest *request, Workspace *workspace);
