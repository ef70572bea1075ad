// Runs a command under ptrace, stopping it only where it opens files, starts programs or connects.
#pragma once

// `arguments` follow LAUNCH_WATCH; see runners/watch_protocol.h. Gives an exit status. Where
// watching is forbidden the command runs all the same, and the log has no end.
int watch_command(char **arguments);
