#include "tracker/stats/segmentation/ramps.h"

#include <math.h>

// A quicker change is a step, or a few.
static const size_t SHORTEST_DRIFT = 12;
// What a ramp has to gain while it grows, in steps.
static const double TRIAL_COST = 1.3;
// In the end it costs a step, and one more at this length: a short one is often two steps.
static const double DOUBTFUL_LENGTH = 42.0;

typedef struct {
    const Cleaned *cleaned;
    const Staircase *staircase;
    GArray *ramps;
} Search;

// The points that a ramp is fitted to: all between its neighbours.
typedef struct {
    size_t first;
    size_t end;
} Window;

static double explained_flat(const Search *search, Window window) {
    double level = cleaned_mean(search->cleaned, window.first, window.end);
    return level * level * (double)(window.end - window.first);
}

static double explained(const Search *search, Window window, Ramp ramp) {
    return cleaned_fit(search->cleaned, window.first, ramp, window.end).explained;
}

// The cost of a step in the sum of squares, for judging this ramp. A drift inflates the noise and
// the persistence about a staircase, so those about the ramp count where they are less.
static double price_step(const Search *search, Window window, Ramp ramp) {
    const Cleaned *cleaned = search->cleaned;
    double about_stairs = MAX(cleaned_variance_around(cleaned, ramp.last), 1);
    double left = cleaned->squares[window.end] - cleaned->squares[window.first] -
                  explained(search, window, ramp);
    double about_ramp = MAX(left / (double)(window.end - window.first), 1);
    // Neighbours differ by one unit of noise, so any more variance is shared between them.
    double weight = MIN(about_stairs * search->staircase->persistence,
                        about_ramp * persistence_of(1 - 1 / about_ramp));
    return 2 * weight * search->staircase->step_cost;
}

// In steps.
static double cost_of(Ramp ramp) {
    return ramp.last > ramp.first ? TRIAL_COST : 1;
}

static bool is_drift_within(Window window, Ramp ramp) {
    return ramp.first > window.first && ramp.last < window.end && ramp.first < ramp.last;
}

// Climbs from `ramp` to the best drift nearby, in ever shorter strides. False if none fits.
static bool fit_drift(const Search *search, Window window, Ramp *ramp) {
    if (window.end - window.first < 3) {
        return false;
    }
    while (!is_drift_within(window, *ramp)) {
        ramp->first -= ramp->first > window.first + 1;
        ramp->last += ramp->last + 1 < window.end;
    }
    double best = explained(search, window, *ramp);
    for (size_t stride = (window.end - window.first) / 2; stride > 0;) {
        Ramp from = *ramp;
        const Ramp moves[] = {
            {from.first - stride, from.last},          {from.first + stride, from.last},
            {from.first, from.last - stride},          {from.first, from.last + stride},
            {from.first - stride, from.last + stride}, {from.first + stride, from.last - stride}};
        for (size_t i = 0; i < G_N_ELEMENTS(moves); i++) {
            double fit =
                is_drift_within(window, moves[i]) ? explained(search, window, moves[i]) : -INFINITY;
            *ramp = fit > best ? moves[i] : *ramp;
            best = MAX(best, fit);
        }
        stride /= ramp->first == from.first && ramp->last == from.last ? 2 : 1;
    }
    return true;
}

static Ramp *from_top(const Search *search, guint depth) {
    return &g_array_index(search->ramps, Ramp, search->ramps->len - depth);
}

// The window of the last `count` ramps.
static Window window_of(const Search *search, guint count, size_t end) {
    return (Window){search->ramps->len > count ? from_top(search, count + 1)->last : 0, end};
}

static void tilt_last(const Search *search, size_t end) {
    Window window = window_of(search, 1, end);
    Ramp *step = from_top(search, 1);
    Ramp drift = *step;
    if (fit_drift(search, window, &drift) &&
        explained(search, window, drift) - explained(search, window, *step) >
            (cost_of(drift) - cost_of(*step)) * price_step(search, window, drift)) {
        *step = drift;
    }
}

