// Puts entrants that were timed in common rounds in order, and says which of them tie with the
// best.
//
// Two entrants are compared over the rounds that both took part in, so that what the machine did to
// a round cancels, and one that left early is not judged by the others' later, calmer minutes.
// docs/methods.md explains the method.
#pragma once

#include <glib.h>
#include <stdbool.h>

// An entrant is behind another only by more than this, in logarithms.
#define PLACINGS_TIE 0.01

typedef struct {
    guint64 round; // the same number for all that were timed in that round
    int layout;
    double score; // a logarithm; lower is better
} RoundScore;

// One entrant in one part.
typedef struct {
    GArray *rounds; // of RoundScore, by round; never empty
    bool is_steady; // it does not depend on the machine's state, as a size does not
} Scores;

// An entrant's result is a weighted mean over parts, whose errors are independent.
typedef struct {
    const Scores *scores; // all parts of the first entrant, then those of the next
    const double *weights;
    size_t entrant_count;
    size_t part_count;
} Field;

// How far one entrant lies behind another. The bounds are infinite if either has too few rounds.
typedef struct {
    double estimate;
    double low;
    double high;
    size_t rounds; // the fewest that the two share in any part
} Gap;

Gap placings_gap(const Field *field, size_t entrant, size_t other);

typedef struct {
    int rank;        // 1 for the best and for all that are not clearly behind any other
    bool is_best;    // of those, the one with the best estimate
    bool tied;       // it shares rank 1
    bool is_out;     // so clearly behind that it need not be timed again
    bool is_settled; // it is out, or the best, or known to be as good as the best
    Gap behind;      // the best; its estimate is never negative
} Placing;

// One for each entrant, for g_free. There must be an entrant.
Placing *placings_find(const Field *field);
