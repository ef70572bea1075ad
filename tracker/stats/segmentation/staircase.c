// Optimal partitioning over a grid of levels, with a bounded loss (Fearnhead and Rigaill, 2019).
#include "tracker/stats/segmentation/staircase.h"

#include <math.h>

enum {
    MOST_REFITS = 5
};
// A step costs this beyond the logarithm of the number of places where it could be.
static const double STEP_COST = 2.7;
// No point gains more than this share of a step's cost, so a lone spike never pays for a step.
static const double POINT_SHARE = 0.75;
// A short series shows its noise less surely, so a step costs this more, over its length.
static const double SHORT_SERIES_COST = 30;
// Persistence grows with the correlation of neighbours, though less than in theory: part of what
// looks like correlation is small steps that were missed.
static const double PERSISTENCE_SLOPE = 1;
static const double PERSISTENCE_CURVE = 10;
// For it, residuals are clipped to the first of these units of noise, and left out past the second.
static const int CORRELATION_CLIP = 2;
static const int CORRELATION_REACH = 5;

// The best path so far that ends on one level.
typedef struct {
    double gain;
    size_t since;
} Candidate;

// How the best path of all ends at one point.
typedef struct {
    size_t since;
    int cell;
} Ending;

static GArray *trace_back(const Ending *endings, size_t count) {
    guint stair_count = 0;
    for (size_t end = count; end > 0; end = endings[end - 1].since) {
        stair_count++;
    }
    GArray *stairs = g_array_sized_new(false, false, sizeof(Stair), stair_count);
    g_array_set_size(stairs, stair_count);
    for (size_t end = count; end > 0; end = endings[end - 1].since) {
        g_array_index(stairs, Stair, --stair_count) =
            (Stair){endings[end - 1].since, end, endings[end - 1].cell};
    }
    return stairs;
}

// A point visits only the levels that it supports. The others would gain nothing, and since the
// best path never loses, a step onto them is as good later as now. So the time is linear.
static GArray *find_best_path(const Scaled *scaled, const NoiseShape *shape, double step_cost) {
    g_autofree Candidate *candidates = g_new0(Candidate, scaled->cell_count);
    g_autofree Ending *endings = g_new(Ending, scaled->count);
    Ending best = {0, scaled->cells[0]};
    double best_gain = 0;
    for (size_t i = 0; i < scaled->count; i++) {
        Candidate stepping = {best_gain - step_cost, i};
        int own = scaled->cells[i];
        int leader = -1;
        for (guint s = 0; s < shape->spans->len; s++) {
            Span span = g_array_index(shape->spans, Span, s);
            int end = MIN(own + span.end, scaled->cell_count);
            for (int cell = MAX(own + span.first, 0); cell < end; cell++) {
                Candidate *candidate = &candidates[cell];
                if (candidate->gain < stepping.gain) {
                    *candidate = stepping;
                }
                candidate->gain += shape->gains[cell - own + shape->reach];
                leader = candidate->gain > best_gain ? cell : leader;
                best_gain = MAX(best_gain, candidate->gain);
            }
        }
        best = leader < 0 ? best : (Ending){candidates[leader].since, leader};
        endings[i] = best;
    }
    return trace_back(endings, scaled->count);
}

static void measure_distances(const Scaled *scaled, const Staircase *staircase, int *distances) {
    for (guint s = 0; s < staircase->stairs->len; s++) {
        const Stair *stair = staircase_stair(staircase, s);
        for (size_t i = stair->first; i < stair->end; i++) {
            distances[i] = stair->cell - scaled->cells[i];
        }
    }
}

double persistence_of(double correlation) {
    return 1 + (PERSISTENCE_SLOPE + PERSISTENCE_CURVE * correlation * correlation) * correlation;
}

// An outlier says nothing of the noise about the level.
static double tame(int distance) {
    int clip = CORRELATION_CLIP * CELLS_A_UNIT;
    return ABS(distance) > CORRELATION_REACH * CELLS_A_UNIT ? 0 : CLAMP(distance, -clip, clip);
}

static double measure_persistence(const int *distances, size_t count) {
    double mean = 0;
    for (size_t i = 0; i < count; i++) {
        mean += tame(distances[i]);
    }
    mean /= (double)count;
    double squares = 0;
    double products = 0;
    double previous[2] = {0};
    for (size_t i = 0; i < count; i++) {
        double residual = tame(distances[i]) - mean;
        squares += residual * residual;
        products += residual * (previous[0] + previous[1]) / 2;
        previous[i % 2] = residual;
    }
    return persistence_of(products > 0 ? products / squares : 0);
}

static bool have_same_steps(const GArray *left, const GArray *right) {
    bool same = left->len == right->len;
    for (guint i = 0; same && i < left->len; i++) {
        same = g_array_index(left, Stair, i).end == g_array_index(right, Stair, i).end;
    }
    return same;
}

Staircase staircase_fit(const Scaled *scaled) {
    double count = (double)scaled->count;
    double step_cost = log(count) + STEP_COST + SHORT_SERIES_COST / count;
    Staircase staircase = {.shape = noise_shape_normal(POINT_SHARE * step_cost),
                           .step_cost = step_cost,
                           .persistence = 1};
    staircase.stairs = find_best_path(scaled, &staircase.shape, step_cost);
    g_autofree int *distances = g_new0(int, scaled->count);
    for (int refit = 0; refit < MOST_REFITS; refit++) {
        measure_distances(scaled, &staircase, distances);
        noise_shape_clear(&staircase.shape);
        staircase.persistence = measure_persistence(distances, scaled->count);
        staircase.shape = noise_shape_learn(distances, scaled->count,
                                            POINT_SHARE * step_cost * staircase.persistence);
        g_autoptr(GArray) earlier = staircase.stairs;
        staircase.stairs =
            find_best_path(scaled, &staircase.shape, step_cost * staircase.persistence);
        if (have_same_steps(earlier, staircase.stairs)) {
            break;
        }
    }
    return staircase;
}

void staircase_clear(Staircase *staircase) {
    g_array_unref(staircase->stairs);
    noise_shape_clear(&staircase->shape);
}

const Stair *staircase_stair(const Staircase *staircase, size_t position) {
    return &g_array_index(staircase->stairs, Stair, position);
}
