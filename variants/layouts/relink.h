// Links a program or a shared library of a build again, with its code in other places.
#pragma once

#include "variants/layouts/replay.h"

// Leaves each layout that links in `folder`, under its number.
void relink_layouts(Replay *replay, const LinkCall *link, const char *folder);
// What the link gave, before anything else touched it. NULL if it does not link.
GBytes *relink_as_built(Replay *replay, const LinkCall *link);
