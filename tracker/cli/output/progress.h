// Shows on stderr what measuring is doing: a bar on a terminal, else a line for each activity.
#pragma once

#include "tracker/measure/session/observer.h"

typedef struct ProgressDisplay ProgressDisplay;

ProgressDisplay *progress_display_new(void);
// Takes the bar away, as must be done before results are printed.
void progress_display_clear(ProgressDisplay *display);
void progress_display_free(ProgressDisplay *display);

Observer progress_display_observer(ProgressDisplay *display);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProgressDisplay, progress_display_free)
