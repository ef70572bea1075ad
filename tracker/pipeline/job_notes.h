// What a CI job's summary says beyond that of `compare`.
#pragma once

#include "tracker/pipeline/base.h"

// Why this base was chosen, and whether the head was a test merge.
void job_notes_add_choice(const BaseChoice *choice, Summary *summary);
// How to let a slowdown through, if one fails the job.
void job_notes_add_next_steps(const BaseChoice *choice, Summary *summary);
