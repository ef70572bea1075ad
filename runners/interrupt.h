// Stopping early but in good order: on a signal, or when the command's time is up.
#pragma once

#include "base/errors.h"

#include <stdbool.h>

// From now on the first SIGINT, SIGTERM or SIGHUP only makes `interrupt_check` fail.
void interrupt_catch_signals(void);
// From now on a write beyond `ulimit -f` fails, as on a full disk, and does not kill.
void interrupt_survive_size_limit(void);
// The signal that was caught, or 0.
int interrupt_signal(void);
// How often paceline has been continued since then, as after Ctrl-Z.
int interrupt_pauses(void);

void interrupt_set_deadline(double seconds_from_now);
// INFINITY without a deadline.
double interrupt_seconds_left(void);

// False, with a RUNNER_ERROR, once a signal has come or the deadline has passed.
bool interrupt_check(GError **error);
