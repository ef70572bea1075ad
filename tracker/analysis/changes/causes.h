// Tells the steps that a machine made from those that the code made.
#pragma once

#include "tracker/analysis/changes/changes.h"

// Sets the cause of the group and of its changes. `series` are all those of its machine.
void causes_weigh_machine(ChangeGroup *group, SeriesChanges *const *series, guint count);
// What another machine saw too is the code's.
void causes_cross_check(GPtrArray *groups);
