// Finds the changes that no level explains: a steep climb, or a much noisier stretch.
#pragma once

#include "tracker/stats/segmentation/staircase.h"

// Gives a stair of its own to each run of outliers on one side that is too long to be chance.
void excursions_lift(const Scaled *scaled, Staircase *staircase);
