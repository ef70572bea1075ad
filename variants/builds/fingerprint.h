// Whether two runs ran the same bytes on the same input, wherever their checkouts lie.
#pragma once

#include "variants/builds/run_record.h"

// Equal for two such runs of one command. NULL if something that the run did could not be seen.
char *fingerprint_of_run(const RunFacts *facts);
