// One question that a bisection asks about two commits, and its answer.
#pragma once

#include "tracker/rules/verdict/evidence.h"

typedef enum {
    ASK_WORKS,      // can the head be measured at all? There is no base
    ASK_DIFFER,     // do the two differ by the threshold?
    ASK_WHICH_HALF, // is the head nearer to the base, or to the base plus `expected`?
    ASK_SIZE,       // as ASK_DIFFER, and by how much
} Ask;

// Commits are positions on a line, the oldest at 0.
typedef struct {
    Ask ask;
    int base;
    int head;
    double threshold;
    double expected; // as probe_size gives it
    int attempt;     // how often this was asked before; each time wants fresh pairs
    int probes_left; // a guess, with this one
} BisectQuery;

typedef enum {
    POINT_UNKNOWN,
    POINT_OK,
    POINT_TIMED_OUT, // slower than any that finished
    POINT_BROKEN,    // it does not build, run, give the right answer or give the series
} PointState;

typedef struct {
    PointState base;
    PointState head;
    Comparison comparison; // if both are ok
    const void *source;    // for whoever answered
} Probe;

// A ClearTest, whose context is a BisectQuery: whether this interval answers it.
bool query_is_answered(const Change *change, const void *query);

// A relative change on a finite scale on which steps add up.
double probe_size(double change);
bool probe_is_measured(const Probe *probe);
// One side timed out and the other did not, or they certainly differ by over the threshold.
bool probe_differs(const Probe *probe, double threshold);
bool probe_is_inconclusive(const Probe *probe, double threshold);
// Inconclusive, but with an estimate that points to a step: noise gets one more try.
bool probe_deserves_retry(const Probe *probe, double threshold);
