// Static libraries in the format of GNU ar, thin ones too.
#pragma once

#include <glib.h>
#include <stdbool.h>

bool archive_is(GBytes *bytes);

// Gives the new content of a member. In a thin archive `content` is NULL, and `name` is the path of
// the member from the archive's folder.
typedef GBytes *(*MemberMapper)(const char *name, GBytes *content, void *data);

// An archive that is not thin, with each member replaced and the same index. NULL if it is damaged.
GBytes *archive_map(GBytes *archive, MemberMapper map, void *data);
