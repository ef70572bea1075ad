#include "tracker/stats/sequential_test.h"

#include "tracker/stats/describe.h"
#include "tracker/stats/ranks.h"

#include <math.h>

// The solo interval that overlapped pairs must agree with. It only ever holds a verdict back, so
// it spends nothing of the error rate.
#define AGREEMENT_ALPHA 0.0025
#define BALANCED_PAIRS 8
// Pairs of the more promising kind to each one of the other.
#define FAVOURED_IN_A_ROW 7
// A change is large from here on. If it is also this many thresholds, it is not beyond by luck.
#define LARGE_CHANGE 0.15
#define FAR_BEYOND 4
// A shared machine's speed jumps by less than this, so solo pairs soon prove a greater change.
#define HUGE_CHANGE 0.6
// Runs that differ by less are from a quiet machine.
#define QUIET_SPREAD 0.01
// A pair this far from the estimate is an outlier. If they lie on one side, it is a reason to
// measure on at the first of these chances, and to doubt the estimate at the second.
#define OUTLYING_RATIO 1.2
#define SUSPECT_CHANCE 0.26
#define LOPSIDED_CHANCE 0.02
// Of the error rate, for a series that may overlap. The quick look has the rest.
#define SOLO_SHARE 0.45
#define OVERLAPPED_SHARE 0.35

SequentialTest *sequential_test_new(double alpha, bool may_overlap, ClearTest is_clear,
                                    const void *context) {
    SequentialTest *sequential_test = g_new0(SequentialTest, 1);
    sequential_test->is_clear = is_clear;
    sequential_test->context = context;
    // Doubled, since the solo pairs must point the same way, as by chance they do half of the time.
    sequential_test->quick_alpha = 2 * alpha * (1 - SOLO_SHARE - OVERLAPPED_SHARE);
    const double shares[PAIR_KIND_COUNT] = {may_overlap ? SOLO_SHARE : 1, OVERLAPPED_SHARE};
    for (PairKind kind = 0; kind < PAIR_KIND_COUNT; kind++) {
        // Overlapped runs wander together, so there only the pairing tells anything.
        sequential_test->streams[kind] = (PairStream){
            g_array_new(FALSE, FALSE, sizeof(double)), g_array_new(FALSE, FALSE, sizeof(double)),
            looks_plan(alpha * shares[kind], kind == PAIR_SOLO)};
    }
    return sequential_test;
}

void sequential_test_free(SequentialTest *sequential_test) {
    for (PairKind kind = 0; kind < PAIR_KIND_COUNT; kind++) {
        g_array_unref(sequential_test->streams[kind].base);
        g_array_unref(sequential_test->streams[kind].head);
    }
    g_free(sequential_test);
}

static const double *values(const GArray *array) {
    return (const double *)(void *)array->data;
}

static Change last_look(const PairStream *stream, const Looks *looks) {
    return looks_take_last(looks, values(stream->base), values(stream->head), stream->base->len);
}

static void adopt(SequentialTest *sequential_test, PairKind kind, Change change) {
    sequential_test->result = change;
    sequential_test->method = kind;
    sequential_test->pairs = sequential_test->streams[kind].base->len;
}

// Overlapped times mean nothing by themselves, so the level is that of the solo runs.
static bool adopt_overlapped(SequentialTest *sequential_test, Change change) {
    Looks one_look = looks_plan(AGREEMENT_ALPHA, true);
    Change solo = last_look(&sequential_test->streams[PAIR_SOLO], &one_look);
    if (change.change < solo.low || change.change > solo.high) {
        sequential_test->disagreed = true;
        sequential_test_drop_overlapped(sequential_test);
        return false;
    }
    change.base = solo.base;
    change.head = solo.base * (1 + change.change);
    adopt(sequential_test, PAIR_OVERLAPPED, change);
    return true;
}

// For g_free.
static double *log_ratios_of(const PairStream *stream) {
    double *log_ratios = g_new(double, stream->base->len);
    for (guint i = 0; i < stream->base->len; i++) {
        log_ratios[i] = log(values(stream->head)[i] / values(stream->base)[i]);
    }
    return log_ratios;
}

