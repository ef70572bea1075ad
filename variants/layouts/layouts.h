// Code layouts: the programs and libraries of a build, linked again with their functions in other
// places, so that a verdict is about the change and not about where a loop happens to lie.
#pragma once

#include "variants/builds/build.h"

// They count from 1. Layout 0 is the build as it is.
#define LAYOUT_COUNT 4

// Derives them for those of the `paths`, a set of files from the top of the checkout, that the
// build linked. Bit N of `*layouts` is set if all of those have layout N, so it may be 0. False
// only with a RUNNER_ERROR.
bool layouts_derive(Builder *builder, const Build *build, GHashTable *paths, unsigned *layouts,
                    GError **error);

// Puts that layout in the place of each file that has it, and the build's own in the others'.
bool layouts_select(const Build *build, int layout, GError **error);

// The layout of the run with this number, from 0, among a set that may be empty.
int layouts_for_run(unsigned layouts, unsigned run);
