// Runs one program at a time and measures it alone.
//
// The work is done by paceline-launch, a small helper process: a child forked from paceline
// itself would inherit its peak memory. The helper ends everything that a program started, when
// the program exits, when it times out and when paceline dies. Every child process of paceline
// goes through here.
#pragma once

#include "base/errors.h"
#include "runners/meters.h"

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

// A program that prints more than this is ended.
#define LAUNCH_OUTPUT_LIMIT_MIB 64

typedef struct Launcher Launcher;

typedef struct {
    struct rlimit of[RLIM_NLIMITS];
} ResourceLimits;

// Everything is borrowed. Only `argv` is required.
typedef struct {
    const char *const *argv; // argv[0] is looked up in the PATH of `envp`
    const char *const *envp; // NULL: paceline's own
    const char *directory;
    const char *stdin_path;       // relative to `directory`; NULL: /dev/null
    const char *log_path;         // merges stderr into stdout, and appends both to this file
    const ResourceLimits *limits; // NULL: paceline's own
    const cpu_set_t *cpus;        // NULL: all that paceline may use
    double timeout_s;             // 0: none
    unsigned meters;              // bit N asks for meter N
    bool end_gently;       // when it must be ended, SIGTERM first: only so does srun end its ranks
    bool measure_queueing; // fills `queued_s`
} LaunchSpec;

typedef enum {
    LAUNCH_EXITED,      // `code` is the exit status
    LAUNCH_SIGNALLED,   // `code` is the signal
    LAUNCH_NOT_STARTED, // `code` is errno, as for the next two
    LAUNCH_NO_DIRECTORY,
    LAUNCH_NO_STDIN,
    LAUNCH_TIMED_OUT,
    LAUNCH_FLOODED, // it printed more than the limit
} LaunchEnd;

typedef struct {
    LaunchEnd end;
    int code;
    double elapsed_s;
    double user_s;
    double system_s;
    double queued_s; // how long its first thread was ready to run but had no CPU
    int64_t max_rss_bytes;
    int64_t voluntary_switches;
    int64_t involuntary_switches;
    int64_t minor_faults;
    int64_t major_faults;       // those that read from a disk
    double counts[METER_COUNT]; // 0 for a meter that was not asked for, or is not there
    int orphans_finished;       // processes that nobody waited for; their CPU time is counted
    int orphans_killed;         // those still running at the end; so is theirs
    bool escaped_slices;        // see overlap.h
    bool was_stopped;           // by a signal, for a while
    const GString *out;         // the launcher's, until its next run
    const GString *err;
} LaunchResult;

// Also makes signals interrupt runs instead of killing paceline: see interrupt.h.
Launcher *launcher_new(GError **error);
void launcher_free(Launcher *launcher);

// Calls `tick` about once a second while a program runs.
void launcher_set_ticker(Launcher *launcher, void (*tick)(void *data), void *data);

// False only with a RUNNER_ERROR. However the program itself ends, that is a result.
bool launcher_run(Launcher *launcher, const LaunchSpec *spec, LaunchResult *result, GError **error);

// It exited with 0.
bool launch_succeeded(const LaunchResult *result);
// How it ended, to follow the program's name: "exited with 2", "timed out after 10 s".
char *launch_describe_end(const LaunchSpec *spec, const LaunchResult *result);
// The last lines of its output, as valid UTF-8 of at most 4 KiB.
char *launch_output_tail(const LaunchResult *result);

// The path of a helper program: beside paceline, or where `cmake --install` puts it.
char *launcher_helper_path(const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launcher, launcher_free)
