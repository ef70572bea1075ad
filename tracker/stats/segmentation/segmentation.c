#include "tracker/stats/segmentation/segmentation.h"

#include "tracker/stats/distributions.h"
#include "tracker/stats/segmentation/excursions.h"
#include "tracker/stats/segmentation/ramps.h"

#include <math.h>

// Levels wander, so a move is measured and judged on at most so many points each side.
enum {
    MEASURED_POINTS = 50,
    JUDGED_POINTS = 20,
};
// A smaller move is not reported: as a share of the level, in units of noise, and in standard
// errors of the noise nearby. A larger least step would spare short series some false alarms under
// correlated noise, and would miss more of their real steps.
static const double LEAST_SHARE = 0.007;
static const double LEAST_STEP = 1.25;
static const double LEAST_DRIFT = 2;
static const double LEAST_ERRORS = 3;
// The first few runs of a series are often a little off, so a step from them has to be large.
static const size_t SETTLING_POINTS = 3;
static const double LEAST_SETTLING_STEP = 5;
// A step beside a drift is part of it if it is within this many points, and as large as so many.
static const double MOST_PACES = 4;
// The fall in log likelihood that bounds 95% of the places of a step: -ln(1 - sqrt(0.95)).
static const double PLACE_MARGIN = 3.68;
static const double INTERVAL_TAIL = 0.025;

typedef struct {
    const Scaled *scaled;
    const Staircase *staircase;
    const Cleaned *cleaned;
    GArray *ramps;
} Fit;

static Ramp ramp_at(const Fit *fit, guint position) {
    return g_array_index(fit->ramps, Ramp, position);
}

// The flat stretch before the ramp at `position`; there is one more of them than ramps.
static size_t flat_first(const Fit *fit, guint position) {
    return position > 0 ? ramp_at(fit, position - 1).last : 0;
}

static size_t flat_end(const Fit *fit, guint position) {
    return position < fit->ramps->len ? ramp_at(fit, position).first : fit->scaled->count;
}

static RampFit measure(const Fit *fit, guint position, size_t reach) {
    Ramp ramp = ramp_at(fit, position);
    size_t first = MAX(flat_first(fit, position), ramp.first - MIN(ramp.first, reach));
    return cleaned_fit(fit->cleaned, first, ramp,
                       MIN(flat_end(fit, position + 1), ramp.last + reach));
}

// A move's size over the least that would be reported.
static double strength(const Fit *fit, guint position) {
    const Scaled *scaled = fit->scaled;
    Ramp ramp = ramp_at(fit, position);
    RampFit levels = measure(fit, position, JUDGED_POINTS);
    double size = fabs(levels.after - levels.before);
    double level = scaled->logarithmic ? 1 : fabs(scaled_restore(scaled, levels.before));
    double least = MAX(LEAST_SHARE * level / scaled_noise_at(scaled, levels.before),
                       ramp.last > ramp.first ? LEAST_DRIFT : LEAST_STEP);
    least = ramp.last <= SETTLING_POINTS ? MAX(least, LEAST_SETTLING_STEP) : least;
    double error = cleaned_noise_around(fit->cleaned, ramp.first) * sqrt(levels.leverage);
    return size / MAX(least, LEAST_ERRORS * error);
}

// The weakest of its neighbours goes first, since its going changes their sizes.
static void drop_weak_moves(Fit *fit) {
    for (bool dropped = true; dropped;) {
        guint count = fit->ramps->len;
        g_autofree double *strengths = g_new(double, count);
        for (guint i = 0; i < count; i++) {
            strengths[i] = strength(fit, i);
        }
        guint kept = 0;
        bool dropped_last = false;
        for (guint i = 0; i < count; i++) {
            dropped_last = !dropped_last && strengths[i] < 1 &&
                           (i == 0 || strengths[i] <= strengths[i - 1]) &&
                           (i + 1 == count || strengths[i] <= strengths[i + 1]);
            if (!dropped_last) {
                g_array_index(fit->ramps, Ramp, kept++) = ramp_at(fit, i);
            }
        }
        dropped = kept < count;
        g_array_set_size(fit->ramps, kept);
    }
}

// Where a step may lie: by how much the log likelihood falls at each place.
typedef struct {
    size_t first;
    size_t count;
    double losses[2 * MEASURED_POINTS + 1];
} Places;

static Places weigh_places(const Fit *fit, guint position) {
    size_t step = ramp_at(fit, position).first;
    RampFit levels = measure(fit, position, MEASURED_POINTS);
    int before = (int)lround(levels.before * CELLS_A_UNIT);
    int after = (int)lround(levels.after * CELLS_A_UNIT);
    Places places = {.first =
                         MAX(flat_first(fit, position) + 1, step - MIN(step, MEASURED_POINTS))};
    places.count = MIN(flat_end(fit, position + 1), step + MEASURED_POINTS + 1) - places.first;
    const NoiseShape *shape = &fit->staircase->shape;
    double least = 0;
    for (size_t i = 1; i < places.count; i++) {
        int cell = fit->scaled->cells[places.first + i - 1];
        places.losses[i] = places.losses[i - 1] + noise_shape_gain(shape, after - cell) -
                           noise_shape_gain(shape, before - cell);
        least = MIN(least, places.losses[i]);
    }
    for (size_t i = 0; i < places.count; i++) {
        places.losses[i] -= least;
    }
    return places;
}

