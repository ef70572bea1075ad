#include "tracker/measure/pairs/next_pair.h"

#include <math.h>

#include "tracker/measure/pairs/budget.h"
#include "tracker/measure/pairs/series_overlap.h"
#include "tracker/stats/describe.h"

// Bounds the memory and the time of the statistics for a program that takes no time.
#define MOST_PAIRS 100000
// Beyond any budget, for a change that looks large and only lacks the pairs to prove it.
#define GRACE_S 0.5
// The default budget is so many times as long while slow runs lie on one side.
#define LEANING_BUDGETS 4
// Longer pairs get only one of the binaries as built.
#define CHEAP_PAIR_S 10.0

enum {
    SUITE_SOLO_PAIRS = 4, // what the history gets of a harness whose cases overlap
    USUAL_AS_BUILT = 3,
    TELLING_AS_BUILT = 5,
    MOST_AS_BUILT = 7,
    PAIRS_TO_ONE_AS_BUILT = 8,
};

// A series is muted for its noise, so proving it unchanged would take the whole budget for nothing.
static bool is_open(const SeriesState *state) {
    const SequentialTest *test = state->test;
    bool looks_small = test->pairs > 0 && fabs(test->result.change) <= state->goal.threshold;
    return state->goal.is_wanted && !test->settled && !state->is_void &&
           !(state->goal.is_muted && looks_small);
}

double next_pair_as_built(const SeriesState *state, bool *differs) {
    const double *ratios = (const double *)(void *)state->as_built->data;
    guint count = state->as_built->len;
    double median = stats_median(ratios, count);
    double gap = median - log1p(state->test->result.change);
    double nearer =
        stats_quantile(ratios, count, gap > 0 ? 0.2 : 0.8) - log1p(state->test->result.change);
    *differs = fabs(gap) > state->goal.threshold && nearer / gap > 0.5 && count >= TELLING_AS_BUILT;
    return expm1(median);
}

static bool lacks_as_built(const PairDriver *driver, const SeriesState *state) {
    bool differs = false;
    double gap =
        fabs(log1p(next_pair_as_built(state, &differs)) - log1p(state->test->result.change));
    // Beside a large change, a small part from placement is not worth the time to prove it.
    double size = fabs(log1p(state->test->result.change));
    bool is_minor = size > LARGE_CHANGE && gap < size / 2;
    guint wanted = driver->solo_pair_s > CHEAP_PAIR_S || is_minor ? 1
                   : gap > state->goal.threshold && !differs      ? MOST_AS_BUILT
                                                                  : USUAL_AS_BUILT;
    return state->goal.is_wanted && !state->is_void && driver->as_built_count < wanted;
}

typedef struct {
    guint open;
    guint overlapping; // of those
    const SeriesState *first_overlapping;
    guint lacking_as_built;
    bool leans;
    bool looks_far_worse;
} Needs;

static bool asks_for_overlap(const PairDriver *driver, const SeriesState *state) {
    return is_open(state) && series_overlap_is_wanted(state) &&
           state->overlapped->len == driver->counts[PAIR_OVERLAPPED];
}

static Needs needs_of(const PairDriver *driver) {
    Needs needs = {0};
    for (guint i = 0; i < driver->series->len; i++) {
        const SeriesState *state = pair_driver_series(driver, i);
        if (asks_for_overlap(driver, state) && needs.overlapping++ == 0) {
            needs.first_overlapping = state;
        }
        needs.open += is_open(state);
        needs.leans |= is_open(state) && state->test->leans;
        needs.looks_far_worse |=
            is_open(state) && state->test->streams[PAIR_SOLO].looks.taken < 3 &&
            sequential_test_looks_far_worse(state->test, state->goal.threshold);
        needs.lacking_as_built += driver->sampler->layouts != 0 && lacks_as_built(driver, state);
    }
    return needs;
}

// It lacks the solo pairs of a first look, which are also what its history gets.
static bool is_young(const PairDriver *driver) {
    bool any_wanted = false;
    for (guint i = 0; i < driver->series->len; i++) {
        const SeriesState *state = pair_driver_series(driver, i);
        if (state->goal.is_wanted && state->goal.is_case && !state->is_ruled_out &&
            state->objection == NULL) {
            return driver->counts[PAIR_SOLO] < SUITE_SOLO_PAIRS;
        }
        any_wanted |= state->goal.is_wanted && !state->test->by_known_noise;
    }
    const SequentialTest *elapsed =
        driver->series->len > 0 ? pair_driver_series(driver, ELAPSED_SERIES)->test : NULL;
    return elapsed != NULL && !elapsed->settled && elapsed->streams[PAIR_SOLO].looks.taken == 0 &&
           (any_wanted || driver->solo_pair_s < CHEAP_PAIR_S / 2);
}

static double budget_left_s(const PairDriver *driver, const Needs *needs) {
    double pair_s = driver->solo_pair_s;
    double left_s = driver->rule.budget_s - driver->spent_s;
    if (driver->rule.budget_s == 0) {
        left_s =
            budget_default_left_s(pair_s, driver->spent_s / (needs->leans ? LEANING_BUDGETS : 1),
                                  driver->counts[PAIR_SOLO] + driver->counts[PAIR_OVERLAPPED]);
        left_s = is_young(driver) ? fmax(left_s, pair_s) : left_s;
    }
    return left_s + (needs->looks_far_worse && pair_s < GRACE_S ? GRACE_S : 0);
}

