// Times are stored in s and sizes in B; every other unit is kept as it came.
#pragma once

#include "store/records.h"

typedef struct {
    const char *name; // "s", "B", "%", "cycles", or the unit that was asked about
    double times;     // a value is stored as value * times / over, which is exact where it can be
    double over;
} StoredUnit;

// A time or size for each operation (`ns/op`, `B/iter`) counts as a time or size. `kB` and `Kbyte`
// are 1000 bytes; `KiB` and GNU time's `kbytes` are 1024.
StoredUnit stored_unit_for(const char *unit);
// For a config's metric, whose rules and history are in its unit: only the common spellings count.
StoredUnit stored_unit_for_config(const char *unit);
double stored_unit_convert(const StoredUnit *unit, double value);

// How to express values of one unit in another: `MB/s` in `Gbyte/second`, `MHz` in `GHz`. False if
// they are of unlike dimensions. The result's name is `to`.
bool stored_unit_between(const char *from, const char *to, StoredUnit *conversion);

// The unit without prefixes in which `unit` and its like can all be expressed: `B/s` for `MB/s`.
// It is interned.
const char *stored_unit_plain(const char *unit);

// For a file that does not say: rates are better higher, times and sizes lower, and otherwise the
// metric's name decides ("hit rate", "utilization"). Lower if nothing tells.
Better stored_unit_better(const char *unit, const char *metric);

// The same, unless `stated`, which may be NULL, is "lower" or "higher".
Better stored_unit_direction(const char *stated, const char *unit, const char *metric);
