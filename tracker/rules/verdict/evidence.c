#include "tracker/rules/verdict/evidence.h"

#include "store/sample_summary.h"

#include <math.h>
#include <string.h>

// So that 1.00 to 1.05 is exactly 5%, whatever binary fractions make of it.
static const double ROUNDING = 1e-12;

Evidence *evidence_new(const Run *run, const Measurement *head) {
    Evidence *evidence = g_new(Evidence, 1);
    *evidence = (Evidence){.run = run,
                           .head = head,
                           .comparison = comparison_none(head),
                           .accepted_up_to = INFINITY,
                           .notes = g_ptr_array_new_with_free_func(g_free)};
    return evidence;
}

Evidence *evidence_copy(const Evidence *evidence) {
    Evidence *copy = g_memdup2(evidence, sizeof *evidence);
    copy->shown = evidence->shown ? g_memdup2(evidence->shown, sizeof *evidence->shown) : NULL;
    copy->accepted = g_strdup(evidence->accepted);
    copy->notes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < evidence->notes->len; i++) {
        g_ptr_array_add(copy->notes, g_strdup(evidence->notes->pdata[i]));
    }
    return copy;
}

void evidence_free(Evidence *evidence) {
    g_ptr_array_unref(evidence->notes);
    g_free(evidence->shown);
    g_free(evidence->accepted);
    g_free(evidence);
}

GPtrArray *evidence_array_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)evidence_free);
}

char *evidence_key(const Evidence *evidence) {
    const Series *series = &evidence->head->series;
    return series_machine_key(evidence->run->machine->name, series->benchmark, series);
}

void evidence_note(Evidence *evidence, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(evidence->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

Comparison comparison_of(Change change, int n, const char *method) {
    return (Comparison){.base = change.base,
                        .head = change.head,
                        .change = change.change,
                        .low = change.low,
                        .high = change.high,
                        .n = n,
                        .method = method,
                        .needed_s = NAN,
                        .layouts = 1,
                        .as_built = NAN};
}

Comparison comparison_none(const Measurement *head) {
    SampleSummary summary = measurement_summary(head);
    Comparison none =
        comparison_of((Change){NAN, summary.level, NAN, NAN, NAN}, (int)head->samples->len, "none");
    none.layouts = MAX(__builtin_popcount(summary.layouts), 1);
    return none;
}

Comparison comparison_of_samples(const Measurement *base, const Measurement *head, double alpha) {
    g_autoptr(GArray) from = measurement_aligned_samples(base);
    g_autoptr(GArray) to = measurement_aligned_samples(head);
    Change change = change_between_samples((const double *)from->data, from->len,
                                           (const double *)to->data, to->len, alpha);
    Comparison comparison = comparison_none(head);
    comparison.base = measurement_summary(base).level;
    comparison.change = relative_change(comparison.base, comparison.head);
    double shift = base->layouts || head->layouts ? comparison.change - change.change : 0;
    comparison.low = change.low + shift;
    comparison.high = change.high + shift;
    comparison.method = isnan(change.low) ? "single" : "samples";
    return comparison;
}

// Noise may carry the estimate a little past the size, but not by a whole threshold.
bool comparison_exceeds(const Comparison *comparison, double up_to, double threshold,
                        Better better) {
    double size = better == BETTER_LOWER ? comparison->change : -comparison->change;
    double least = better == BETTER_LOWER ? comparison->low : -comparison->high;
    return (isnan(least) ? size : least) > up_to + ROUNDING || size > up_to + threshold;
}

bool comparison_is_certain(const Comparison *comparison) {
    return isnan(comparison->low) || comparison->low > ROUNDING || comparison->high < -ROUNDING;
}

Verdict comparison_verdict(const Comparison *comparison, double threshold, Better better) {
    if (isnan(comparison->base)) {
        return VERDICT_NEW;
    }
    double limit = (isnan(threshold) ? 0 : threshold) + ROUNDING;
    if (fabs(comparison->change) > limit && comparison_is_certain(comparison)) {
        return (comparison->change > 0) == (better == BETTER_LOWER) ? VERDICT_REGRESSED
                                                                    : VERDICT_IMPROVED;
    }
    return comparison->low < -limit || comparison->high > limit ? VERDICT_INCONCLUSIVE
                                                                : VERDICT_UNCHANGED;
}
