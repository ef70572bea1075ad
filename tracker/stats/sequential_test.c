#include "tracker/stats/sequential_test.h"

#include "tracker/stats/describe.h"
#include "tracker/stats/mean_change.h"
#include "tracker/stats/ranks.h"

#include <math.h>

// The solo interval that overlapped pairs must agree with. It only ever holds a verdict back, so
// it spends nothing of the error rate.
#define AGREEMENT_ALPHA 0.0025
// On a quiet machine that interval is narrower than what starting a process costs.
#define AGREEMENT_SLACK 0.002
#define BALANCED_PAIRS 8
// Pairs of the more promising kind to each one of the other.
#define FAVOURED_IN_A_ROW 7
// A large change that is also this many thresholds is not beyond by luck.
#define FAR_BEYOND 4
// Solo pairs seldom prove a smaller change on a noisy machine.
#define SMALL_CHANGE 0.05
// A shared machine's speed jumps by less than this, so solo pairs soon prove a greater change.
#define HUGE_CHANGE 0.6
// Runs that differ by less are from a quiet machine.
#define QUIET_SPREAD 0.01
// If the outliers lie on one side, it is a reason to measure on at the first of these chances, and
// to doubt the estimate at the second. The third holds overlapped pairs back for solo outliers.
#define SUSPECT_CHANCE 0.51
#define LOPSIDED_CHANCE 0.02
#define SOLO_SUSPECT_CHANCE 0.07
// Two of two: at the end, so many keep a series from being called unchanged.
#define OPEN_CHANCE 0.26
// Noise seldom makes a run so many times as slow as the slowest of the other side.
#define FAR_RUN 1.5
// One pair shows a large change only from here on.
#define LARGE_IN_ONE_PAIR 0.25
// Fewer would miss a slow run in four one time in a hundred.
#define FEWEST_FOR_UNCHANGED 16
// Of the error rate. A series that may not overlap gives the rest to its solo pairs.
#define SOLO_SHARE 0.4
#define OVERLAPPED_SHARE 0.32
#define QUICK_SHARE 0.2
#define KNOWN_NOISE_SHARE 0.1
#define MEAN_SHARE 0.08

SequentialTest *sequential_test_new(const TestPlan *plan) {
    SequentialTest *test = g_new0(SequentialTest, 1);
    test->plan = *plan;
    test->overlap_is_sound = true;
    // Doubled, since the solo pairs must point the same way, as by chance they do half of the time.
    test->quick_alpha = 2 * plan->alpha * QUICK_SHARE;
    const double shares[PAIR_KIND_COUNT] = {
        plan->may_overlap ? SOLO_SHARE : 1 - KNOWN_NOISE_SHARE - MEAN_SHARE, OVERLAPPED_SHARE};
    for (PairKind kind = 0; kind < PAIR_KIND_COUNT; kind++) {
        // Overlapped runs wander together, so there only the pairing tells anything.
        test->streams[kind] = (PairStream){
            g_array_new(FALSE, FALSE, sizeof(double)), g_array_new(FALSE, FALSE, sizeof(double)),
            looks_plan(plan->alpha * shares[kind], kind == PAIR_SOLO), 0};
    }
    return test;
}

void sequential_test_free(SequentialTest *test) {
    for (PairKind kind = 0; kind < PAIR_KIND_COUNT; kind++) {
        g_array_unref(test->streams[kind].base);
        g_array_unref(test->streams[kind].head);
    }
    g_free(test);
}

static const double *values(const GArray *array) {
    return (const double *)(void *)array->data;
}

static Paired pairs_of(const SequentialTest *test, PairKind kind) {
    const PairStream *stream = &test->streams[kind];
    return (Paired){values(stream->base), values(stream->head), stream->base->len,
                    test->plan.layouts};
}

static bool is_clear(const SequentialTest *test, const Change *change) {
    return test->plan.is_clear(change, test->plan.context);
}

static Change last_look(const SequentialTest *test, PairKind kind) {
    Paired pairs = pairs_of(test, kind);
    return looks_take_last(&test->streams[kind].looks, &pairs);
}

static double solo_log_ratio(const SequentialTest *test) {
    Paired solo = pairs_of(test, PAIR_SOLO);
    g_autofree double *log_ratios = paired_log_ratios(&solo);
    return stats_median(log_ratios, solo.count);
}

