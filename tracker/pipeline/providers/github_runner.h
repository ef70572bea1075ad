// What a step hands to the GitHub Actions runner: a job summary, outputs and annotations.
#pragma once

#include "tracker/pipeline/job.h"

void github_runner_record(const Bulletin *bulletin, CiMessages *messages);
void github_runner_record_stoppage(const Stoppage *stoppage, CiMessages *messages);
