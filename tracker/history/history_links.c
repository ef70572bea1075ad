#include "tracker/history/history_links.h"

#include "variants/builds/build.h"

#include <math.h>

// How far placement alone may move a program whose runs were too few to show it.
#define UNSEEN_LAYOUT_RATIO 1.4
#define LAYOUTS_THAT_SHOW_IT 3

enum {
    MOST_LAYOUT_SETS = 8
};

// The scales of one line, by the set of layouts that a point has.
typedef struct {
    const HistoryPoint *newer;
    unsigned sets[MOST_LAYOUT_SETS];
    double scales[MOST_LAYOUT_SETS];
    int count;
} Scales;

static HistoryPoint *point_at(HistorySeries *series, guint position) {
    return &g_array_index(series->points, HistoryPoint, position);
}

static const HistoryRun *run_of(const HistoryPoint *point) {
    return point->typical->run;
}

static guint find_latest(HistorySeries *series, const char *profile) {
    const HistoryPoint *latest = NULL;
    const HistoryPoint *of_profile = NULL;
    for (guint i = series->points->len; of_profile == NULL && i-- > 0;) {
        const HistoryPoint *point = point_at(series, i);
        latest = latest || run_of(point)->at->aside ? latest : point;
        of_profile = !run_of(point)->at->aside && run_of(point)->profile == profile ? point : NULL;
    }
    // Another profile may have carried the same line further.
    while (of_profile != NULL && latest != of_profile &&
           (latest->typical->line != of_profile->typical->line || run_of(latest)->at->aside)) {
        latest--;
    }
    return latest != NULL ? history_point_position(series, latest) : series->points->len - 1;
}

// Where the layouts change, as much of the step as placement could make is no step.
static double scale_across(const HistoryPoint *older, const HistoryPoint *newer) {
    const HistoryResult *sides[] = {older->typical, newer->typical};
    double reach = fmaxf(sides[0]->layout_ratio, sides[1]->layout_ratio);
    if ((sides[0]->layouts & sides[1]->layouts) == 0 &&
        __builtin_popcount(sides[0]->layouts | sides[1]->layouts) <= LAYOUTS_THAT_SHOW_IT) {
        reach = fmax(reach, UNSEEN_LAYOUT_RATIO);
    }
    double step = newer->value * newer->scale / older->value;
    return step > 0 && isfinite(step) ? newer->scale * CLAMP(step / newer->scale, 1 / reach, reach)
                                      : 1;
}

static void set_scales(HistorySeries *series) {
    g_autofree Scales *lines = g_new0(Scales, series->line_count);
    for (guint i = series->points->len; i-- > 0;) {
        HistoryPoint *point = point_at(series, i);
        Scales *line = &lines[point->typical->line];
        if (isnan(point->value)) {
            continue;
        }
        int set = 0;
        while (set < line->count && line->sets[set] != point->typical->layouts) {
            set++;
        }
        point->scale = set < line->count ? line->scales[set]
                       : line->newer     ? scale_across(point, line->newer)
                                         : 1;
        if (set == line->count && set < MOST_LAYOUT_SETS) {
            line->sets[line->count] = point->typical->layouts;
            line->scales[line->count++] = point->scale;
        }
        line->newer = point;
    }
}

static bool share_a_profile(const HistoryPoint *one, const HistoryPoint *other) {
    for (guint i = 0; i < one->result_count; i++) {
        for (guint j = 0; j < other->result_count; j++) {
            if (one->results[i].run->profile == other->results[j].run->profile) {
                return true;
            }
        }
    }
    return false;
}

// The line that was replaced by the one beginning at `first`, or `line_count`. Another profile's
// workload was not replaced: it goes on beside.
static guint line_before(HistorySeries *series, guint first) {
    const HistoryPoint *start = point_at(series, first);
    for (guint i = first; i-- > 0;) {
        const HistoryPoint *point = point_at(series, i);
        if (run_of(point)->at != run_of(start)->at && share_a_profile(point, start)) {
            return point->typical->line;
        }
    }
    return series->line_count;
}

// Back from the latest point along its line, and where that begins, along the one before it.
static void set_beside(HistorySeries *series) {
    g_autofree guint *firsts = g_new0(guint, series->line_count);
    for (guint i = series->points->len; i-- > 0;) {
        firsts[point_at(series, i)->typical->line] = i;
    }
    guint line = point_at(series, series->latest)->typical->line;
    for (guint i = series->points->len; i-- > 0;) {
        HistoryPoint *point = point_at(series, i);
        if (line < series->line_count && i < firsts[line] &&
            run_of(point)->at != run_of(point_at(series, firsts[line]))->at) {
            line = line_before(series, firsts[line]);
        }
        point->beside = point->typical->line != line;
    }
}

// An import may not know its compiler, and that is no change.
static bool known_to_differ(const char *before, const char *after) {
    return *before && *after && before != after;
}

static unsigned marks_after(const HistoryPoint *earlier, const HistoryPoint *point) {
    const HistoryResult *before = earlier->typical;
    const HistoryResult *after = point->typical;
    bool other_work = before->run->workload != after->run->workload ||
                      (before->line != after->line && before->unit == after->unit);
    return (other_work ? MARK_WORKLOAD : 0) | (before->unit != after->unit ? MARK_UNIT : 0) |
           (known_to_differ(before->run->compiler, after->run->compiler) ? MARK_COMPILER : 0) |
           (known_to_differ(before->run->flags, after->run->flags) &&
                    build_flags_differ(before->run->flags, after->run->flags)
                ? MARK_FLAGS
                : 0);
}

// A point aside is set against its like, but no other point against it.
static void link_points(HistorySeries *series) {
    g_autofree const HistoryPoint **counting = g_new0(const HistoryPoint *, series->line_count);
    g_autofree const HistoryPoint **clean = g_new0(const HistoryPoint *, series->line_count);
    const HistoryPoint *last = NULL;
    for (guint i = 0; i < series->points->len; i++) {
        HistoryPoint *point = point_at(series, i);
        guint line = point->typical->line;
        point->previous = counting[line];
        if (isnan(point->value)) {
            continue;
        }
        const HistoryPoint *earlier = run_of(point)->at->aside ? clean[line] : point->previous;
        if (earlier != NULL) {
            double from = earlier->value * (earlier->scale / point->scale);
            point->change = point->value == from ? 0 : from != 0 ? point->value / from - 1 : NAN;
        }
        point->marks = earlier || last ? marks_after(earlier ? earlier : last, point) : 0;
        clean[line] = run_of(point)->dirty ? clean[line] : point;
        if (history_point_counts(point)) {
            counting[line] = point;
            last = point->beside ? last : point;
        }
    }
}

void history_links_set(HistorySeries *series, const char *profile) {
    series->latest = find_latest(series, profile);
    set_scales(series);
    set_beside(series);
    link_points(series);
}