static double solo_log_ratio(const SequentialTest *sequential_test) {
    const PairStream *solo = &sequential_test->streams[PAIR_SOLO];
    g_autofree double *log_ratios = log_ratios_of(solo);
    return stats_median(log_ratios, solo->base->len);
}

// Ranks pass over a slowdown of only some runs. Noise would hit both sides, so if the outliers lie
// on one by less than this chance, the interval is stretched to the change of the mean.
static Change allow_for_outliers(const PairStream *stream, Change change, double chance) {
    size_t count = stream->base->len;
    const double *base = values(stream->base);
    const double *head = values(stream->head);
    if (!stats_all_positive(base, count) || !stats_all_positive(head, count)) {
        return change;
    }
    size_t above = 0;
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        double ratio = head[i] / base[i] / (1 + change.change);
        above += ratio > OUTLYING_RATIO;
        below += ratio < 1 / OUTLYING_RATIO;
    }
    if (ranks_sign_cdf(above + below, (double)MIN(above, below)) < chance) {
        double of_means = relative_change(stats_mean(base, count), stats_mean(head, count));
        change.high = above > below ? fmax(change.high, of_means) : change.high;
        change.low = below > above ? fmin(change.low, of_means) : change.low;
    }
    return change;
}

static bool quick_look_settles(SequentialTest *sequential_test) {
    const PairStream *stream = &sequential_test->streams[PAIR_OVERLAPPED];
    Change change = looks_take_quick(values(stream->base), values(stream->head), stream->base->len,
                                     sequential_test->quick_alpha);
    return fabs(change.change) > LARGE_CHANGE &&
           change.change * solo_log_ratio(sequential_test) > 0 &&
           sequential_test->is_clear(&change, sequential_test->context) &&
           adopt_overlapped(sequential_test, change);
}

void sequential_test_add(SequentialTest *sequential_test, PairKind kind, double base, double head) {
    PairStream *stream = &sequential_test->streams[kind];
    g_array_append_val(stream->base, base);
    g_array_append_val(stream->head, head);
    if (!sequential_test->settled && kind == PAIR_OVERLAPPED &&
        stream->base->len == looks_quick_count(sequential_test->quick_alpha)) {
        sequential_test->settled = quick_look_settles(sequential_test);
    }
    if (sequential_test->settled || stream->base->len != stream->looks.next_count) {
        return;
    }
    Change change =
        looks_take(&stream->looks, values(stream->base), values(stream->head), stream->base->len);
    Change cautious = allow_for_outliers(stream, change, SUSPECT_CHANCE);
    bool clear = sequential_test->is_clear(&cautious, sequential_test->context);
    if (kind == PAIR_SOLO) {
        adopt(sequential_test, kind, change);
    }
    sequential_test->settled =
        clear && (kind == PAIR_SOLO || adopt_overlapped(sequential_test, change));
}

void sequential_test_drop_overlapped(SequentialTest *sequential_test) {
    PairStream *stream = &sequential_test->streams[PAIR_OVERLAPPED];
    g_array_set_size(stream->base, 0);
    g_array_set_size(stream->head, 0);
    if (sequential_test->method == PAIR_OVERLAPPED) {
        sequential_test->method = PAIR_SOLO;
        sequential_test->settled = false;
    }
}

void sequential_test_finish(SequentialTest *sequential_test) {
    if (sequential_test->settled) {
        return;
    }
    sequential_test->settled = true;
    const PairStream *solo = &sequential_test->streams[PAIR_SOLO];
    const PairStream *overlapped = &sequential_test->streams[PAIR_OVERLAPPED];
    adopt(sequential_test, PAIR_SOLO, last_look(solo, &solo->looks));
    if (overlapped->base->len > 0) {
        Change change = last_look(overlapped, &overlapped->looks);
        if (change.high - change.low < sequential_test->result.high - sequential_test->result.low) {
            adopt_overlapped(sequential_test, change);
        }
    }
    Change ranked = sequential_test->result;
    sequential_test->result = allow_for_outliers(&sequential_test->streams[sequential_test->method],
                                                 ranked, LOPSIDED_CHANCE);
    sequential_test->lopsided =
        sequential_test->result.low < ranked.low || sequential_test->result.high > ranked.high;
}

