#include "tracker/stats/describe.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

// One over the third quartile of the standard normal distribution.
#define MAD_TO_DEVIATION 1.482602218505602

static int compare_doubles(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

double *stats_sorted(const double *values, size_t count) {
    double *sorted = g_memdup2(values, count * sizeof *values);
    if (count > 1) {
        qsort(sorted, count, sizeof *sorted, compare_doubles);
    }
    return sorted;
}

// Hoare's selection: puts the value of this rank in its place, with none smaller after it. The
// pivot's place is scattered, so that no pattern in the values makes it slow.
static void select_rank(double *values, ptrdiff_t count, ptrdiff_t rank) {
    guint64 scatter = 1;
    for (ptrdiff_t first = 0, last = count - 1; first < last;) {
        scatter = scatter * 6364136223846793005U + 1442695040888963407U;
        double pivot = values[first + (ptrdiff_t)(scatter >> 33) % (last - first + 1)];
        ptrdiff_t up = first;
        ptrdiff_t down = last;
        while (up <= down) {
            if (values[up] < pivot) {
                up++;
            } else if (values[down] > pivot) {
                down--;
            } else {
                double moved = values[up];
                values[up++] = values[down];
                values[down--] = moved;
            }
        }
        first = down < rank ? up : first;
        last = rank < up ? down : last;
    }
}

double stats_quantile(const double *values, size_t count, double probability) {
    if (count == 0) {
        return NAN;
    }
    g_autofree double *copy = g_memdup2(values, count * sizeof *values);
    double position = (double)(count - 1) * probability;
    size_t below = (size_t)position;
    double share = position - (double)below;
    select_rank(copy, (ptrdiff_t)count, (ptrdiff_t)below);
    if (share == 0) {
        return copy[below];
    }
    double next = copy[below + 1];
    for (size_t i = below + 2; i < count; i++) {
        next = MIN(next, copy[i]);
    }
    return copy[below] + share * (next - copy[below]);
}

double stats_median(const double *values, size_t count) {
    return stats_quantile(values, count, 0.5);
}

double stats_mean(const double *values, size_t count) {
    long double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    return count > 0 ? (double)(sum / (long double)count) : NAN;
}

double stats_standard_deviation(const double *values, size_t count) {
    double mean = stats_mean(values, count);
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (values[i] - mean) * (values[i] - mean);
    }
    return count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
}

double stats_robust_deviation(const double *values, size_t count) {
    double median = stats_median(values, count);
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        distances[i] = fabs(values[i] - median);
    }
    return MAD_TO_DEVIATION * stats_median(distances, count);
}

bool stats_all_positive(const double *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (values[i] <= 0) {
            return false;
        }
    }
    return true;
}

size_t stats_typical_run(const double *values, size_t count) {
    g_autofree double *sorted = stats_sorted(values, count);
    double typical = fmin(fmax(values[count - 1], sorted[(count - 1) / 2]), sorted[count / 2]);
    size_t position = count - 1;
    while (position > 0 && values[position] != typical) {
        position--;
    }
    return position;
}

double stats_finite_or_unknown(double number) {
    return isfinite(number) ? number : NAN;
}
