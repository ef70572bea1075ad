#include "tracker/analysis/changes/outcomes.h"

#include "tracker/analysis/changes/series_changes.h"

#include <math.h>

// Among more changes than this, one that cancels another is likely a coincidence.
enum {
    FARTHEST_UNDONE = 4,
    // An improvement that lasted this many points is a gain, and losing it a regression.
    LASTING_POINTS = 10,
};
// A change is undone when at most this share of it is left; where noise allows, the larger one.
static const double LEFT_OVER = 0.25;
static const double MOST_LEFT_OVER = 0.5;
// A quarter of a large change is still large, so the level may be only this much worse than it was.
static const double MOST_WORSE = 0.05;

static void read_circumstances(const HistorySeries *series, SeriesChange *change) {
    unsigned marks = 0;
    for (guint i = change->before + 1; i <= change->last; i++) {
        const HistoryPoint *point = history_point(series, i);
        if (changes_comparable(change->owner, i, change->first)) {
            marks |= change->kind == MOVE_STEP ? point->marks : 0;
            change->accepted = point->accepted ? point->accepted : change->accepted;
        }
    }
    change->cause = marks & MARK_COMPILER ? CAUSE_COMPILER
                    : marks & MARK_FLAGS  ? CAUSE_FLAGS
                                          : CAUSE_CODE;
}

static double size_of(const Change *change) {
    return change->head - change->base;
}

// Half the interval's width in the series' unit; 0 if it has none, as from a level of 0.
static double margin_of(const Change *change) {
    double margin = (change->high - change->low) / 2 * fabs(change->base);
    return isfinite(margin) ? margin : 0;
}

static bool is_negligible(double rest, const SeriesChange *earlier, const SeriesChange *later) {
    const Change *old = &earlier->change;
    double size = fabs(size_of(old));
    double noise = fmin(hypot(margin_of(old), margin_of(&later->change)), MOST_LEFT_OVER * size);
    bool is_worse = (rest * size_of(old) > 0) == earlier->worse;
    double allowed = fmin(LEFT_OVER * size, is_worse ? MOST_WORSE * fabs(old->base) : INFINITY);
    return fabs(rest) <= fmax(allowed, noise);
}

static bool can_undo(const SeriesChange *later, const SeriesChange *earlier) {
    return earlier->worse != later->worse && !earlier->undone_by && !earlier->undoes &&
           changes_comparable(later->owner, earlier->first, later->first);
}

// A change undoes all since the level that it returns to, or else one of its own size.
static void find_undone(SeriesChanges *owner, guint position) {
    SeriesChange *later = series_changes_at(owner, position);
    for (SeriesChange *earlier = later; earlier > later - MIN(position, FARTHEST_UNDONE);) {
        if (!can_undo(later, --earlier)) {
            continue;
        }
        const Change *old = &earlier->change;
        bool returns = is_negligible(later->change.head - old->base, earlier, later);
        double cancelled = old->head * (1 + later->change.change) - old->base;
        if (returns || is_negligible(cancelled, earlier, later)) {
            for (SeriesChange *undone = earlier; undone < (returns ? later : earlier + 1);
                 undone++) {
                undone->undone_by = can_undo(later, undone) ? later : undone->undone_by;
            }
            later->undoes = earlier;
            return;
        }
    }
}

bool change_is_cancelled(const SeriesChange *change) {
    return change->undone_by != NULL ||
           (change->undoes != NULL &&
            (!change->worse || change->first - change->undoes->first < LASTING_POINTS));
}

void changes_trace_outcomes(SeriesChanges *owner) {
    for (guint i = 0; i < owner->changes->len; i++) {
        if (owner->series) {
            read_circumstances(owner->series, series_changes_at(owner, i));
        }
        find_undone(owner, i);
    }
}