// In proportion to the final interval if this kind got all the pairs that are left, going by one
// quantile of its deviations.
static double width_in_reach(const PairStream *stream, double probability, double pairs_left) {
    guint count = stream->base->len;
    g_autofree double *deviations = log_ratios_of(stream);
    double median = stats_median(deviations, count);
    for (guint i = 0; i < count; i++) {
        deviations[i] = fabs(deviations[i] - median);
    }
    return stats_quantile(deviations, count, probability) / sqrt(count + fmax(pairs_left, 0));
}

static bool solo_is_quieter(const SequentialTest *sequential_test, double probability,
                            double pairs_left) {
    return width_in_reach(&sequential_test->streams[PAIR_SOLO], probability, pairs_left) <
           width_in_reach(&sequential_test->streams[PAIR_OVERLAPPED], probability, pairs_left);
}

// One kind gives the verdict, so an even split would waste half of the time. Solo pairs must win
// twice: the median overlooks their second mode, and two outliers sway the quartile of a few pairs.
int sequential_test_overlapped_to_follow(const SequentialTest *sequential_test, double pairs_left) {
    bool favours_solo = sequential_test->streams[PAIR_OVERLAPPED].base->len >= FAVOURED_IN_A_ROW &&
                        solo_is_quieter(sequential_test, 0.5, pairs_left) &&
                        solo_is_quieter(sequential_test, 0.75, pairs_left);
    return favours_solo ? sequential_test->streams[PAIR_SOLO].base->len % FAVOURED_IN_A_ROW == 0
                        : FAVOURED_IN_A_ROW;
}

static double log_range(const GArray *times) {
    return log(stats_quantile(values(times), times->len, 1) /
               stats_quantile(values(times), times->len, 0));
}

bool sequential_test_wants_quick_look(const SequentialTest *sequential_test) {
    const PairStream *solo = &sequential_test->streams[PAIR_SOLO];
    if (solo->base->len < 2 || sequential_test->streams[PAIR_OVERLAPPED].base->len >=
                                   looks_quick_count(sequential_test->quick_alpha)) {
        return false;
    }
    double size = expm1(fabs(solo_log_ratio(sequential_test)));
    // Two noisy pairs may well show only a part of a large change.
    return size > LARGE_CHANGE / 2 && size < HUGE_CHANGE &&
           fmax(log_range(solo->base), log_range(solo->head)) > QUIET_SPREAD;
}

// Stopping as soon as an interval leaves zero would pick out the lucky estimates.
bool sequential_test_is_clear(const Change *change, double threshold) {
    bool inside = change->low >= -threshold && change->high <= threshold;
    double size = fabs(change->change);
    bool far_beyond = size > fmax(FAR_BEYOND * threshold, LARGE_CHANGE);
    double margin = far_beyond ? 0 : fmax(threshold, size - threshold) / 2;
    bool beyond = change->low > margin || change->high < -margin;
    return inside || (beyond && size > threshold);
}

double sequential_test_effort_needed(const SequentialTest *sequential_test, double threshold) {
    const Change *change = &sequential_test->result;
    if (isinf(change->low)) {
        return (double)looks_fewest_pairs(&sequential_test->streams[PAIR_SOLO].looks) /
               (double)sequential_test->pairs;
    }
    // The interval narrows with the root of the pairs. An estimate that is close to the threshold
    // will have moved by then, so the room is never taken for less than half of it.
    double size = fabs(change->change);
    double room = fmax(size > threshold ? size : threshold - size, threshold / 2);
    return fmax(pow((change->high - change->low) / 2 / room, 2), 1.5);
}

// The first looks compare runs, not pairs, and would take a cost of going first for a change if
// one side nearly always went first. So the first pairs come in twos, one of each order.
bool sequential_test_base_goes_first(size_t pair, bool previous, bool coin) {
    return pair < BALANCED_PAIRS && pair % 2 == 1 ? !previous : coin;
}