// What two ramps explain. The flat stretch between them is counted with the first.
static double explained_by_both(const Search *search, Window window, Ramp older, Ramp newer) {
    double first_part = explained(search, (Window){window.first, newer.first}, older);
    if (newer.last > newer.first) {
        return first_part + explained(search, (Window){newer.first, window.end}, newer);
    }
    return first_part + explained_flat(search, (Window){newer.first, window.end});
}

static bool join_last_two(const Search *search, size_t end) {
    if (search->ramps->len < 2) {
        return false;
    }
    Window window = window_of(search, 2, end);
    Ramp older = *from_top(search, 2);
    Ramp newer = *from_top(search, 1);
    Ramp joined = {older.first, newer.last};
    if (!fit_drift(search, window, &joined) ||
        explained_by_both(search, window, older, newer) - explained(search, window, joined) >=
            (cost_of(older) + cost_of(newer) - cost_of(joined)) *
                price_step(search, window, joined)) {
        return false;
    }
    *from_top(search, 2) = joined;
    g_array_set_size(search->ramps, search->ramps->len - 1);
    return true;
}

// Whether a ramp is long enough for a drift, and plainly better than the steps that it took in.
static bool is_drift(const Search *search, Window window, Ramp ramp, guint first_stair,
                     guint end_stair) {
    size_t length = ramp.last - ramp.first + 1;
    if (length < SHORTEST_DRIFT) {
        return false;
    }
    double step_cost = price_step(search, window, ramp);
    double lead =
        explained(search, window, ramp) - (1 + DOUBTFUL_LENGTH / (double)length) * step_cost;
    for (guint s = first_stair; s < end_stair; s++) {
        size_t step = staircase_stair(search->staircase, s)->first;
        if (step > window.first && step < window.end) {
            lead -= explained_flat(search, (Window){window.first, step}) - step_cost;
            window.first = step;
        }
    }
    return lead > explained_flat(search, window);
}

// Neighbours were fitted to overlapping windows, so a step may lie within a drift, which wins.
static void keep(GArray *kept, Ramp ramp) {
    while (kept->len > 0 && g_array_index(kept, Ramp, kept->len - 1).last >= ramp.first) {
        if (ramp.last == ramp.first) {
            return;
        }
        g_array_set_size(kept, kept->len - 1);
    }
    g_array_append_val(kept, ramp);
}

// Ramps were let in cheaply so that they could grow. Those that did not give way to their steps.
static GArray *confirm_drifts(const Search *search, const GArray *end_stairs) {
    GArray *kept = g_array_new(false, false, sizeof(Ramp));
    for (guint i = 0, stair = 1; i < search->ramps->len; i++) {
        const Ramp *ramp = &g_array_index(search->ramps, Ramp, i);
        Window window = {i > 0 ? ramp[-1].last : 0, i + 1 < search->ramps->len
                                                        ? ramp[1].first
                                                        : search->cleaned->scaled->count};
        guint end_stair = g_array_index(end_stairs, guint, i);
        if (is_drift(search, window, *ramp, stair, end_stair)) {
            keep(kept, *ramp);
            stair = end_stair;
        }
        for (; stair < end_stair; stair++) {
            size_t step = staircase_stair(search->staircase, stair)->first;
            keep(kept, (Ramp){step, step});
        }
    }
    return kept;
}

GArray *ramps_find(const Cleaned *cleaned, const Staircase *staircase) {
    g_autoptr(GArray) ramps = g_array_new(false, false, sizeof(Ramp));
    // For each ramp, the stair after the last that it took in.
    g_autoptr(GArray) end_stairs = g_array_new(false, false, sizeof(guint));
    Search search = {.cleaned = cleaned, .staircase = staircase, .ramps = ramps};
    for (guint s = 1; s < staircase->stairs->len; s++) {
        const Stair *stair = staircase_stair(staircase, s);
        Ramp step = {stair->first, stair->first};
        g_array_append_val(ramps, step);
        if (!join_last_two(&search, stair->end)) {
            tilt_last(&search, stair->end);
        }
        while (join_last_two(&search, stair->end)) {
        }
        g_array_set_size(end_stairs, ramps->len);
        g_array_index(end_stairs, guint, ramps->len - 1) = s + 1;
    }
    return confirm_drifts(&search, end_stairs);
}
