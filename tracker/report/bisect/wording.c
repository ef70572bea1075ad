#include "tracker/report/bisect/wording.h"

#include "base/text/units.h"

#include <math.h>

static const char *plural(guint count) {
    return count == 1 ? "" : "s";
}

static char *describe_change(const Comparison *found) {
    if (found->change == 0 && g_strcmp0(found->method, METHOD_IDENTICAL) == 0) {
        return g_strdup("no change, as both run the same program");
    }
    g_autofree char *change = units_format_change(found->change);
    g_autofree char *low = units_format_change(found->low);
    g_autofree char *high = units_format_change(found->high);
    bool bounded = *low != '\0' && *high != '\0';
    g_autofree char *interval = bounded ? g_strconcat(low, " to ", high, ", ", NULL) : NULL;
    return g_strdup_printf("%s (%s%d pair%s)", *change != '\0' ? change : "from zero",
                           interval ? interval : "", found->n, plural(found->n));
}

char *bisect_describe_trial(const Trial *trial) {
    Probe probe = trial_probe(trial);
    if (probe_is_measured(&probe)) {
        return describe_change(&trial->comparison);
    }
    if (probe.head == POINT_BROKEN || probe.base == POINT_BROKEN) {
        bool head = probe.head == POINT_BROKEN;
        return g_strdup_printf("%sskipped: %s", head ? "" : "the older is ",
                               trial->failures[head ? HEAD : BASE]);
    }
    if (probe.base == POINT_UNKNOWN) {
        return g_strdup(probe.head == POINT_OK ? "runs" : "times out");
    }
    if (probe.base == probe.head) {
        return g_strdup("both time out");
    }
    g_autofree char *base = units_format(trial->comparison.base, "s");
    g_autofree char *head = units_format(trial->comparison.head, "s");
    return probe.head == POINT_TIMED_OUT
               ? g_strdup_printf("from %s to a time-out at %s", base, head)
               : g_strdup_printf("from a time-out at %s to %s", base, head);
}

char *bisect_describe_range(const Commit *base, const Commit *head) {
    g_autofree char *from = commit_short_id(base->id);
    g_autofree char *to = commit_short_id(head->id);
    return g_strconcat(from, "..", to, NULL);
}

static void add_copies(GPtrArray *remarks, const GPtrArray *sentences) {
    for (guint i = 0; i < sentences->len; i++) {
        g_ptr_array_add(remarks, g_strdup(sentences->pdata[i]));
    }
}

static char *explain_kind(const Blame *blame) {
    g_autofree char *threshold = units_format_percent(blame->trial->threshold);
    g_autofree char *base = commit_short_id(blame->base->id);
    g_autofree char *last = commit_short_id(blame_last(blame)->id);
    switch (blame->kind) {
    case FINDING_HIDDEN:
        return g_strdup("the step is in one of these, and all but the last cannot be measured");
    case FINDING_GRADUAL:
        return g_strdup_printf("small steps add up to this, as no one commit was found to make %s; "
                               "a lower --threshold may name them",
                               threshold);
    case FINDING_UNCLEAR:
        return g_strdup("no commit could be confirmed against its parent; try a larger --budget");
    case FINDING_UNCHECKED:
        return g_strdup_printf(blame_hints_at_step(blame)
                                   ? "this may be noise, or a further step of over %s; a larger "
                                     "--budget would tell"
                                   : "none was seen here; ruling out one of %s would take a larger "
                                     "--budget",
                               threshold);
    case FINDING_OPEN:
        return g_strdup("the search had come this far");
    case FINDING_DIVERGED:
        return g_strdup_printf("this lies between GOOD and the merge base, in commits that BAD "
                               "lacks; `paceline bisect %s %s` searches those",
                               last, base);
    default:
        return NULL;
    }
}

GPtrArray *bisect_blame_remarks(const Blame *blame) {
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);
    char *meaning = explain_kind(blame);
    if (meaning != NULL) {
        g_ptr_array_add(remarks, meaning);
    }
    add_copies(remarks, blame->notes);
    if (blame->kind != FINDING_OPEN) {
        add_copies(remarks, blame->trial->notes);
    }
    if (blame->kind != FINDING_OPEN && trial_timed_out(blame->trial) &&
        trial_is_worse(blame->trial)) {
        g_ptr_array_add(remarks, g_strdup("steps among the commits that time out cannot be seen; "
                                          "a longer --timeout would show them"));
    }
    return remarks;
}

