// Puts together the changes that happened together.
#pragma once

#include "tracker/analysis/changes/changes.h"

// Appends the groups of these series, which are one machine's or one file's, oldest first.
void change_groups_add(GPtrArray *groups, SeriesChanges *const *series, guint count);
void change_group_free(ChangeGroup *group);
