// One case, built at one source and ready to be run again and again.
//
// A failure of the program is kept in `run`, and makes every later call do nothing. Calls return
// false only where the commit is not at fault, as for an interrupt.
#pragma once

#include "runners/trace.h"
#include "tracker/history/workload.h"
#include "tracker/measure/session/source.h"

typedef enum {
    MPI_NONE,       // no known launcher is in the command
    MPI_THIS_HOST,  // nothing points to other hosts
    MPI_SOME_HOSTS, // a host list, or an allocation of several nodes
    MPI_IN_SLURM,   // an mpiexec that may hand the ranks to srun
    MPI_DAEMONS,    // the ranks are children of the scheduler's daemons, as under srun
} MpiReach;

// What may differ between two runs of a target.
typedef struct {
    int padding;
    int layout;               // LAYOUT_AS_BUILT, or one of the target's
    const GPtrArray *metrics; // if not NULL, a harness need only run the cases that give these
    bool is_brief;            // and each only for a moment
} RunSetting;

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
    char *padding;         // the entry of `envp` whose length changes from run to run
    char *stdin_path;      // expanded
    char *rank_helper;     // words to put between an MPI launcher and its program, or NULL
    size_t program_offset; // where in the command they go
    MpiReach reach;
    bool may_lack_metrics; // a base, which can be older than a metric
    const GArray *expected_numbers;
    LaunchResult last;        // of the latest run
    GHashTable *files_before; // of that run; see output_note_file
    GArray *readings;         // of that run; NULL if it gave none
    bool is_recorded;         // what it uses has been looked at
    char *fingerprint;        // see variants/builds/fingerprint.h; NULL if it is not known
    int threads_seen;         // that it started, besides each process's first
    int stops;                // runs in a row that were stopped
    int starved_repeated;     // runs that were made again for want of CPUs
    int starved_kept;
    GHashTable *binaries; // the files of the checkout that it was seen to run; NULL if it was not
    unsigned layouts;     // bit N is set if it has layout N
    int layout;           // of the latest run
    double longest_s;     // of the runs that ended well
    bool computes;        // one of those kept a CPU busy for half of its time
    double limit_s;       // without a `timeout`, a longer run is taken to hang; 0: none
    GStrv narrowed_argv;  // of the latest run that left cases of a harness out
    GStrv narrowed_envp;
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

// Runs the program once as it was built, and checks it. The first such run is watched.
bool target_warm_up(Target *target, GError **error);

// After the warm-ups: derives the code layouts of what it runs, and sets `layouts`.
bool target_find_layouts(Target *target, GError **error);

// One timed run, which is checked. If that leaves it ok and without `readings`, the setting is at
// fault: a harness could not be narrowed so, or the layout does not work and has left `layouts`.
bool target_run(Target *target, const RunSetting *setting, GError **error);

// Makes samples of the `readings`.
bool target_keep(Target *target, GError **error);

// Fails it, with the end of what its latest run printed, unless the disk is full.
bool target_blame(Target *target, Status status, const char *reason, GError **error);

// The parts of a run, for running two targets at once. `target_prepare` fills `spec` if the target
// is still ok, and watches `prepare` if `trace` is not NULL.
bool target_prepare(Target *target, const RunSetting *setting, LaunchSpec *spec, Trace **trace,
                    GError **error);
// One run of `spec`, watched. Its result is `last`.
Trace *target_watch(Target *target, const LaunchSpec *spec, GError **error);
// The status of a finished run. If it is not ok, `*reason` says why.
Status target_inspect(const Target *target, const LaunchSpec *spec, const LaunchResult *result,
                      char **reason);
// The same for `last`, which also sets `readings`. Nothing is blamed.
Status target_read(Target *target, const LaunchSpec *spec, char **reason);

// How long a run may take before it is taken to hang, if it should take `usual_s`.
double target_hang_limit_s(double usual_s);

// The samples of a metric so far, as doubles; NULL if it has none.
const GArray *target_samples(const Target *target, const char *metric);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Target, target_free)
