// What a bisection found: the one value that its renderers read.
#pragma once

#include "tracker/analysis/bisect/search.h"
#include "tracker/measure/bisect/path.h"
#include "tracker/measure/bisect/trial.h"

// A BisectFinding with its commits, which belong to the Bisection, as does the trial.
typedef struct {
    BisectFindingKind kind;
    const Commit *base;
    GPtrArray *commits;  // the suspects, oldest first; one for a step
    const Commit *merge; // that brought their branch into the range's own line, or NULL
    const Trial *trial;  // of the last suspect against the base
    GPtrArray *notes;
} Blame;

// A commit that could not be measured.
typedef struct {
    const Commit *commit;
    Status status;
    const char *reason;
} Skip;

typedef struct {
    const GPtrArray *path; // Commit, from GOOD to BAD
    PathShape shape;
    CommitSpan measured; // the outermost commits of the path that could be measured
    const Trial *ends;   // between those, for the series followed; NULL if there are not two
    const Trial *survey; // which chose that series; the same, unless it had to be repeated
    GPtrArray *blames;   // oldest first
    GArray *skips;
    bool complete;
    int resumed; // how many of the trials were known from an earlier command
    double spent_s;
    GPtrArray *paths;  // that one, and the branches
    GPtrArray *trials; // in the order asked
} Bisection;

// Takes over the path.
Bisection *bisection_new(GPtrArray *path, PathShape shape);
void bisection_free(Bisection *bisection);
const Commit *bisection_commit(const Bisection *bisection, int position);
// NULL unless that commit was skipped.
const Skip *bisection_find_skip(const Bisection *bisection, const Commit *commit);
// Under `strict`, an answer that noise left open counts as not measured.
ExitCode bisection_exit_code(const Bisection *bisection, bool strict);

Blame *blame_new(const BisectFinding *finding, const GPtrArray *path);
void blame_free(Blame *blame);
const Commit *blame_last(const Blame *blame);
// Whether it is a change that was seen, and for the worse.
bool blame_is_regression(const Blame *blame);
// Whether its estimate is over the threshold, however wide the interval.
bool blame_hints_at_step(const Blame *blame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bisection, bisection_free)