double next_pair_seconds_left(const PairDriver *driver) {
    if (driver->state == PAIR_HEAD_FAILED || driver->sampler->is_identical ||
        driver->counts[PAIR_SOLO] >= MOST_PAIRS) {
        return 0;
    }
    if (driver->rule.wants_pair != NULL) {
        return driver->state == PAIR_DONE && driver->rule.wants_pair(driver->rule.data, driver)
                   ? fmax(driver->rule.budget_s - driver->spent_s, G_MINDOUBLE)
                   : 0;
    }
    Needs needs = needs_of(driver);
    double left_s = budget_left_s(driver, &needs);
    if (left_s < driver->pair_s / 2 || left_s <= 0) {
        return 0;
    }
    // With no base, the head is timed as `run` would, for the history.
    if (driver->state == PAIR_HEAD_ALONE) {
        return fmin(left_s, MAX(driver->sampler->lone_runs - (int)driver->counts[PAIR_SOLO], 0) *
                                driver->solo_pair_s);
    }
    return needs.open > 0 || is_young(driver) ? left_s
           : needs.lacking_as_built > 0       ? fmin(left_s, driver->pair_s)
                                              : 0;
}

// The program's own metrics and the speed-ups of a sweep need solo pairs whatever elapsed time
// does.
static bool may_overlap_early(const PairDriver *driver, const Needs *needs) {
    return needs->open == 1 && driver->sampler->threads == 0 &&
           !needs->first_overlapping->goal.is_case &&
           sequential_test_wants_quick_look(needs->first_overlapping->test);
}

static OverlapMethod method_for(const PairDriver *driver, const SeriesState *state) {
    const char *objection = NULL;
    return driver->method != OVERLAP_NONE ? driver->method
           : state->goal.is_case          ? OVERLAP_ONE_CORE
                                          : series_overlap_method(driver, &objection);
}

static OverlapMethod choose_method(const PairDriver *driver, const Needs *needs) {
    if (needs->overlapping == 0 || (is_young(driver) && !may_overlap_early(driver, needs))) {
        return OVERLAP_NONE;
    }
    const SeriesState *state = needs->first_overlapping;
    const PairStream *stream = &state->test->streams[PAIR_OVERLAPPED];
    // Those of a harness are cut short, and its solo pairs are the dearer kind.
    double pair_s =
        state->goal.is_case ? fmin(driver->pair_s, driver->solo_pair_s / 3) : driver->solo_pair_s;
    double pairs_left = budget_left_s(driver, needs) / pair_s;
    int in_a_row = state->goal.is_case
                       ? 3 * PAIRS_TO_ONE_AS_BUILT
                       : sequential_test_overlapped_to_follow(state->test, pairs_left);
    // While a series is open that only solo pairs serve, they get at least half.
    in_a_row =
        needs->open > needs->overlapping && !state->goal.is_case ? MIN(in_a_row, 1) : in_a_row;
    bool is_worthwhile =
        pairs_left >= (double)looks_fewest_pairs(&stream->looks) - stream->base->len;
    return is_worthwhile && driver->overlapped_in_a_row < in_a_row ? method_for(driver, state)
                                                                   : OVERLAP_NONE;
}

// The binaries as built are timed in the way that speaks for every series that lacks them.
static OverlapMethod as_built_method(const PairDriver *driver) {
    bool overlaps = driver->method != OVERLAP_NONE;
    bool any_case = false;
    for (guint i = 0; i < driver->series->len; i++) {
        const SeriesState *state = pair_driver_series(driver, i);
        bool suits = !state->is_ruled_out && state->objection == NULL && state->overlapped->len > 0;
        overlaps &= suits || !lacks_as_built(driver, state);
        any_case |= suits && state->goal.is_case && lacks_as_built(driver, state);
    }
    // In a harness, the cases that overlap get the later pairs to themselves.
    return overlaps || (any_case && driver->as_built_count > 0) ? driver->method : OVERLAP_NONE;
}

// NULL if the whole program must run.
static bool *choose_cases(const PairDriver *driver, const NextPair *next) {
    g_autofree bool *wanted = g_new0(bool, driver->series->len + 1);
    bool leaves_some_out = next->method != OVERLAP_NONE;
    bool any = false;
    for (guint i = 0; i < driver->series->len; i++) {
        const SeriesState *state = pair_driver_series(driver, i);
        wanted[i] = next->is_as_built ? lacks_as_built(driver, state) : is_open(state);
        wanted[i] &= next->method == OVERLAP_NONE || !state->is_ruled_out;
        if (wanted[i] && !state->goal.is_case) {
            return NULL;
        }
        any |= wanted[i];
        leaves_some_out |= state->goal.is_wanted && !state->is_void && !wanted[i];
    }
    return any && leaves_some_out && !is_young(driver) ? g_steal_pointer(&wanted) : NULL;
}

NextPair next_pair_choose(const PairDriver *driver) {
    if (driver->rule.wants_pair != NULL || driver->state != PAIR_DONE) {
        return (NextPair){.method =
                              driver->state == PAIR_DONE ? driver->rule.method : OVERLAP_NONE};
    }
    Needs needs = needs_of(driver);
    guint pairs = driver->counts[PAIR_SOLO] + driver->counts[PAIR_OVERLAPPED];
    // Some come on the way, in case the budget runs out.
    bool is_due = (needs.open == 0 && !is_young(driver)) ||
                  (driver->as_built_count < USUAL_AS_BUILT &&
                   pairs >= PAIRS_TO_ONE_AS_BUILT * (driver->as_built_count + 1));
    NextPair next = {.is_as_built = needs.lacking_as_built > 0 && is_due};
    next.method = next.is_as_built ? as_built_method(driver) : choose_method(driver, &needs);
    next.wanted = choose_cases(driver, &next);
    return next;
}
