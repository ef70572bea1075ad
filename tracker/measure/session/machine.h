// The class of hardware that results are stored under.
#pragma once

#include "runners/host.h"
#include "store/records.h"

// Without `name`, one made from the hardware, such as "x86_64-amd-epyc-7763-4cpu". Stored
// history is found by this name, so the way it is made must never change.
Machine *machine_of_host(const Host *host, const char *name);
