#include "tracker/analysis/bisect/line.h"

#include <math.h>

Line *line_new(int count, Prober prober, void *data) {
    Line *line = g_new(Line, 1);
    *line = (Line){.count = count,
                   .prober = prober,
                   .data = data,
                   .states = g_new0(PointState, count),
                   .levels = g_new(Level, count),
                   .answers = g_array_new(FALSE, FALSE, sizeof(Answered))};
    for (int i = 0; i < count; i++) {
        line->levels[i] = (Level){NAN, INFINITY};
    }
    return line;
}

void line_free(Line *line) {
    g_free(line->states);
    g_free(line->levels);
    g_array_unref(line->answers);
    g_free(line);
}

static void infer_level(Level *level, const Level *known, double size, double margin) {
    if (known->margin + margin < level->margin) {
        *level = (Level){known->estimate + size, known->margin + margin};
    }
}

static void learn_levels(Line *line, const BisectQuery *query, const Comparison *comparison) {
    bool first = true;
    for (int i = 0; first && i < line->count; i++) {
        first = isnan(line->levels[i].estimate);
    }
    Level *base = &line->levels[query->base];
    Level *head = &line->levels[query->head];
    if (first) {
        *base = (Level){0, 0};
    }
    double size = probe_size(comparison->change);
    double margin = (probe_size(comparison->high) - probe_size(comparison->low)) / 2;
    infer_level(head, base, size, margin);
    infer_level(base, head, -size, margin);
}

Probe line_ask(Line *line, BisectQuery query) {
    for (guint i = 0; i < line->answers->len; i++) {
        const BisectQuery *earlier = &g_array_index(line->answers, Answered, i).query;
        query.attempt +=
            earlier->ask == query.ask && earlier->base == query.base && earlier->head == query.head;
    }
    Probe probe = {0};
    line->stopped = line->stopped || !line->prober(&query, &probe, line->data);
    if (line->stopped) {
        return (Probe){0};
    }
    if (probe.base != POINT_UNKNOWN) {
        line->states[query.base] = probe.base;
    }
    line->states[query.head] = probe.head;
    if (probe_is_measured(&probe)) {
        learn_levels(line, &query, &probe.comparison);
    }
    g_array_append_vals(line->answers, &(Answered){query, probe}, 1);
    return probe;
}

bool line_has_broken_end(const Line *line, CommitSpan span) {
    return line->states[span.from] == POINT_BROKEN || line->states[span.to] == POINT_BROKEN;
}

static bool works(Line *line, int point) {
    if (line->states[point] == POINT_UNKNOWN) {
        line_ask(line,
                 (BisectQuery){.ask = ASK_WORKS, .base = point, .head = point, .probes_left = 1});
    }
    return line->states[point] != POINT_BROKEN;
}

// The first commit on the way from `end` to `limit` that works, else `limit`. Broken commits come
// in runs, as before a benchmark was written, so strides double and then halve again.
static int step_inward(Line *line, int end, int limit) {
    if (line->states[end] != POINT_BROKEN) {
        return end;
    }
    int direction = limit > end ? 1 : -1;
    int length = ABS(limit - end);
    int broken = 0;
    int working = 1;
    while (working < length && !works(line, end + direction * working)) {
        broken = working;
        working = MIN(2 * working, length);
    }
    while (working - broken > 1) {
        int middle = (broken + working) / 2;
        *(works(line, end + direction * middle) ? &working : &broken) = middle;
    }
    return end + direction * working;
}

bool line_compare_ends(Line *line, CommitSpan *span, double threshold, Probe *probe) {
    int tries = 0;
    while (span->from < span->to && !line->stopped) {
        if (line->states[span->to] == POINT_BROKEN) {
            span->to = step_inward(line, span->to, span->from);
        } else if (line->states[span->from] == POINT_BROKEN) {
            span->from = step_inward(line, span->from, span->to);
        } else {
            *probe = line_ask(line, (BisectQuery){.ask = ASK_DIFFER,
                                                  .base = span->from,
                                                  .head = span->to,
                                                  .threshold = threshold,
                                                  .probes_left = 2});
            if (!line_has_broken_end(line, *span) &&
                (!probe_deserves_retry(probe, threshold) || ++tries > 1)) {
                return !line->stopped;
            }
        }
    }
    return false;
}

int line_middle(const Line *line, CommitSpan span) {
    CommitSpan widest = {0};
    int start = span.from;
    for (int point = span.from + 1; point <= span.to; point++) {
        if (point == span.to || line->states[point] == POINT_BROKEN) {
            widest = point - start > widest.to - widest.from ? (CommitSpan){start, point} : widest;
            start = point;
        }
    }
    return widest.to - widest.from > 1 ? (widest.from + widest.to) / 2 : -1;
}

int line_odd_one_out(const Line *line, CommitSpan span, double threshold) {
    const Level *start = &line->levels[span.from];
    for (int point = span.from + 1; point < span.to; point++) {
        PointState state = line->states[point];
        const Level *level = &line->levels[point];
        double distance = fabs(level->estimate - start->estimate);
        if ((state == POINT_OK || state == POINT_TIMED_OUT) &&
            (state != line->states[span.from] ||
             distance > fmax(probe_size(threshold), level->margin + start->margin))) {
            return point;
        }
    }
    return -1;
}

CommitSpan line_shortest_holding(const Line *line, CommitSpan span, double size) {
    CommitSpan shortest = span;
    for (int from = span.from; from < span.to; from++) {
        double start = line->levels[from].estimate;
        for (int to = from + 1;
             !isnan(start) && to <= span.to && to - from < shortest.to - shortest.from; to++) {
            if ((line->levels[to].estimate - start) / size >= 1) {
                shortest = (CommitSpan){from, to};
            }
        }
    }
    return shortest;
}
