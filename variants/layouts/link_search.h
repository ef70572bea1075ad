// Which link of a build made one of its files, be that installed, moved or stripped since.
#pragma once

#include "variants/layouts/replay.h"

// `path` is from the top of the checkout. NULL if no link gave the code that the file has.
const LinkCall *link_search(Replay *replay, const char *path);
