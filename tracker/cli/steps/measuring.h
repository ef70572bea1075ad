// What the commands that build and time share: their options, and a Session made from them.
#pragma once

#include "tracker/cli/output/progress.h"
#include "tracker/cli/steps/workspace.h"
#include "tracker/measure/session/session.h"

// --build, --threads, --ranks, --warmup, --timeout, --pin, --layouts
extern const Option measuring_options[];

PlanOverrides measuring_overrides(const Arguments *arguments);
// As a shell line, the options and the program with which another command would run the same.
char *measuring_options_again(const Arguments *arguments);

// With no store: that is neither opened nor created.
bool measuring_setup(Workspace *workspace, ProgressDisplay *display, SessionSetup *setup,
                     GError **error);
// A session from such a setup, which stores what it measures.
Session *measuring_session(Workspace *workspace, const SessionSetup *setup, GError **error);