// Overlapped times mean nothing by themselves, so the level is that of the solo runs.
static bool adopt(SequentialTest *test, PairKind kind, Change change) {
    if (kind == PAIR_OVERLAPPED) {
        bool bears_out = change.low * change.high > 0 && fabs(change.change) < SMALL_CHANGE &&
                         change.change * solo_log_ratio(test) > 0;
        if (!test->overlap_is_sound || (test->overlap_is_doubtful && !bears_out)) {
            return false;
        }
        Looks one_look = looks_plan(AGREEMENT_ALPHA, true);
        Paired pairs = pairs_of(test, PAIR_SOLO);
        Change solo = looks_take_last(&one_look, &pairs);
        if (!test->by_mean &&
            (change.high < solo.low || change.low > solo.high ||
             fmax(solo.low - change.change, change.change - solo.high) > AGREEMENT_SLACK)) {
            test->disagreed = true;
            sequential_test_drop_overlapped(test);
            return false;
        }
        change.base = solo.base;
        change.head = solo.base * (1 + change.change);
    }
    test->result = change;
    test->method = kind;
    test->pairs = test->streams[kind].base->len;
    return true;
}

// Ranks pass over a slowdown of only some runs. Noise would hit both sides, so if the outliers lie
// on one by less than this chance, the interval is stretched to the change of the mean.
static Change allow_for_outliers(const SequentialTest *test, PairKind kind, Change change,
                                 double chance) {
    Paired pairs = pairs_of(test, kind);
    Outliers outliers = paired_is_positive(&pairs) ? mean_change_outliers(&pairs, change.change)
                                                   : (Outliers){.chance = 1};
    if (outliers.chance < chance && outliers.above != outliers.below) {
        double mean = mean_change_estimate(&pairs, test->plan.higher_is_better);
        change.high = outliers.above > outliers.below ? fmax(change.high, mean) : change.high;
        change.low = outliers.below > outliers.above ? fmin(change.low, mean) : change.low;
    }
    return change;
}

// Replaces `*change` if the mean has certainly moved, and not as the typical run has. A look is
// taken, and paid for, only when the outliers are so many that they could prove it.
static bool look_at_mean(SequentialTest *test, PairKind kind, Change *change) {
    PairStream *stream = &test->streams[kind];
    Paired pairs = pairs_of(test, kind);
    double alpha = test->plan.alpha * MEAN_SHARE / (test->plan.may_overlap ? PAIR_KIND_COUNT : 1) /
                   ((stream->mean_looks + 1) * (stream->mean_looks + 2));
    Outliers outliers =
        paired_is_positive(&pairs) ? mean_change_outliers(&pairs, change->change) : (Outliers){0};
    if ((double)(outliers.above + outliers.below) < -log2(alpha)) {
        return false;
    }
    stream->mean_looks++;
    double worse = test->plan.higher_is_better ? -1 : 1;
    double estimate = mean_change_estimate(&pairs, test->plan.higher_is_better);
    Change mean =
        outliers.chance < LOPSIDED_CHANCE || estimate < change->low || estimate > change->high
            ? mean_change(&pairs, test->plan.higher_is_better, alpha)
            : (Change){0};
    bool typical_is_worse = worse * change->low > 0 && worse * change->high > 0;
    bool decides = mean.low * mean.high > 0 &&
                   !(typical_is_worse && worse * mean.change < worse * change->change);
    *change = decides ? mean : *change;
    return decides;
}

static bool quick_look_settles(SequentialTest *test) {
    Paired pairs = pairs_of(test, PAIR_OVERLAPPED);
    Change change = looks_take_quick(&pairs, test->quick_alpha);
    test->quick_alpha = 0;
    return fabs(change.change) > LARGE_CHANGE && change.change * solo_log_ratio(test) > 0 &&
           is_clear(test, &change) && adopt(test, PAIR_OVERLAPPED, change);
}

// An answer that would stand if nothing had changed at all.
static bool says_unchanged(const SequentialTest *test, const Change *change) {
    Change with_zero = *change;
    with_zero.low = fmin(change->low, 0);
    with_zero.high = fmax(change->high, 0);
    return is_clear(test, &with_zero);
}

// What the head's runs that are far slower than any of the base's add to its mean, in pairs of
// either kind. One such run must not be overlooked for being of the kind that does not decide.
static double cost_of_far_runs(const SequentialTest *test) {
    double power = test->plan.higher_is_better ? -1 : 1;
    double excess = 0;
    double count = 0;
    for (PairKind kind = 0; kind < PAIR_KIND_COUNT; kind++) {
        Paired pairs = pairs_of(test, kind);
        if (pairs.count == 0 || !paired_is_positive(&pairs)) {
            continue;
        }
        double slowest = stats_quantile(pairs.base, pairs.count, power > 0);
        for (size_t i = 0; i < pairs.count; i++) {
            excess += pow(pairs.head[i] / slowest, power) > FAR_RUN
                          ? pow(pairs.head[i] / pairs.base[i], power) - 1
                          : 0;
        }
        count += (double)pairs.count;
    }
    return excess > 0 ? pow(1 + excess / count, power) - 1 : 0;
}

