// What the driver's pairs have shown about a series.
#pragma once

#include "tracker/measure/pairs/driver.h"
#include "tracker/rules/verdict/evidence.h"

// Settles the series, and adds to `notes` the sentences that go with the result. False if the two
// sides do not both have it.
bool conclusion_of_series(PairDriver *driver, guint series, Comparison *comparison,
                          GPtrArray *notes);
