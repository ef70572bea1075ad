#include "tracker/rules/verdict/evidence.h"

#include "tracker/stats/describe.h"

#include <math.h>
#include <string.h>

// So that 1.00 to 1.05 is exactly 5%, whatever binary fractions make of it.
static const double ROUNDING = 1e-12;

Evidence *evidence_new(const Run *run, const Measurement *head) {
    Evidence *evidence = g_new(Evidence, 1);
    *evidence = (Evidence){.run = run,
                           .head = head,
                           .comparison = comparison_none(head),
                           .notes = g_ptr_array_new_with_free_func(g_free)};
    return evidence;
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

void evidence_note(Evidence *evidence, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(evidence->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

Comparison comparison_of(Change change, int n, const char *method) {
    return (Comparison){change.base, change.head, change.change, change.low,
                        change.high, n,           method,        NAN};
}

Comparison comparison_none(const Measurement *head) {
    double median = stats_median((const double *)head->samples->data, head->samples->len);
    return comparison_of((Change){NAN, median, NAN, NAN, NAN}, (int)head->samples->len, "none");
}

Comparison comparison_of_samples(const GArray *base, const GArray *head, double alpha) {
    Change change = change_between_samples((const double *)base->data, base->len,
                                           (const double *)head->data, head->len, alpha);
    return comparison_of(change, (int)head->len, isnan(change.low) ? "single" : "samples");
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