static bool is_clear_for_all_runs(SequentialTest *test, PairKind kind, const Change *change) {
    Change cautious = allow_for_outliers(test, kind, *change, SUSPECT_CHANCE);
    if (kind == PAIR_OVERLAPPED) {
        cautious = allow_for_outliers(test, PAIR_SOLO, cautious, SOLO_SUSPECT_CHANCE);
    }
    if (says_unchanged(test, change)) {
        double mean = change->change + cost_of_far_runs(test);
        cautious.low = fmin(cautious.low, mean);
        cautious.high = fmax(cautious.high, mean);
    }
    bool clear = is_clear(test, &cautious);
    test->leans = !clear && is_clear(test, change);
    return clear;
}

void sequential_test_add(SequentialTest *test, PairKind kind, double base, double head) {
    PairStream *stream = &test->streams[kind];
    g_array_append_val(stream->base, base);
    g_array_append_val(stream->head, head);
    if (!test->settled && kind == PAIR_OVERLAPPED && test->quick_alpha > 0 &&
        stream->base->len == looks_quick_count(test->quick_alpha)) {
        test->settled = quick_look_settles(test);
    }
    if (test->settled || stream->base->len != stream->looks.next_count) {
        return;
    }
    Paired pairs = pairs_of(test, kind);
    Change change = looks_take(&stream->looks, &pairs);
    test->by_mean = look_at_mean(test, kind, &change);
    bool clear =
        test->by_mean ? is_clear(test, &change) : is_clear_for_all_runs(test, kind, &change);
    if (!clear && test->looks_unchanged && test->method != kind) {
        return;
    }
    clear = (clear || kind == PAIR_SOLO) && adopt(test, kind, change) && clear;
    test->looks_unchanged = clear && says_unchanged(test, &change);
    test->settled = clear && !test->looks_unchanged;
}

// This look can raise no alarm, so it spends nothing of the error rate.
void sequential_test_confirm(SequentialTest *test) {
    PairKind kind = test->method;
    if (!test->looks_unchanged || test->settled ||
        test->streams[kind].base->len < FEWEST_FOR_UNCHANGED) {
        return;
    }
    Change change = last_look(test, kind);
    test->by_mean = false;
    test->settled = is_clear_for_all_runs(test, kind, &change) && says_unchanged(test, &change) &&
                    adopt(test, kind, change);
    test->looks_unchanged = false;
}

void sequential_test_use_known_noise(SequentialTest *test, const KnownNoise *known) {
    Paired pairs = pairs_of(test, PAIR_SOLO);
    if (test->settled || known->freedom == 0 || !paired_is_positive(&pairs)) {
        return;
    }
    // It is taken at two pairs and at three.
    Change change = known_noise_change(&pairs, known, test->plan.alpha * KNOWN_NOISE_SHARE / 2);
    test->quick_alpha = 0;
    test->by_known_noise = test->settled =
        is_clear(test, &change) && !says_unchanged(test, &change) && adopt(test, PAIR_SOLO, change);
}

void sequential_test_drop_overlapped(SequentialTest *test) {
    PairStream *stream = &test->streams[PAIR_OVERLAPPED];
    g_array_set_size(stream->base, 0);
    g_array_set_size(stream->head, 0);
    if (test->method == PAIR_OVERLAPPED) {
        test->method = PAIR_SOLO;
        test->settled = test->looks_unchanged = false;
    }
}

bool sequential_test_lacks_pairs(const SequentialTest *test) {
    const PairStream *solo = &test->streams[PAIR_SOLO];
    return !test->settled && solo->base->len < looks_fewest_pairs(&solo->looks);
}

