#include "tracker/report/explain/explanation_view.h"
#include "tracker/report/summary/functions.h"

#include <math.h>

// Starts with the change, so that the order of changes serves for it.
typedef struct {
    FunctionChange change;
    const CaseExplanation *finding;
} Entry;

static void put_functions(json_object *rows, const Explanation *explanation) {
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < explanation->findings->len; i++) {
        const CaseExplanation *finding = explanation->findings->pdata[i];
        for (guint j = 0; j < finding->functions->len; j++) {
            Entry entry = {*(const FunctionChange *)finding->functions->pdata[j], finding};
            g_ptr_array_add(entries, g_memdup2(&entry, sizeof entry));
        }
    }
    g_ptr_array_sort(entries, function_changes_order);
    for (guint i = 0; i < entries->len; i++) {
        const Entry *entry = entries->pdata[i];
        json_object *row = json_add_row(rows);
        function_put_json(row, &entry->change);
        json_put_text(row, "case", entry->finding->name);
    }
}

static void put_facts(json_object *facts, const CaseExplanation *finding) {
    static const char *const keys[SIDE_COUNT] = {"base", "head"};
    for (guint i = 0; i < finding->facts->len; i++) {
        const Fact *fact = &g_array_index(finding->facts, Fact, i);
        json_object *member = json_put_object(facts, fact->name);
        for (int side = 0; side < SIDE_COUNT; side++) {
            if (fact->unit != NULL) {
                json_put_number(member, keys[side], fact->values[side]);
            } else {
                json_put_text(member, keys[side], fact->texts[side]);
            }
        }
        json_put_bool(member, "differs", fact->differs);
    }
}

static void put_finding(json_object *row, const CaseExplanation *finding) {
    double change = finding_change(finding);
    double margin = finding->elapsed.margin / finding->elapsed.base;
    json_put_series(row, &finding->series);
    json_put_text(row, "case", finding->name);
    json_put_text(row, "failure", finding->failure);
    json_put_number(row, "base", finding->elapsed.base);
    json_put_number(row, "head", finding->elapsed.head);
    json_put_number(row, "change", change);
    json_put_interval(row, "interval", fmax(change - margin, -1), change + margin);
    json_put_integer(row, "n", finding->timed_pairs);
    json_put_integer(row, "profiled_pairs", finding->profiled_pairs);
    json_put_text(row, "method",
                  finding->profiled_pairs == 0 ? NULL
                  : finding->overlapped        ? "overlap"
                                               : "solo");
    put_facts(json_put_object(row, "facts"), finding);
    json_put_texts(row, "notes", finding->notes);
}

json_object *explanation_to_json(const Explanation *explanation) {
    json_object *object = json_object_new_object();
    json_put_text(object, "commit", explanation->head->id);
    json_put_bool(object, "dirty", explanation->head_dirty);
    json_put_text(object, "base", explanation->base ? explanation->base->id : NULL);
    json_put_text(object, "profiler", explanation->profiler);
    put_functions(json_put_array(object, "functions"), explanation);
    json_object *cases = json_put_array(object, "cases");
    for (guint i = 0; i < explanation->findings->len; i++) {
        put_finding(json_add_row(cases), explanation->findings->pdata[i]);
    }
    json_put_texts(object, "notes", explanation->notes);
    return object;
}
