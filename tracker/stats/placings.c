#include "tracker/stats/placings.h"

#include "tracker/stats/baseline.h"
#include "tracker/stats/describe.h"
#include "tracker/stats/distributions.h"
#include "tracker/stats/paired.h"

#include <math.h>
#include <stdlib.h>

// The best has every other entrant, at every look, to fall behind by chance. This, shared among the
// entrants, keeps that under one time in twenty in tests/unit/test_race_simulation.c.
static const double ERROR_RATE = 0.004;
// With runs of two modes, a few rounds can agree by chance. So to be out early an entrant must be
// surely behind by a gross gap, and then for a while by this share of its estimate.
static const size_t EARLY_ROUNDS = 8;
static const double GROSS_GAP = 0.2;
static const size_t TRUSTED_ROUNDS = 24;
static const double SURE_SHARE = 0.25;
// A narrower interval is one of values that repeat exactly.
static const double ROUNDING = 1e-9;

enum {
    FEWEST_SHARED_ROUNDS = 3,
    FEWEST_TO_SHOW_NOISE = 3,
    FEWEST_TO_BOUND = 4,
    FEWEST_TO_TRIM_IN_A_LAYOUT = 10,
    MOST_LEAD_CHANGES = 3
};

// A weighted sum of independent means, with the degrees of freedom of Welch and Satterthwaite.
typedef struct {
    double mean;
    double variance;
    double squares;
} Sum;

static void sum_add(Sum *sum, Trimmed term, double weight) {
    double variance = weight * weight * term.variance;
    sum->mean += weight * term.mean;
    if (variance > 0) {
        sum->variance += variance;
        sum->squares += variance * variance / term.freedom;
    }
}

static Trimmed sum_total(Sum sum) {
    return (Trimmed){sum.mean, sum.variance,
                     sum.squares > 0 ? sum.variance * sum.variance / sum.squares : INFINITY};
}

static int by_layout(const void *left, const void *right) {
    return ((const RoundScore *)left)->layout - ((const RoundScore *)right)->layout;
}

static double *scores_of(const GArray *rounds) {
    double *values = g_new(double, rounds->len);
    for (guint i = 0; i < rounds->len; i++) {
        values[i] = g_array_index(rounds, RoundScore, i).score;
    }
    return values;
}

// Of a few runs with two modes, trimming would often leave one mode, and so no noise at all.
static Trimmed mean_of_layout(double *values, size_t count) {
    return count >= FEWEST_TO_TRIM_IN_A_LAYOUT
               ? paired_trim(values, count)
               : (Trimmed){stats_mean(values, count),
                           pow(stats_standard_deviation(values, count), 2) / (double)count,
                           (double)count - 1};
}

// The layouts are a census: where they differ, each counts alike, and only the noise within them
// is error. Reorders `rounds`.
static Trimmed mean_over_layouts(GArray *rounds) {
    g_array_sort(rounds, by_layout);
    const RoundScore *all = (const RoundScore *)(void *)rounds->data;
    g_autofree double *values = scores_of(rounds);
    g_autofree double *means = g_new(double, rounds->len);
    size_t layouts = 0;
    Sum sum = {0};
    for (guint start = 0, end = 0; start < rounds->len; start = end) {
        while (end < rounds->len && all[end].layout == all[start].layout) {
            end++;
        }
        if (end - start < FEWEST_IN_A_LAYOUT || end - start == rounds->len) {
            layouts = 0;
            break;
        }
        Trimmed own = mean_of_layout(values + start, end - start);
        means[layouts++] = own.mean;
        sum_add(&sum, own, 1);
    }
    double count = (double)layouts;
    if (layouts > 1 &&
        pow(stats_standard_deviation(means, layouts), 2) > DIFFERING_RATIO * sum.variance / count) {
        Sum mean = {0};
        sum_add(&mean, sum_total(sum), 1 / count);
        return sum_total(mean);
    }
    g_autofree double *pooled = scores_of(rounds);
    return paired_trim(pooled, rounds->len);
}

