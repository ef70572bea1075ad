#include "tracker/history/history_points.h"

#include "tracker/stats/describe.h"
#include "tracker/stats/fold.h"

#include <math.h>
#include <string.h>

static int compare_results(const void *left_result, const void *right_result) {
    const HistoryRun *left = ((const HistoryResult *)left_result)->run;
    const HistoryRun *right = ((const HistoryResult *)right_result)->run;
    if (left->at != right->at) {
        return left->at < right->at ? -1 : 1;
    }
    if (left->dirty != right->dirty) {
        return left->dirty ? 1 : -1;
    }
    if (left->time_us != right->time_us) {
        return left->time_us < right->time_us ? -1 : 1;
    }
    return strcmp(left->id, right->id);
}

// The values that there are, for g_free.
static double *values_of(const HistoryResult *results, guint count, size_t *value_count) {
    double *values = g_new(double, count);
    *value_count = 0;
    for (guint i = 0; i < count; i++) {
        if (!isnan(results[i].value)) {
            values[(*value_count)++] = results[i].value;
        }
    }
    return values;
}

static HistoryResult fold_results(const HistoryResult *results, guint count) {
    g_autofree double *values = g_new(double, count);
    HistoryResult folded = results[0];
    for (guint i = 0; i < count; i++) {
        // A mean that lacks an index would pass for a change.
        if (results[i].status != STATUS_OK) {
            return results[i];
        }
        values[i] = results[i].value;
        folded.n = MIN(folded.n, results[i].n);
    }
    Fold fold = stats_fold(values, count);
    folded.index = fold.standout >= 0 ? results[fold.standout].index : "";
    folded.value = fold.mean;
    folded.min = fold.min;
    folded.max = fold.max;
    return folded;
}

static void fold_each_run(GArray *array) {
    HistoryResult *results = (HistoryResult *)array->data;
    guint kept = 0;
    for (guint start = 0, end = 0; start < array->len; start = end) {
        while (end < array->len && results[end].run == results[start].run) {
            end++;
        }
        results[kept++] = fold_results(results + start, end - start);
    }
    g_array_set_size(array, kept);
}

static bool share_a_point(const HistoryResult *first, const HistoryResult *next) {
    return first == next ||
           (first->run->at == next->run->at && !next->run->dirty &&
            first->run->workload == next->run->workload && first->unit == next->unit);
}

static double median_value(const HistoryResult *results, guint count) {
    if (count == 1) {
        return results[0].value;
    }
    size_t value_count = 0;
    g_autofree double *values = values_of(results, count, &value_count);
    return stats_median(values, value_count);
}

// An import may not know its compiler, and that is no change.
static bool known_to_differ(const char *before, const char *after) {
    return *before && *after && before != after;
}

static void compare_with(HistoryPoint *point, const HistoryPoint *earlier) {
    const HistoryResult *before = history_point_result(earlier);
    const HistoryResult *after = history_point_result(point);
    point->marks =
        (before->run->workload != after->run->workload ? MARK_WORKLOAD : 0) |
        (before->unit != after->unit ? MARK_UNIT : 0) |
        (known_to_differ(before->run->compiler, after->run->compiler) ? MARK_COMPILER : 0) |
        (known_to_differ(before->run->flags, after->run->flags) ? MARK_FLAGS : 0);
}

static double change_over(const HistoryPoint *point, const HistoryPoint *earlier) {
    double change = point->value == earlier->value ? 0 : point->value / earlier->value - 1;
    bool same_unit = history_point_result(point)->unit == history_point_result(earlier)->unit;
    return isfinite(change) && same_unit ? change : NAN;
}

// Where two workloads take turns, the point that this one carries on is not the last. It is at the
// last commit with any.
static const HistoryPoint *find_same_workload(const GArray *points, const HistoryPoint *point) {
    const HistoryRun *run = point->results->run;
    const TimelineCommit *previous = NULL;
    for (guint i = points->len; i-- > 0;) {
        const HistoryPoint *other = &g_array_index(points, HistoryPoint, i);
        const HistoryRun *other_run = other->results->run;
        if (previous != NULL && other_run->at != previous) {
            break;
        }
        if (history_point_counts(other) && other_run->workload == run->workload) {
            return other;
        }
        previous =
            other_run->at != run->at && history_point_counts(other) ? other_run->at : previous;
    }
    return NULL;
}

void history_points_build(HistorySeries *series) {
    g_array_sort(series->results, compare_results);
    if (series->index_count > 0) {
        fold_each_run(series->results);
    }
    const HistoryResult *results = (const HistoryResult *)series->results->data;
    // Dirty and failed points are never compared against, and those aside only by their like.
    HistoryPoint last = {0};
    HistoryPoint last_on_line = {0};
    for (guint start = 0, end = 0; start < series->results->len; start = end) {
        while (end < series->results->len && share_a_point(&results[start], &results[end])) {
            end++;
        }
        HistoryPoint point = {.results = results + start,
                              .result_count = end - start,
                              .value = median_value(results + start, end - start),
                              .change = NAN};
        const HistoryRun *run = results[start].run;
        const HistoryPoint *earlier = run->at->aside ? &last : &last_on_line;
        if (earlier->results && !isnan(point.value)) {
            compare_with(&point, earlier);
            earlier =
                point.marks & MARK_WORKLOAD ? find_same_workload(series->points, &point) : earlier;
            point.change = earlier != NULL ? change_over(&point, earlier) : NAN;
        }
        if (!run->dirty && !isnan(point.value)) {
            last = point;
            last_on_line = run->at->aside ? last_on_line : point;
        }
        g_array_append_val(series->points, point);
    }
}

const HistoryResult *history_point_result(const HistoryPoint *point) {
    for (guint i = point->result_count; i-- > 0;) {
        if (!isnan(point->results[i].value)) {
            return &point->results[i];
        }
    }
    return &point->results[point->result_count - 1];
}

bool history_point_counts(const HistoryPoint *point) {
    const HistoryRun *run = point->results[0].run;
    return !isnan(point->value) && !run->dirty && !run->at->aside;
}