static void remark_on_end(const Bisection *bisection, int end, int measured, GPtrArray *remarks) {
    const Skip *skip = bisection_find_skip(bisection, bisection_commit(bisection, end));
    if (skip == NULL || bisection->ends == NULL) {
        return;
    }
    g_autofree char *id = commit_short_id(skip->commit->id);
    g_autofree char *instead = commit_short_id(bisection_commit(bisection, measured)->id);
    guint left_out = ABS(end - measured);
    g_ptr_array_add(remarks,
                    g_strdup_printf("%s cannot be measured, so the search %s at %s, which leaves "
                                    "out %u commit%s",
                                    id, end == 0 ? "starts" : "ends", instead, left_out,
                                    plural(left_out)));
}

GPtrArray *bisect_remarks(const Bisection *bisection) {
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);
    if (bisection->shape == PATH_SWAPPED) {
        g_ptr_array_add(remarks, g_strdup("BAD is the older of the two, so the search runs from it "
                                          "to GOOD, and each change is from older to newer"));
    }
    if (bisection->shape == PATH_DIVERGED) {
        g_autofree char *common = commit_short_id(bisection_commit(bisection, 1)->id);
        g_ptr_array_add(remarks, g_strdup_printf("GOOD is not an ancestor of BAD, so the search "
                                                 "goes by their merge base, %s",
                                                 common));
    }
    remark_on_end(bisection, 0, bisection->measured.from, remarks);
    remark_on_end(bisection, (int)bisection->path->len - 1, bisection->measured.to, remarks);
    if (bisection->survey != NULL && bisection->survey->others->len > 0) {
        add_copies(remarks, bisection->survey->others);
        g_ptr_array_add(remarks, g_strdup("--series NAME follows another series"));
    }
    return remarks;
}

static char *describe_no_difference(const Trial *ends) {
    g_autofree char *threshold = units_format_percent(ends->threshold);
    g_autofree char *needed = units_format_duration(ends->comparison.needed_s);
    switch (trial_verdict(ends)) {
    case VERDICT_UNCHANGED:
        return g_strdup_printf("no culprit: the ends do not differ by the threshold of %s",
                               threshold);
    case VERDICT_INCONCLUSIVE:
        return g_strdup_printf("no culprit: the ends do not differ beyond the noise, which could "
                               "hide %s or more; %s%s",
                               threshold,
                               *needed ? "a verdict would take a --budget of about " : "",
                               *needed ? needed : "raise --budget");
    default:
        return g_strdup("no culprit: both ends time out; raise --timeout");
    }
}

static void append_count(GString *text, guint count, const char *noun, const char *rest) {
    if (count > 0) {
        g_string_append_printf(text, "%s%u %s%s%s", text->len > 0 ? ", " : "", count, noun,
                               plural(count), rest);
    }
}

char *bisect_headline(const Bisection *bisection) {
    if (!bisection->complete) {
        return g_strdup("stopped early; the same command resumes it");
    }
    if (bisection->ends == NULL) {
        return g_strdup("no culprit: no two commits were found that can be measured");
    }
    Probe ends = trial_probe(bisection->ends);
    if (!probe_differs(&ends, bisection->ends->threshold)) {
        guint left_out =
            bisection->path->len - 1 - (guint)(bisection->measured.to - bisection->measured.from);
        if (left_out > 0 && trial_verdict(bisection->ends) == VERDICT_UNCHANGED) {
            return g_strdup_printf("no culprit in what can be measured; a change may lie in the %u "
                                   "commit%s left out",
                                   left_out, plural(left_out));
        }
        return describe_no_difference(bisection->ends);
    }
    guint worse = 0;
    guint better = 0;
    guint ranges = 0;
    for (guint i = 0; i < bisection->blames->len; i++) {
        const Blame *blame = bisection->blames->pdata[i];
        worse += blame->kind == FINDING_STEP && trial_is_worse(blame->trial);
        better += blame->kind == FINDING_STEP && !trial_is_worse(blame->trial);
        ranges += blame->kind != FINDING_STEP && blame->kind != FINDING_UNCHECKED;
    }
    GString *text = g_string_new(NULL);
    append_count(text, worse, "culprit", "");
    append_count(text, better, "improvement", "");
    append_count(text, ranges, "range", " with no single culprit");
    return g_string_free(text, FALSE);
}
