// Whether a run loads the shared libraries that its build made.
#pragma once

#include "variants/builds/saved_build.h"

// Fails with a BUILD_ERROR if a program that was linked with one of them loaded an installed copy.
// `root` is the checkout.
bool own_libraries_check(const SavedBuild *saved, const Trace *trace, const char *root,
                         GError **error);
