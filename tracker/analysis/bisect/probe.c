#include "tracker/analysis/bisect/probe.h"

#include "tracker/stats/sequential_test.h"

#include <math.h>

// A metric may start from zero, or fall to it.
#define LARGEST_RATIO 1e6
// A size is known once its interval reaches no further than this part of it to either side.
#define SIZE_PRECISION 0.25
// The expected size is itself an estimate, so an interval has to stay short of this part of it.
#define SHORT_OF_EXPECTED 0.75

double probe_size(double change) {
    return log(CLAMP(1 + change, 1 / LARGEST_RATIO, LARGEST_RATIO));
}

// It is enough to rule out the half that the estimate speaks against.
static bool tells_half(const Change *change, double expected) {
    double low = probe_size(change->low) / expected;
    double high = probe_size(change->high) / expected;
    return probe_size(change->change) / expected > 0.5 ? fmin(low, high) > 0
                                                       : fmax(low, high) < SHORT_OF_EXPECTED;
}

static bool tells_size(const Change *change, double threshold) {
    double reach = (probe_size(change->high) - probe_size(change->low)) / 2;
    return sequential_test_is_clear(change, threshold) &&
           reach <= fmax(threshold, SIZE_PRECISION * fabs(probe_size(change->change)));
}

bool query_is_answered(const Change *change, const void *query) {
    const BisectQuery *asked = query;
    switch (asked->ask) {
    case ASK_WHICH_HALF:
        return tells_half(change, asked->expected);
    case ASK_SIZE:
        return tells_size(change, asked->threshold);
    default:
        return sequential_test_is_clear(change, asked->threshold);
    }
}

bool probe_is_measured(const Probe *probe) {
    return probe->base == POINT_OK && probe->head == POINT_OK;
}

bool probe_differs(const Probe *probe, double threshold) {
    if (!probe_is_measured(probe)) {
        return (probe->base == POINT_OK && probe->head == POINT_TIMED_OUT) ||
               (probe->base == POINT_TIMED_OUT && probe->head == POINT_OK);
    }
    Verdict verdict = comparison_verdict(&probe->comparison, threshold, BETTER_LOWER);
    return verdict == VERDICT_REGRESSED || verdict == VERDICT_IMPROVED;
}

bool probe_is_inconclusive(const Probe *probe, double threshold) {
    return probe_is_measured(probe) &&
           comparison_verdict(&probe->comparison, threshold, BETTER_LOWER) == VERDICT_INCONCLUSIVE;
}

// With too few pairs for any interval, as many again would do no better.
bool probe_deserves_retry(const Probe *probe, double threshold) {
    return probe_is_inconclusive(probe, threshold) && isfinite(probe->comparison.high) &&
           fabs(probe->comparison.change) > threshold;
}
