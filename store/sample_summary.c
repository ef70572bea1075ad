#include "store/sample_summary.h"

#include <math.h>

// Leaves no greater value before `rank` and no lesser one after it, in linear time (Hoare, 1961).
// A sort would be most of the time that a long import takes.
static void select_rank(double *values, ptrdiff_t count, ptrdiff_t rank) {
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        // No order of the samples is slow with a random pivot.
        double pivot = values[low + (ptrdiff_t)g_random_int() % (high - low + 1)];
        ptrdiff_t left = low;
        ptrdiff_t right = high;
        while (left <= right) {
            while (left < high && values[left] < pivot) {
                left++;
            }
            while (right > low && values[right] > pivot) {
                right--;
            }
            if (left <= right) {
                double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < rank ? left : low;
        high = left > rank ? right : high;
    }
}

// Reorders the values.
static double select_median(double *values, ptrdiff_t count) {
    select_rank(values, count, count / 2);
    double below = values[0];
    for (ptrdiff_t i = 1; i < count / 2; i++) {
        below = MAX(below, values[i]);
    }
    return count % 2 == 1 ? values[count / 2] : below / 2 + values[count / 2] / 2;
}

// `medians` gets that of each layout with a sample.
static SampleSummary summarise(const double *samples, const guint8 *layouts, size_t count,
                               double *medians) {
    SampleSummary summary = {.lowest = NAN, .highest = NAN, .layouts = !layouts && count > 0};
    for (size_t i = 0; layouts != NULL && i < count; i++) {
        summary.layouts |= 1U << layouts[i];
    }
    double layout_count = __builtin_popcount(summary.layouts);
    summary.level = summary.mean = count > 0 ? 0 : NAN;
    g_autofree double *own = g_new0(double, count);
    for (int layout = 0; summary.layouts >> layout != 0; layout++) {
        ptrdiff_t taken = 0;
        long double sum = 0;
        for (size_t i = 0; i < count; i++) {
            if (layouts == NULL || layouts[i] == layout) {
                own[taken++] = samples[i];
                sum += samples[i];
            }
        }
        if (taken > 0) {
            medians[layout] = select_median(own, taken);
            summary.level += medians[layout] / layout_count;
            summary.mean += (double)(sum / (long double)taken) / layout_count;
            summary.lowest = fmin(summary.lowest, medians[layout]);
            summary.highest = fmax(summary.highest, medians[layout]);
        }
    }
    // Layouts that agree give their very value, whatever the rounding.
    summary.level = summary.lowest == summary.highest ? summary.lowest : summary.level;
    return summary;
}

SampleSummary sample_summary(const double *samples, const guint8 *layouts, size_t count) {
    return summarise(samples, layouts, count, (double[MOST_LAYOUTS + 1]){0});
}

static const guint8 *layouts_of(const Measurement *measurement) {
    return measurement->layouts ? (const guint8 *)measurement->layouts->data : NULL;
}

SampleSummary measurement_summary(const Measurement *measurement) {
    const GArray *samples = measurement->samples;
    return sample_summary((const double *)(void *)samples->data, layouts_of(measurement),
                          samples->len);
}

GArray *measurement_aligned_samples(const Measurement *measurement) {
    GArray *aligned = g_array_copy(measurement->samples);
    double *values = (double *)(void *)aligned->data;
    const guint8 *layouts = layouts_of(measurement);
    if (layouts == NULL) {
        return aligned;
    }
    double medians[MOST_LAYOUTS + 1];
    SampleSummary summary = summarise(values, layouts, aligned->len, medians);
    double freedom = (double)aligned->len - __builtin_popcount(summary.layouts);
    for (guint i = 0; freedom > 0 && i < aligned->len; i++) {
        // Values lie nearer to their own median than to the true one, which the root makes up for.
        double distance = (values[i] - medians[layouts[i]]) * sqrt((aligned->len - 1) / freedom);
        values[i] = summary.level + distance;
    }
    return aligned;
}
