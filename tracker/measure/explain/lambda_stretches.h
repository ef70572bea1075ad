// Divides the profile of a harness whose cases are lambdas, and so have no name in it.
//
// Catch2 and nanobench instantiate a function for each lambda, and run their cases one after
// another. A stretch is the samples that follow each other under one such function.
#pragma once

#include "runners/profile.h"

// For each sample the number of its stretch, or G_MAXUINT if it is in none. The caller frees it.
guint *lambda_stretches_find(const Profile *profile, guint *count);
