// From a case of the plan to its build, its environment and the hashes that identify its work.
#pragma once

#include "tracker/measure/session/source.h"

// The build, which the session keeps and shares among cases. It may have failed.
const Build *recipe_build(Session *session, const Case *item, const Source *source, GError **error);

// Runs the benchmark's `generate`, unless that has been done. The session keeps the result.
const Build *recipe_generate(Session *session, const Case *item, const Build *build,
                             GError **error);
// Whether the scripts that `generate` names, if any, are in this build as in the working tree.
bool recipe_has_todays_generator(const Session *session, const Case *item, const Build *build);

// The environment of a run, given the one that its build left.
GStrv recipe_run_environment(const Session *session, const Case *item, const char *const *envp);
// The PACELINE_ variables, as KEY=VALUE.
GStrv recipe_variables(const Session *session, const Case *item, const Source *source);

// The folder that `dataset` and reference files are relative to.
const char *recipe_config_directory(const Session *session);

// What the program is asked to do: its command, parameters and input.
char *recipe_workload_hash(Session *session, const Case *item, GError **error);
// A dataset that takes the place of other content in this source, or NULL.
char *recipe_changed_dataset(Session *session, const Case *item, const Source *source);
// How it is built, started and read, as far as the config says.
char *recipe_hash(const Case *item);