static GArray *differences_of(const GArray *one, const GArray *other) {
    GArray *differences = g_array_new(FALSE, FALSE, sizeof(RoundScore));
    for (guint i = 0, j = 0; i < one->len && j < other->len;) {
        RoundScore left = g_array_index(one, RoundScore, i);
        RoundScore right = g_array_index(other, RoundScore, j);
        i += left.round <= right.round;
        j += right.round <= left.round;
        if (left.round == right.round) {
            left.score -= right.score;
            left.layout = left.layout << 8 | right.layout;
            g_array_append_val(differences, left);
        }
    }
    return differences;
}

static bool repeats_exactly(const GArray *rounds) {
    bool same = rounds->len > 1;
    for (guint i = 1; same && i < rounds->len; i++) {
        same = g_array_index(rounds, RoundScore, i).score ==
               g_array_index(rounds, RoundScore, 0).score;
    }
    return same;
}

static bool is_exact(const Scores *scores) {
    return scores->is_steady || repeats_exactly(scores->rounds);
}

static bool has_fewer(const Scores *scores, guint rounds) {
    return scores->rounds->len < rounds && !is_exact(scores);
}

// What was timed at another time met another machine, unless that cannot matter.
static void add_apart(Sum *sum, const Scores *scores, double weight) {
    g_autoptr(GArray) rounds = g_array_copy(scores->rounds);
    sum_add(sum, mean_over_layouts(rounds), weight);
    if (!is_exact(scores)) {
        sum_add(sum, (Trimmed){0, ASSUMED_SPREAD * ASSUMED_SPREAD, INFINITY}, weight);
    }
}

static double extreme_of(const GArray *rounds, double (*pick)(double, double)) {
    double extreme = NAN;
    for (guint i = 0; i < rounds->len; i++) {
        extreme = pick(extreme, g_array_index(rounds, RoundScore, i).score);
    }
    return extreme;
}

// With a few rounds, one stalled run and Student's t would leave a fivefold gap in doubt. So the
// interval reaches no more than a gross gap beyond what any round has shown. One or two runs say
// nothing of their noise, so the gap may then be anything.
static Gap direct_gap(const Field *field, size_t entrant, size_t other) {
    size_t rounds = G_MAXSIZE;
    double lowest = -GROSS_GAP;
    double highest = GROSS_GAP;
    bool is_known = true;
    bool is_bounded = true;
    Sum sum = {0};
    for (size_t part = 0; entrant != other && part < field->part_count; part++) {
        const Scores *own = &field->scores[entrant * field->part_count + part];
        const Scores *theirs = &field->scores[other * field->part_count + part];
        double weight = field->weights[part];
        g_autoptr(GArray) differences = differences_of(own->rounds, theirs->rounds);
        rounds = MIN(rounds, differences->len);
        is_known &=
            !has_fewer(own, FEWEST_TO_SHOW_NOISE) && !has_fewer(theirs, FEWEST_TO_SHOW_NOISE);
        is_bounded &= !has_fewer(own, FEWEST_TO_BOUND) && !has_fewer(theirs, FEWEST_TO_BOUND);
        if (differences->len >= FEWEST_SHARED_ROUNDS) {
            sum_add(&sum, mean_over_layouts(differences), weight);
            lowest += weight * extreme_of(differences, fmin);
            highest += weight * extreme_of(differences, fmax);
        } else {
            add_apart(&sum, own, weight);
            add_apart(&sum, theirs, -weight);
            lowest += weight * (extreme_of(own->rounds, fmin) - extreme_of(theirs->rounds, fmax));
            highest += weight * (extreme_of(own->rounds, fmax) - extreme_of(theirs->rounds, fmin));
        }
    }
    Trimmed total = sum_total(sum);
    double alpha = ERROR_RATE / (double)field->entrant_count;
    double margin = !is_known ? INFINITY
                    : total.variance > 0
                        ? student_critical(alpha, total.freedom) * sqrt(total.variance)
                        : 0;
    return (Gap){total.mean, fmax(total.mean - margin, is_bounded ? lowest : -INFINITY),
                 fmin(total.mean + margin, is_bounded ? highest : INFINITY), rounds};
}

static size_t find_most_timed(const Field *field) {
    size_t found = 0;
    for (size_t entrant = 0, most = 0; entrant < field->entrant_count; entrant++) {
        size_t rounds = 0;
        for (size_t part = 0; part < field->part_count; part++) {
            rounds += field->scores[entrant * field->part_count + part].rounds->len;
        }
        found = rounds > most ? entrant : found;
        most = MAX(most, rounds);
    }
    return found;
}

