// One case, built at one source and ready to be run again and again.
//
// A failure of the program is kept in `run`, and makes every later call do nothing. Calls return
// false only where the commit is not at fault, as for an interrupt.
#pragma once

#include "runners/trace.h"
#include "tracker/history/workload.h"
#include "tracker/measure/session/source.h"

typedef struct {
    Session *session;
    const Case *item;
    const Source *source;
    const Build *build;
    Workload *workload;
    Run *run; // gathers the samples
    char *name;
    GStrv argv;
    GStrv envp;
    char *padding;    // the entry of `envp` whose length changes from run to run
    char *stdin_path; // expanded
    bool end_gently;
    bool may_lack_metrics; // a base, which can be older than a metric
    const GArray *expected_numbers;
    LaunchResult last; // of the latest run
    GArray *readings;  // of that run; NULL if it gave none
    bool is_recorded;  // what it uses has been looked at
    char *fingerprint; // see variants/builds/fingerprint.h; NULL if it is not known
    bool has_threads;  // it was seen to start some
    int stops;         // runs in a row that were stopped
} Target;

// Builds it. `item` and `source` must outlive it.
Target *target_new(Session *session, const Case *item, const Source *source, GError **error);
void target_free(Target *target);

bool target_ok(const Target *target);
// Drops the samples, and tells the observer.
void target_fail(Target *target, Status status, const char *reason, const char *log_tail,
                 const char *log_path);

// `text` with the variables of the run expanded.
char *target_expand(const Target *target, const char *text);

// A random size for the environment, which moves the stack and so varies a bias of layout.
int target_random_padding(void);

// Runs the program once and checks it. Unless `keep`, the run is a warm-up.
bool target_sample(Target *target, bool keep, int padding, GError **error);

// Fails it, with the end of what its latest run printed, unless the disk is full.
bool target_blame(Target *target, Status status, const char *reason, GError **error);

// The parts of that, for running two targets at once. `target_prepare` fills `spec` if the target
// is still ok; `target_inspect` gives the status of a finished run without recording anything.
bool target_prepare(Target *target, int padding, LaunchSpec *spec, Trace **trace, GError **error);
// One run of `spec`, watched. Its result is `last`.
Trace *target_watch(Target *target, const LaunchSpec *spec, GError **error);
Status target_inspect(const Target *target, const LaunchSpec *spec, const LaunchResult *result,
                      char **reason);

// The samples of a metric so far, as doubles; NULL if it has none.
const GArray *target_samples(const Target *target, const char *metric);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)