// All of a move but its size.
static Move place_move(const Fit *fit, guint position) {
    Ramp ramp = ramp_at(fit, position);
    Move move = {.kind = ramp.last > ramp.first ? MOVE_DRIFT : MOVE_STEP,
                 .first = ramp.first,
                 .last = ramp.last,
                 .earliest = ramp.first,
                 .latest = ramp.first};
    Places places = move.kind == MOVE_STEP ? weigh_places(fit, position) : (Places){0};
    for (size_t i = 0; i < places.count; i++) {
        if (places.losses[i] < PLACE_MARGIN) {
            move.earliest = MIN(move.earliest, places.first + i);
            move.latest = MAX(move.latest, places.first + i);
        }
    }
    return move;
}

static void add_piece(const Fit *fit, Segmentation *segmentation, Segment piece) {
    piece.start = scaled_restore(fit->scaled, piece.start);
    piece.end = scaled_restore(fit->scaled, piece.end);
    g_array_append_val(segmentation->pieces, piece);
}

static void add_pieces(const Fit *fit, Segmentation *segmentation) {
    for (guint i = 0; i <= fit->ramps->len; i++) {
        size_t first = flat_first(fit, i);
        size_t end = flat_end(fit, i);
        double level = cleaned_mean(fit->cleaned, first, end);
        add_piece(fit, segmentation, (Segment){first, end - 1, level, level});
        if (i < fit->ramps->len && ramp_at(fit, i).last > end) {
            size_t last = ramp_at(fit, i).last;
            RampFit levels = measure(fit, i, MEASURED_POINTS);
            double pace = (levels.after - levels.before) / (double)(last - end + 1);
            add_piece(fit, segmentation,
                      (Segment){end, last - 1, levels.before + pace, levels.after - pace});
        }
    }
}

// A move whose size is still in units of noise.
typedef struct {
    Move move;
    RampFit levels;
} Measured;

static double pace_of(const Measured *measured) {
    double points = (double)(measured->move.last - measured->move.first + 1);
    return (measured->levels.after - measured->levels.before) / points;
}

// A drift that bends is fitted as several ramps, or with small steps at its ends. It is one move.
static bool carries_on(const Measured *earlier, const Measured *later) {
    double gap = (double)(later->move.first - earlier->move.last);
    double ratio = pace_of(later) / pace_of(earlier);
    if (earlier->move.kind == later->move.kind) {
        size_t shorter =
            MIN(earlier->move.last - earlier->move.first, later->move.last - later->move.first);
        return ratio > 0 && 2 * gap <= (double)shorter;
    }
    double paces = earlier->move.kind == MOVE_DRIFT ? ratio : 1 / ratio;
    return paces > 0 && paces <= MOST_PACES && gap <= MOST_PACES;
}

static void add_move(const Fit *fit, Segmentation *segmentation, Measured measured,
                     double critical) {
    double variance = cleaned_variance_around(fit->cleaned, measured.move.last) *
                      fit->staircase->persistence * measured.levels.leverage;
    double noise = MAX(scaled_noise_at(fit->scaled, measured.levels.before),
                       scaled_noise_at(fit->scaled, measured.levels.after));
    double margin = critical * noise * sqrt(variance);
    measured.move.change = change_with_margins(scaled_restore(fit->scaled, measured.levels.before),
                                               scaled_restore(fit->scaled, measured.levels.after),
                                               margin, margin, segmentation->logarithmic);
    g_array_append_val(segmentation->moves, measured.move);
}

static void add_moves(const Fit *fit, Segmentation *segmentation) {
    guint count = fit->ramps->len;
    double freedom = MAX((double)(fit->scaled->count - count - 1), 1);
    double critical = count > 0 ? student_critical(INTERVAL_TAIL, freedom) : 0;
    Measured open = {0};
    for (guint i = 0; i < count; i++) {
        Measured next = {place_move(fit, i), measure(fit, i, MEASURED_POINTS)};
        if (i > 0 && carries_on(&open, &next)) {
            size_t first = open.move.first;
            open.move = (Move){MOVE_DRIFT, first, next.move.last, first, .latest = first};
            open.levels.after = next.levels.after;
            open.levels.leverage += next.levels.leverage;
            continue;
        }
        if (i > 0) {
            add_move(fit, segmentation, open, critical);
        }
        open = next;
    }
    if (count > 0) {
        add_move(fit, segmentation, open, critical);
    }
}

Segmentation *segmentation_find(const double *values, size_t count) {
    Segmentation *segmentation = g_new(Segmentation, 1);
    *segmentation = (Segmentation){.moves = g_array_new(false, false, sizeof(Move)),
                                   .pieces = g_array_new(false, false, sizeof(Segment))};
    if (count == 0) {
        return segmentation;
    }
    g_auto(Scaled) scaled = scaled_new(values, count);
    g_auto(Staircase) staircase = staircase_fit(&scaled);
    excursions_lift(&scaled, &staircase);
    g_auto(Cleaned) cleaned = cleaned_new(&scaled, &staircase);
    g_autoptr(GArray) ramps = ramps_find(&cleaned, &staircase);
    Fit fit = {&scaled, &staircase, &cleaned, ramps};
    drop_weak_moves(&fit);
    segmentation->logarithmic = scaled.logarithmic;
    segmentation->noise = scaled_noise_at(&scaled, 0);
    add_moves(&fit, segmentation);
    add_pieces(&fit, segmentation);
    return segmentation;
}

void segmentation_free(Segmentation *segmentation) {
    g_array_unref(segmentation->moves);
    g_array_unref(segmentation->pieces);
    g_free(segmentation);
}
