#include "tracker/stats/trimmed.h"

#include "tracker/stats/describe.h"
#include "tracker/stats/distributions.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#define FEWEST_TO_TRIM 8
#define TRIMMED_ONE_IN 5

typedef struct {
    double base;
    double head;
} Pair;

static int by_difference(const void *left, const void *right) {
    const Pair *one = left;
    const Pair *other = right;
    double gap = (one->head - one->base) - (other->head - other->base);
    return (gap > 0) - (gap < 0);
}

// Its `margin` is the standard error. Adds its degrees of freedom.
static TrimmedShift trim(const double *base, const double *head, size_t count, double *freedom) {
    g_autofree Pair *pairs = g_new(Pair, count);
    for (size_t i = 0; i < count; i++) {
        pairs[i] = (Pair){base[i], head[i]};
    }
    qsort(pairs, count, sizeof *pairs, by_difference);
    size_t cut = count >= FEWEST_TO_TRIM ? count / TRIMMED_ONE_IN : 0;
    double kept = (double)(count - 2 * cut);
    TrimmedShift shift = {.margin = INFINITY};
    g_autofree double *winsorized = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        size_t nearest = CLAMP(i, cut, count - cut - 1);
        winsorized[i] = pairs[nearest].head - pairs[nearest].base;
        shift.base += nearest == i ? pairs[i].base / kept : 0;
        shift.head += nearest == i ? pairs[i].head / kept : 0;
    }
    if (count > 1) {
        shift.margin = stats_standard_deviation(winsorized, count) *
                       sqrt((double)(count - 1) / (kept * (kept - 1)));
        *freedom += kept - 1;
    }
    return shift;
}

TrimmedShift trimmed_shift(const Paired *pairs, double alpha) {
    Paired grouped = *pairs;
    grouped.layouts = pairs->count >= 2 * pairs->layouts ? pairs->layouts : 1;
    double layouts = (double)grouped.layouts;
    TrimmedShift mean = {0};
    double freedom = 0;
    for (size_t layout = 0, count = 0; layout < grouped.layouts; layout++) {
        g_autofree double *base = paired_of_layout(&grouped, pairs->base, layout, &count);
        g_autofree double *head = paired_of_layout(&grouped, pairs->head, layout, &count);
        TrimmedShift own = trim(base, head, count, &freedom);
        mean.base += own.base / layouts;
        mean.head += own.head / layouts;
        mean.margin = hypot(mean.margin, own.margin / layouts);
    }
    mean.margin *= freedom > 0 ? student_critical(alpha, freedom) : 1;
    return mean;
}
