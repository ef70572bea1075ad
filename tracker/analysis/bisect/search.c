#include "tracker/analysis/bisect/search.h"

#include <math.h>

// A step may measure just under the threshold although its range measured just over. So one that
// makes this part of its range's change counts, down to this part of the threshold.
#define MAIN_SHARE (2.0 / 3)
// Halving ends where less than this part of the threshold is left to find.
#define FADED_SHARE 0.5
// What a range of small steps must keep of its change when it is shortened.
#define TRIMMED_SHARE 0.95
// The confirmation, and the commits on each side of the step.
#define PROBES_AFTER_HALVING 3

typedef struct {
    Line *line;
    double threshold;
    GArray *findings;
    int doubts; // how often an answer was lost to noise, or to a commit that only sometimes works
} Search;

static void explore(Search *search, CommitSpan span, double threshold);

static void add_finding(Search *search, BisectFindingKind kind, CommitSpan span,
                        const Probe *probe) {
    g_array_append_vals(search->findings, &(BisectFinding){kind, span, *probe}, 1);
}

static bool holds(const Comparison *comparison, double size) {
    return probe_size(comparison->low) <= size && size <= probe_size(comparison->high);
}

// Keeps the half that has more of the `expected` change, and says how much that is.
static CommitSpan keep_half(Line *line, CommitSpan span, int middle, double *expected) {
    const CommitSpan older = {span.from, middle};
    const CommitSpan newer = {middle, span.to};
    const PointState *states = line->states;
    bool by_time_out = states[span.from] != states[span.to];
    int halvings = (int)ceil(log2(span.to - span.from));
    Probe probe = line_ask(line, (BisectQuery){.ask = by_time_out ? ASK_WORKS : ASK_WHICH_HALF,
                                               .base = by_time_out ? middle : span.from,
                                               .head = middle,
                                               .expected = *expected,
                                               .probes_left = halvings + PROBES_AFTER_HALVING});
    if (line->stopped || line_has_broken_end(line, older)) {
        return span;
    }
    if (!probe_is_measured(&probe)) {
        return states[span.from] != states[middle] ? older : newer;
    }
    // These estimates are rough, so the expectation stands unless they contradict it.
    double size = probe_size(probe.comparison.change);
    if (size / *expected > 0.5) {
        *expected = holds(&probe.comparison, *expected) ? *expected : size;
        return older;
    }
    *expected -= holds(&probe.comparison, 0) ? 0 : size;
    return newer;
}

static CommitSpan narrow(Search *search, CommitSpan span, const Probe *whole) {
    Line *line = search->line;
    double expected = probe_size(probe_is_measured(whole) ? whole->comparison.change : INFINITY);
    double faded = FADED_SHARE * probe_size(search->threshold);
    for (int middle = line_middle(line, span);
         middle >= 0 && !line->stopped && !line_has_broken_end(line, span);
         middle = line_middle(line, span)) {
        span = keep_half(line, span, middle, &expected);
        if (fabs(expected) < faded && line->states[middle] != POINT_BROKEN) {
            break;
        }
    }
    return span;
}

static bool confirm(Search *search, CommitSpan span, double threshold) {
    BisectQuery query = {.ask = ASK_SIZE,
                         .base = span.from,
                         .head = span.to,
                         .threshold = threshold,
                         .probes_left = PROBES_AFTER_HALVING};
    Probe probe = line_ask(search->line, query);
    if (probe_deserves_retry(&probe, threshold)) {
        probe = line_ask(search->line, query);
    }
    search->doubts += probe_is_inconclusive(&probe, threshold);
    if (probe_differs(&probe, threshold)) {
        add_finding(search, span.to - span.from > 1 ? FINDING_HIDDEN : FINDING_STEP, span, &probe);
    }
    return probe_differs(&probe, threshold);
}

static bool has_step_from(const GArray *findings, guint first) {
    for (guint i = first; i < findings->len; i++) {
        BisectFindingKind kind = g_array_index(findings, BisectFinding, i).kind;
        if (kind == FINDING_STEP || kind == FINDING_HIDDEN) {
            return true;
        }
    }
    return false;
}

