// Speed-up moves with the time of the reference too, but a faster run on one thread is no
// regression. So it is judged only by as much of its change as the point's own time bears out.
// It then never regresses alone, and adds nothing to the rate of false alarms.
#pragma once

#include "tracker/rules/judge/judge.h"

// Narrows the comparison of each derived series to that part, keeps the whole for display, and
// passes on to it the acceptance or the mute of the point's time.
void scaling_blame_points(const GPtrArray *evidence, const Judge *judge, const Config *config);
