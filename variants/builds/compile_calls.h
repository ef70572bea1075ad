// The compiler and the flags of a build, from the calls in its record.
#pragma once

#include "variants/builds/build_record.h"

// The BuildSteps that call a compiler, without the trials of a `configure`. They are borrowed.
GPtrArray *compile_calls_of(const BuildRecord *record);

// The compiler of one call, behind any ccache, as a text of the record.
const char *compile_call_compiler(const BuildStep *call);
// Those of its flags that may change the code, in their order. They are borrowed.
GPtrArray *compile_call_flags(const BuildStep *call);

// The flags of most calls, then any others. "" if there are none.
char *compile_calls_flags(const GPtrArray *calls);

// Sets `*version` to the first line of what the compiler of most calls says to --version, or to "".
// It runs with all of `spec` but its argv and log. False only with a RUNNER_ERROR.
bool compile_calls_version(const GPtrArray *calls, const char *root, Launcher *launcher,
                           LaunchSpec spec, char **version, GError **error);
