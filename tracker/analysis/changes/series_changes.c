#include "tracker/analysis/changes/series_changes.h"

#include <math.h>

static void add_move(SeriesChanges *owner, const Move *move, const guint *points) {
    bool higher_is_better = owner->series && owner->series->better == BETTER_HIGHER;
    SeriesChange change = {.owner = owner,
                           .kind = move->kind,
                           .before = points[move->first - 1],
                           .first = points[move->first],
                           .last = points[move->last],
                           .earliest = points[move->earliest - 1],
                           .latest = points[move->latest],
                           .change = move->change,
                           .worse = (move->change.head > move->change.base) != higher_is_better};
    g_array_append_val(owner->changes, change);
}

// `points` are those of the series that `values` came from.
static void add_segmentation(SeriesChanges *owner, const double *values, const guint *points,
                             guint count) {
    g_autoptr(Segmentation) segmentation = segmentation_find(values, count);
    for (guint i = 0; i < segmentation->moves->len; i++) {
        add_move(owner, &g_array_index(segmentation->moves, Move, i), points);
    }
    for (guint i = 0; i < segmentation->pieces->len; i++) {
        Segment piece = g_array_index(segmentation->pieces, Segment, i);
        piece.first = points[piece.first];
        piece.last = points[piece.last];
        g_array_append_val(owner->pieces, piece);
    }
    if (2 * count > owner->point_count) {
        owner->noise = segmentation->logarithmic ? segmentation->noise : NAN;
    }
    owner->point_count += count;
}

// The point that carries on from `point` at the next commit with any that count; else the number
// of points. A commit has several if it was measured again with another workload.
static guint find_successor(const SeriesChanges *owner, guint point) {
    const HistorySeries *series = owner->series;
    const TimelineCommit *own = changes_commit(owner, point);
    const TimelineCommit *next = NULL;
    for (guint i = point + 1; i < series->points->len; i++) {
        const TimelineCommit *at = changes_commit(owner, i);
        if (next && at != next) {
            break;
        }
        if (changes_comparable(owner, point, i)) {
            return i;
        }
        next = at != own && history_point_counts(history_point(series, i)) ? at : next;
    }
    return series->points->len;
}

static int compare_changes(const void *left, const void *right) {
    guint one = ((const SeriesChange *)left)->first;
    guint other = ((const SeriesChange *)right)->first;
    return (one > other) - (one < other);
}

static void follow_history(SeriesChanges *owner) {
    guint total = owner->series->points->len;
    g_autofree bool *taken = g_new0(bool, total);
    g_autofree guint *points = g_new(guint, total);
    g_autofree double *values = g_new(double, total);
    for (guint start = 0; start < total; start++) {
        if (taken[start] || !history_point_counts(history_point(owner->series, start))) {
            continue;
        }
        guint count = 0;
        for (guint point = start; point < total; point = find_successor(owner, point)) {
            taken[point] = true;
            points[count] = point;
            values[count++] = history_point(owner->series, point)->value;
        }
        add_segmentation(owner, values, points, count);
    }
    g_array_sort(owner->changes, compare_changes);
}

static void follow_file(SeriesChanges *owner) {
    guint count = changes_length(owner);
    g_autofree guint *points = g_new(guint, count);
    g_autofree double *values = g_new(double, count);
    for (guint i = 0; i < count; i++) {
        points[i] = i;
        values[i] = changes_value(owner, i);
    }
    add_segmentation(owner, values, points, count);
}

SeriesChanges *series_changes_find(const HistorySeries *series, const FileSeries *file) {
    SeriesChanges *owner = g_new(SeriesChanges, 1);
    *owner = (SeriesChanges){.name = series ? series_name(&series->series) : g_strdup(file->name),
                             .series = series,
                             .file = file,
                             .changes = g_array_new(false, false, sizeof(SeriesChange)),
                             .pieces = g_array_new(false, false, sizeof(Segment)),
                             .noise = NAN};
    if (series) {
        follow_history(owner);
    } else {
        follow_file(owner);
    }
    return owner;
}

void series_changes_free(SeriesChanges *owner) {
    g_free(owner->name);
    g_array_unref(owner->changes);
    g_array_unref(owner->pieces);
    g_free(owner);
}

SeriesChange *series_changes_at(const SeriesChanges *owner, guint position) {
    return &g_array_index(owner->changes, SeriesChange, position);
}

bool changes_comparable(const SeriesChanges *owner, guint one, guint other) {
    if (!owner->series) {
        return true;
    }
    const HistoryPoint *left = history_point(owner->series, one);
    const HistoryPoint *right = history_point(owner->series, other);
    return history_point_counts(left) && history_point_counts(right) &&
           left->results->unit == right->results->unit &&
           left->results->run->workload == right->results->run->workload;
}

const TimelineCommit *changes_commit(const SeriesChanges *owner, guint point) {
    return owner->series ? history_point(owner->series, point)->results->run->at : NULL;
}

int64_t changes_place(const SeriesChanges *owner, guint point) {
    return owner->series ? changes_commit(owner, point)->position
                         : g_array_index(owner->file->rows, FileRow, point).index;
}

guint changes_length(const SeriesChanges *owner) {
    return owner->series ? owner->series->points->len : owner->file->rows->len;
}

double changes_value(const SeriesChanges *owner, guint point) {
    return owner->series ? history_point(owner->series, point)->value
                         : g_array_index(owner->file->rows, FileRow, point).value;
}