// Two that never met may each have met a third, as when a late entrant is timed beside the leader.
Gap placings_gap(const Field *field, size_t entrant, size_t other) {
    Gap direct = direct_gap(field, entrant, other);
    size_t third = direct.rounds < FEWEST_SHARED_ROUNDS ? find_most_timed(field) : other;
    if (third == entrant || third == other) {
        return direct;
    }
    Gap there = direct_gap(field, entrant, third);
    Gap on = direct_gap(field, third, other);
    if (MAX(there.rounds, on.rounds) < FEWEST_SHARED_ROUNDS) {
        return direct;
    }
    double estimate = there.estimate + on.estimate;
    return (Gap){estimate, estimate - hypot(there.estimate - there.low, on.estimate - on.low),
                 estimate + hypot(there.high - there.estimate, on.high - on.estimate),
                 MIN(there.rounds, on.rounds)};
}

static int by_standing(gconstpointer left, gconstpointer right, gpointer placings) {
    const Placing *one = (const Placing *)placings + *(const size_t *)left;
    const Placing *other = (const Placing *)placings + *(const size_t *)right;
    if ((one->rank == 1) != (other->rank == 1)) {
        return one->rank == 1 ? -1 : 1;
    }
    if (one->behind.estimate != other->behind.estimate) {
        return one->behind.estimate < other->behind.estimate ? -1 : 1;
    }
    return (one > other) - (one < other);
}

// Sets every entrant against `leader`, and sorts `order` by that.
static void measure_from(const Field *field, size_t leader, Placing *placings, size_t *order) {
    for (size_t i = 0; i < field->entrant_count; i++) {
        placings[i].behind = placings_gap(field, i, leader);
        order[i] = i;
    }
    qsort_r(order, field->entrant_count, sizeof *order, by_standing, placings);
}

static bool is_beyond_doubt(Gap gap) {
    return gap.rounds >= TRUSTED_ROUNDS || gap.low > GROSS_GAP || gap.high - gap.low < ROUNDING ||
           (gap.rounds >= EARLY_ROUNDS && gap.low > SURE_SHARE * gap.estimate);
}

// An entrant that is clearly behind any other is not the best, whoever leads by now.
static void find_contenders(const Field *field, const size_t *order, Placing *placings) {
    for (size_t i = 0; i < field->entrant_count; i++) {
        Placing *placing = &placings[order[i]];
        placing->rank = 1;
        for (size_t j = 0; j < i && !placing->is_out; j++) {
            Gap gap = placings_gap(field, order[i], order[j]);
            if (gap.estimate > PLACINGS_TIE && gap.low > 0) {
                placing->rank = 0;
                placing->is_out = is_beyond_doubt(gap);
            }
        }
    }
}

Placing *placings_find(const Field *field) {
    size_t count = field->entrant_count;
    Placing *placings = g_new0(Placing, count);
    g_autofree size_t *order = g_new0(size_t, count);
    size_t best = find_most_timed(field);
    measure_from(field, best, placings, order);
    find_contenders(field, order, placings);
    // Trimmed means need not add up, so the lead could go round in a circle.
    for (int changes = 0; changes < MOST_LEAD_CHANGES && order[0] != best; changes++) {
        best = order[0];
        measure_from(field, best, placings, order);
    }
    qsort_r(order, count, sizeof *order, by_standing, placings);
    bool is_shared = count > 1 && placings[order[1]].rank == 1;
    const Placing *first = NULL; // of the latest rank after 1
    for (size_t i = 0; i < count; i++) {
        Placing *placing = &placings[order[i]];
        placing->is_best = order[i] == best;
        placing->tied = is_shared && placing->rank == 1;
        placing->behind.estimate = fmax(placing->behind.estimate, 0);
        placing->behind.high = fmax(placing->behind.high, 0);
        placing->is_settled =
            placing->is_out || (placing->rank == 1 && placing->behind.high <= 2 * PLACINGS_TIE);
        if (placing->rank == 1) {
            continue;
        }
        if (first != NULL && placing->behind.estimate - first->behind.estimate <= PLACINGS_TIE) {
            placing->rank = first->rank;
        } else {
            placing->rank = (int)i + 1;
            first = placing;
        }
    }
    return placings;
}
