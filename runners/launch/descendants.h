// The processes that descend from the helper. It is their subreaper, so one that loses its
// parent becomes the helper's child, whatever session or group it has moved to.
#pragma once

#include "runners/launch_protocol.h"

#include <sys/types.h>

// Reaps whatever has exited, adding its usage to `reply`. True once `program` is among them.
bool descendants_reap(pid_t program, bool measure_queueing, LaunchReply *reply);

// Asks the program to end, and waits a few seconds for that.
void descendants_ask_to_end(pid_t program, LaunchReply *reply);

// Kills and reaps every descendant, adding their usage to `reply`.
void descendants_end(pid_t program, LaunchReply *reply);
