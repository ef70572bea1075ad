// A plain shell, or a CI system that paceline does not know: git alone says what the job is about.
#include "tracker/pipeline/job.h"

const CiProvider shell_provider = {.name = "shell"};
