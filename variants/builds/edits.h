// Lays the working tree's edits and untracked files over a checkout of its commit.
#pragma once

#include "variants/builds/build_tree.h"

// Fails with a RUNNER_ERROR.
bool edits_lay(BuildTree *tree, const TreeSources *sources, GError **error);