void sequential_test_finish(SequentialTest *test, const KnownNoise *known) {
    if (test->settled) {
        return;
    }
    Paired solo = pairs_of(test, PAIR_SOLO);
    test->by_known_noise = known != NULL && known->freedom > 0 && solo.count > 1 &&
                           sequential_test_lacks_pairs(test) && paired_is_positive(&solo);
    test->by_mean = false;
    adopt(test, PAIR_SOLO,
          test->by_known_noise
              ? known_noise_change(&solo, known, test->streams[PAIR_SOLO].looks.alpha)
              : last_look(test, PAIR_SOLO));
    if (test->streams[PAIR_OVERLAPPED].base->len > 0) {
        Change change = last_look(test, PAIR_OVERLAPPED);
        if (change.high - change.low < test->result.high - test->result.low &&
            adopt(test, PAIR_OVERLAPPED, change)) {
            test->by_known_noise = false;
        }
    }
    test->settled = true;
    Change typical = test->result;
    Change mean = typical;
    test->by_mean = look_at_mean(test, test->method, &mean);
    if (test->by_mean) {
        adopt(test, test->method, mean);
        return;
    }
    test->result = allow_for_outliers(test, test->method, typical, LOPSIDED_CHANCE);
    test->lopsided = test->result.low < typical.low || test->result.high > typical.high;
    // A few slow runs leave it open, if they are all that keeps it from being unchanged.
    if (!test->lopsided && test->leans) {
        test->result = allow_for_outliers(test, test->method, typical, OPEN_CHANCE);
    }
}

bool sequential_test_looks_far_worse(const SequentialTest *test, double threshold) {
    Paired solo = pairs_of(test, PAIR_SOLO);
    bool is_rate = test->plan.higher_is_better;
    double large = fmax(2 * threshold, solo.count > 1 ? LARGE_CHANGE : LARGE_IN_ONE_PAIR);
    if (solo.count == 0 || !paired_is_positive(&solo)) {
        return false;
    }
    g_autofree double *log_ratios = paired_log_ratios(&solo);
    double least = is_rate ? -stats_quantile(log_ratios, solo.count, 1)
                           : stats_quantile(log_ratios, solo.count, 0);
    Paired deciding = pairs_of(test, test->method);
    double mean = test->lopsided ? log1p(mean_change_estimate(&deciding, is_rate)) : 0;
    return fmax(least, is_rate ? -mean : mean) > log1p(large);
}

// In proportion to the final interval if this kind got all the pairs that are left, going by one
// quantile of its deviations.
static double width_in_reach(const SequentialTest *test, PairKind kind, double probability,
                             double pairs_left) {
    guint count = test->streams[kind].base->len;
    Paired pairs = pairs_of(test, kind);
    g_autofree double *deviations = paired_log_ratios(&pairs);
    double median = stats_median(deviations, count);
    bool by_layout = paired_shows_layouts(&pairs);
    // From the next pair of the same layout, once there is one for most.
    count -= by_layout ? (guint)pairs.layouts : 0;
    for (guint i = 0; i < count; i++) {
        deviations[i] = by_layout ? fabs(deviations[i] - deviations[i + pairs.layouts]) / G_SQRT2
                                  : fabs(deviations[i] - median);
    }
    return stats_quantile(deviations, count, probability) / sqrt(count + fmax(pairs_left, 0));
}

static bool solo_is_quieter(const SequentialTest *test, double probability, double pairs_left) {
    return width_in_reach(test, PAIR_SOLO, probability, pairs_left) <
           width_in_reach(test, PAIR_OVERLAPPED, probability, pairs_left);
}

// One kind gives the verdict, so an even split would waste half of the time. Solo pairs must win
// twice: the median overlooks their second mode, and two outliers sway the quartile of a few pairs.
int sequential_test_overlapped_to_follow(const SequentialTest *test, double pairs_left) {
    bool favours_solo = test->streams[PAIR_OVERLAPPED].base->len >= FAVOURED_IN_A_ROW &&
                        solo_is_quieter(test, 0.5, pairs_left) &&
                        solo_is_quieter(test, 0.75, pairs_left);
    return favours_solo ? test->streams[PAIR_SOLO].base->len % FAVOURED_IN_A_ROW == 0
                        : FAVOURED_IN_A_ROW;
}

static double log_range(const GArray *times) {
    return log(stats_quantile(values(times), times->len, 1) /
               stats_quantile(values(times), times->len, 0));
}

bool sequential_test_wants_quick_look(const SequentialTest *test) {
    const PairStream *solo = &test->streams[PAIR_SOLO];
    if (solo->base->len < 2 || test->quick_alpha == 0) {
        return false;
    }
    double size = expm1(fabs(solo_log_ratio(test)));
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

double sequential_test_effort_needed(const SequentialTest *test, double threshold) {
    const Change *change = &test->result;
    if (isinf(change->low)) {
        return (double)looks_fewest_pairs(&test->streams[PAIR_SOLO].looks) / (double)test->pairs;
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
