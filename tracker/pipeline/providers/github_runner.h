// What a step hands to the GitHub Actions runner: a job summary, outputs and annotations.
#pragma once

#include "tracker/pipeline/job.h"

void github_runner_record(const PublishedSummary *published_summary, CiMessages *messages);
void github_runner_record_job_error(const JobError *job_error, CiMessages *messages);
