// An object file with its functions at the offsets of one layout.
//
// In layout s, a function starts 16 * ((the hash of its name + s) mod 4) bytes after a 64-byte
// boundary, and the object at an offset in a page that comes from its name and s. So code that two
// commits share lies alike in both, and over four layouts every loop meets every offset once.
// Alignment beyond 16 bytes is kept.
#pragma once

#include "variants/layouts/code_map.h"

// Its debug information is no longer true.
GBytes *object_layout_apply(GBytes *object, const GPtrArray *map, int layout);