static void dissect(Search *search, CommitSpan span, const Probe *whole) {
    Line *line = search->line;
    guint first = search->findings->len;
    int doubts = search->doubts;
    double size = probe_is_measured(whole) ? fabs(whole->comparison.change) : INFINITY;
    double least = CLAMP(MAIN_SHARE * size, MAIN_SHARE * search->threshold, search->threshold);
    CommitSpan part = narrow(search, span, whole);
    bool tight = line_middle(line, part) < 0;
    bool found = tight && !line_has_broken_end(line, part) && confirm(search, part, least);
    if (line->stopped) {
        add_finding(search, FINDING_OPEN, part, whole);
        return;
    }
    if (line_has_broken_end(line, part)) {
        explore(search, span, least);
    } else {
        int cut = part.from > span.from ? part.from : part.to;
        part = tight ? part : (CommitSpan){cut, cut};
        explore(search, (CommitSpan){span.from, part.from}, found ? search->threshold : least);
        explore(search, (CommitSpan){part.to, span.to}, found ? search->threshold : least);
    }
    if (!has_step_from(search->findings, first)) {
        g_array_set_size(search->findings, first);
        if (line->stopped) {
            add_finding(search, FINDING_OPEN, span, whole);
        } else {
            bool gradual =
                search->doubts == doubts && probe_is_measured(whole) && span.to - span.from > 1;
            add_finding(search, gradual ? FINDING_GRADUAL : FINDING_UNCLEAR, span, whole);
        }
    }
}

// A steering comparison that happened to be precise enough need not be made again.
static const Probe *known_unchanged(const Line *line, CommitSpan span, double threshold) {
    for (guint i = 0; i < line->answers->len; i++) {
        const Answered *answered = &g_array_index(line->answers, Answered, i);
        const Probe *probe = &answered->probe;
        if (answered->query.base == span.from && answered->query.head == span.to &&
            probe_is_measured(probe) && !probe_differs(probe, threshold) &&
            !probe_is_inconclusive(probe, threshold)) {
            return probe;
        }
    }
    return NULL;
}

static bool compare_span(Search *search, CommitSpan *span, double threshold, Probe *whole) {
    Line *line = search->line;
    const Probe *known = known_unchanged(line, *span, threshold);
    if (known != NULL) {
        *whole = *known;
        return true;
    }
    if (line->states[span->from] == POINT_TIMED_OUT && line->states[span->to] == POINT_TIMED_OUT) {
        *whole = (Probe){.base = POINT_TIMED_OUT, .head = POINT_TIMED_OUT};
        return true;
    }
    int length = span->to - span->from;
    bool compared = line_compare_ends(line, span, threshold, whole);
    search->doubts += span->to - span->from < length;
    return compared;
}

static void explore(Search *search, CommitSpan span, double threshold) {
    Probe whole;
    if (span.from == span.to || !compare_span(search, &span, threshold, &whole)) {
        return;
    }
    // Ends that agree may still have a step and its undoing between them.
    int odd = line_odd_one_out(search->line, span, search->threshold);
    if (probe_differs(&whole, threshold)) {
        dissect(search, span, &whole);
    } else if (odd >= 0) {
        explore(search, (CommitSpan){span.from, odd}, search->threshold);
        explore(search, (CommitSpan){odd, span.to}, search->threshold);
    } else if (probe_is_inconclusive(&whole, search->threshold) &&
               !comparison_is_certain(&whole.comparison)) {
        search->doubts++;
        add_finding(search, FINDING_UNCHECKED, span, &whole);
    }
}

// Leaves out the commits at either end that add next to nothing, if a comparison bears that out.
static void trim_gradual(Search *search, BisectFinding *finding) {
    double size = probe_size(finding->probe.comparison.change);
    CommitSpan span = line_shortest_holding(search->line, finding->span, TRIMMED_SHARE * size);
    int length = span.to - span.from;
    Probe probe;
    if (length > 1 && length < finding->span.to - finding->span.from &&
        line_compare_ends(search->line, &span, search->threshold, &probe) &&
        probe_is_measured(&probe) && probe_differs(&probe, search->threshold) &&
        probe_size(probe.comparison.change) / size > MAIN_SHARE) {
        *finding = (BisectFinding){FINDING_GRADUAL, span, probe};
    }
}

static gint compare_findings(gconstpointer left, gconstpointer right) {
    return ((const BisectFinding *)left)->span.from - ((const BisectFinding *)right)->span.from;
}

GArray *search_steps(Line *line, CommitSpan span, const Probe *ends, double threshold) {
    Search search = {line, threshold, g_array_new(FALSE, FALSE, sizeof(BisectFinding)), 0};
    dissect(&search, span, ends);
    for (guint i = 0; i < search.findings->len; i++) {
        BisectFinding *finding = &g_array_index(search.findings, BisectFinding, i);
        if (finding->kind == FINDING_GRADUAL) {
            trim_gradual(&search, finding);
        }
    }
    g_array_sort(search.findings, compare_findings);
    return search.findings;
}
