#include "tracker/measure/explain/explanation.h"

#include "runners/profile.h"
#include "tracker/measure/target/readings.h"
#include "tracker/stats/change.h"

#include <math.h>

// Two builds of one source differ by about this much, through where their code lies.
#define SMALLEST_MOVE 0.01

static void fact_clear(gpointer data) {
    Fact *fact = data;
    g_free(fact->texts[BASE]);
    g_free(fact->texts[HEAD]);
}

CaseExplanation *case_explanation_new(const Target *head) {
    CaseExplanation *finding = g_new(CaseExplanation, 1);
    *finding = (CaseExplanation){
        .name = g_strdup(head->name),
        .elapsed = {NAN, NAN, NAN},
        .functions = function_changes_new(),
        .stacks = {weights_new(), weights_new()},
        .facts = g_array_new(FALSE, FALSE, sizeof(Fact)),
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    g_array_set_clear_func(finding->facts, fact_clear);
    series_init(&finding->series, head->item->benchmark, head->item->variant,
                (const char *const *)head->item->params, METRIC_ELAPSED, NULL);
    return finding;
}

void case_explanation_free(CaseExplanation *finding) {
    g_free(finding->name);
    series_clear(&finding->series);
    g_free(finding->failure);
    g_ptr_array_unref(finding->functions);
    g_hash_table_unref(finding->stacks[BASE]);
    g_hash_table_unref(finding->stacks[HEAD]);
    g_array_unref(finding->facts);
    g_ptr_array_unref(finding->notes);
    g_free(finding);
}

void finding_note(CaseExplanation *finding, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(finding->notes, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

double finding_change(const CaseExplanation *finding) {
    return finding->timed_pairs > 0 ? relative_change(finding->elapsed.base, finding->elapsed.head)
                                    : NAN;
}

bool finding_moved(const CaseExplanation *finding) {
    const TrimmedShift *elapsed = &finding->elapsed;
    double gap_s = fabs(elapsed->head - elapsed->base);
    return gap_s > elapsed->margin && gap_s > SMALLEST_MOVE * elapsed->base;
}

Explanation *explanation_new(const Commit *head, bool head_dirty, const Commit *base) {
    Explanation *explanation = g_new(Explanation, 1);
    *explanation = (Explanation){
        .base = base ? commit_copy(base) : NULL,
        .head = commit_copy(head),
        .head_dirty = head_dirty,
        .findings = g_ptr_array_new_with_free_func((GDestroyNotify)case_explanation_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
    };
    return explanation;
}

void explanation_free(Explanation *explanation) {
    g_clear_pointer(&explanation->base, commit_free);
    commit_free(explanation->head);
    g_ptr_array_unref(explanation->findings);
    g_ptr_array_unref(explanation->notes);
    g_free(explanation);
}
