// The object files of one link, made ready to be given in any layout.
#pragma once

#include "variants/layouts/replay.h"

typedef struct Objects Objects;

Objects *objects_new(Replay *replay);
void objects_free(Objects *objects);

// Whether it is code for the link-time optimiser, which the linker cannot use by itself.
bool object_is_intermediate(GBytes *content);

// Takes note of one, and passes over any other file. False if it would need compiling again, and
// no call is on record that made it alone.
bool objects_add(Objects *objects, GBytes *content);
// After the last of them.
void objects_map(Objects *objects);

// Any other content comes back as it is.
GBytes *objects_lay_out(const Objects *objects, GBytes *content, int layout);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Objects, objects_free)
