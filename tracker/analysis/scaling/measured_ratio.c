#include "tracker/analysis/scaling/measured_ratio.h"

#include "store/sample_summary.h"

static const double *values_of(const GArray *samples) {
    return (const double *)(void *)samples->data;
}

// The median of a few samples over layouts need not be their level.
static Estimate moved_to(Estimate estimate, double value) {
    return estimate.value > 0 ? estimate_times(estimate, value / estimate.value) : estimate;
}

Estimate measured_level(const Measurement *measurement) {
    g_autoptr(GArray) samples = measurement_aligned_samples(measurement);
    Estimate median = scaling_median(values_of(samples), samples->len);
    return measurement->layouts ? moved_to(median, measurement_summary(measurement).level) : median;
}

Estimate measured_ratio(const Measurement *above, const Measurement *below, bool rounds) {
    g_autoptr(GArray) upper = measurement_aligned_samples(above);
    g_autoptr(GArray) lower = measurement_aligned_samples(below);
    Estimate ratio =
        scaling_ratio(values_of(upper), upper->len, values_of(lower), lower->len, rounds);
    return above->layouts || below->layouts ? moved_to(ratio, measurement_summary(above).level /
                                                                  measurement_summary(below).level)
                                            : ratio;
}
