// What the probes so far have shown about a line of commits. It does no I/O of its own.
#pragma once

#include "tracker/analysis/bisect/probe.h"

// Answers a query. False ends the search, as for an interrupt.
typedef bool (*Prober)(const BisectQuery *query, Probe *probe, void *data);

typedef struct {
    int from;
    int to;
} CommitSpan;

// A commit's distance from the first one measured, as probe_size gives it.
typedef struct {
    double estimate; // NAN while unknown
    double margin;
} Level;

typedef struct {
    BisectQuery query;
    Probe probe;
} Answered;

typedef struct {
    int count;
    Prober prober;
    void *data;
    PointState *states;
    Level *levels;
    GArray *answers; // Answered
    bool stopped;    // the prober has refused, and is not asked again
} Line;

Line *line_new(int count, Prober prober, void *data);
void line_free(Line *line);

// Fills in the query's `attempt`, and learns from the answer. Once stopped, both sides are unknown.
Probe line_ask(Line *line, BisectQuery query);
bool line_has_broken_end(const Line *line, CommitSpan span);

// Compares the outermost commits of `span` that can be measured, and narrows it to them.
// False if there are no two such, or if stopped. With a NAN threshold there is no retry.
bool line_compare_ends(Line *line, CommitSpan *span, double threshold, Probe *probe);

// The commit inside `span` that is furthest from its ends and from broken ones; -1 if all are.
int line_middle(const Line *line, CommitSpan span);
// A commit inside `span` that was seen to differ from its start by the threshold, or -1.
int line_odd_one_out(const Line *line, CommitSpan span, double threshold);
// The shortest part of `span` over which the level was seen to move by `size`, else all of it.
CommitSpan line_shortest_holding(const Line *line, CommitSpan span, double size);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)
