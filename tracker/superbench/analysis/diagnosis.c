#include "tracker/superbench/analysis/diagnosis.h"

#include "tracker/superbench/analysis/details.h"

#include <math.h>
#include <string.h>

void diagnosis_free(Diagnosis *diagnosis) {
    for (guint i = 0; i < diagnosis->data->nodes->len; i++) {
        g_free(diagnosis->nodes[i].categories);
        g_free(diagnosis->nodes[i].details);
        g_clear_pointer(&diagnosis->nodes[i].findings, g_array_unref);
    }
    g_free(diagnosis->nodes);
    g_free(diagnosis->columns);
    engine_free(diagnosis->engine);
    g_ptr_array_unref(diagnosis->warnings);
    g_free(diagnosis);
}

static bool note_uses(Diagnosis *diagnosis, const Rule *rule, const BaselineFile *baselines,
                      GError **error) {
    const GArray *selected = engine_selected(diagnosis->engine, rule);
    for (guint i = 0; i < selected->len; i++) {
        guint column = g_array_index(selected, guint, i);
        ColumnUse *use = &diagnosis->columns[column];
        use->selected = true;
        use->under_value |= rule->function == RULE_VALUE;
        use->judge = rule->function != RULE_STORE_VALUES ? rule : use->judge;
        if (rule->function == RULE_VARIANCE && baselines != NULL) {
            use->baseline =
                baseline_file_lookup(baselines, raw_data_columns(diagnosis->data)[column]);
        }
    }
    return raw_data_require_numbers(diagnosis->data, selected, rule->name, error);
}

static bool any_value(const RawData *data, guint column) {
    for (guint i = 0; i < data->nodes->len; i++) {
        if (!isnan(((const RawNode *)data->nodes->pdata[i])->values[column])) {
            return true;
        }
    }
    return false;
}

// Checked before any node is judged, so that the engine never finds FINDING_NO_BASELINE.
static bool require_baselines(const Diagnosis *diagnosis, const Rule *rule, bool have_file,
                              GError **error) {
    const GArray *selected = engine_selected(diagnosis->engine, rule);
    guint lacking = 0;
    guint first = 0;
    for (guint i = 0; rule->function == RULE_VARIANCE && i < selected->len; i++) {
        guint column = g_array_index(selected, guint, i);
        double baseline = diagnosis->columns[column].baseline;
        if ((isnan(baseline) || baseline == 0) && any_value(diagnosis->data, column)) {
            first = lacking++ == 0 ? column : first;
        }
    }
    if (lacking == 0) {
        return true;
    }
    g_autofree char *others = g_strdup_printf(" and %u more", lacking - 1);
    g_set_error(error, RULES_ERROR, 0, "%s: rule '%s' needs a baseline for %s%s; %s", rule->where,
                rule->name, raw_data_columns(diagnosis->data)[first], lacking > 1 ? others : "",
                !have_file ? "name a file with --baseline-file"
                : diagnosis->columns[first].baseline == 0
                    ? "nothing can be compared with 0, so correct it or use a `value` rule"
                    : "add a number to the baseline file, as `paceline result generate-baseline` "
                      "does");
    return false;
}

static Deviation find_deviation(const Rule *rule, guint column, double value, const void *uses) {
    return deviation_from_baselines(rule, 0, value, &((const ColumnUse *)uses)[column].baseline);
}

static bool lacks(const Diagnosis *diagnosis, const RawNode *node, guint column) {
    return diagnosis->columns[column].selected && isnan(node->values[column]);
}

static void diagnose_node(const Diagnosis *diagnosis, guint position, Outcome *outcome) {
    NodeDiagnosis *node = &diagnosis->nodes[position];
    node->raw = diagnosis->data->nodes->pdata[position];
    engine_evaluate(diagnosis->engine, node->raw->values, find_deviation, diagnosis->columns,
                    outcome);
    node->defective = outcome->defective;
    if (!node->defective) {
        g_array_set_size(outcome->findings, 0);
    }
    node->findings = details_distinct_findings(outcome->findings, diagnosis->rules);
    node->categories = details_join_categories(outcome->findings);
    node->details = details_join(node->findings);
    for (guint column = 0; column < node->raw->width; column++) {
        node->missing_count += lacks(diagnosis, node->raw, column);
    }
}

static void diagnose_nodes(const Diagnosis *diagnosis) {
#pragma omp parallel
    {
        Outcome *outcome = outcome_new(diagnosis->engine);
#pragma omp for schedule(dynamic, 16)
        for (guint i = 0; i < diagnosis->data->nodes->len; i++) {
            diagnose_node(diagnosis, i, outcome);
        }
        outcome_free(outcome);
    }
}

static void count_nodes(Diagnosis *diagnosis) {
    const NodeDiagnosis *first = NULL;
    for (guint i = 0; i < diagnosis->data->nodes->len; i++) {
        const NodeDiagnosis *node = &diagnosis->nodes[i];
        diagnosis->defective_count += node->defective;
        if (!node->defective && node->missing_count > 0 && diagnosis->incomplete_count++ == 0) {
            first = node;
        }
    }
    if (first == NULL) {
        return;
    }
    g_autoptr(GPtrArray) missing = diagnosis_missing(diagnosis, first);
    g_autofree char *others = g_strdup_printf(" (%u such nodes)", diagnosis->incomplete_count);
    g_ptr_array_add(diagnosis->warnings,
                    g_strdup_printf("%s:%u: node '%s' is accepted although it lacks %s%s; only "
                                    "a failure_check rule or --strict fails on a missing metric",
                                    diagnosis->data->name, first->raw->line, first->raw->name,
                                    (const char *)missing->pdata[0],
                                    diagnosis->incomplete_count > 1 ? others : ""));
}

static void warn_of_unselectable(const Diagnosis *diagnosis) {
    const RawData *data = diagnosis->data;
    const char *first = NULL;
    guint count = 0;
    for (guint i = 0; i < data->columns->len; i++) {
        if (strchr(data->columns->pdata[i], '/') == NULL && count++ == 0) {
            first = data->columns->pdata[i];
        }
    }
    if (first != NULL) {
        g_autofree char *others = g_strdup_printf(" (%u such names)", count);
        g_ptr_array_add(diagnosis->warnings,
                        g_strdup_printf("%s: no rule can select '%s'%s; name a metric as "
                                        "benchmark/metric",
                                        data->name, first, count > 1 ? others : ""));
    }
}

Diagnosis *diagnosis_run(const RawData *data, const GPtrArray *rules, const BaselineFile *baselines,
                         GError **error) {
    g_autoptr(Diagnosis) diagnosis = g_new(Diagnosis, 1);
    *diagnosis =
        (Diagnosis){.data = data,
                    .rules = rules,
                    .engine = engine_new(rules, raw_data_columns(data), data->columns->len),
                    .columns = g_new(ColumnUse, data->columns->len),
                    .nodes = g_new0(NodeDiagnosis, data->nodes->len),
                    .warnings = g_ptr_array_new_with_free_func(g_free)};
    for (guint i = 0; i < data->columns->len; i++) {
        diagnosis->columns[i] = (ColumnUse){.baseline = NAN};
    }
    if (!raw_data_require_distinct(data, error)) {
        return NULL;
    }
    for (guint i = 0; i < rules->len; i++) {
        if (!note_uses(diagnosis, rules->pdata[i], baselines, error) ||
            !require_baselines(diagnosis, rules->pdata[i], baselines != NULL, error)) {
            return NULL;
        }
    }
    engine_warn_unmatched(diagnosis->engine, diagnosis->warnings);
    diagnosis->unmatched_count = diagnosis->warnings->len;
    warn_of_unselectable(diagnosis);
    diagnose_nodes(diagnosis);
    count_nodes(diagnosis);
    return g_steal_pointer(&diagnosis);
}

double diagnosis_cell(const Diagnosis *diagnosis, const NodeDiagnosis *node, guint column) {
    const Rule *judge = diagnosis->columns[column].judge;
    double value = judge != NULL ? node->raw->values[column] : NAN;
    return judge != NULL && judge->function == RULE_VARIANCE
               ? find_deviation(judge, column, value, diagnosis->columns).change
               : value;
}

GPtrArray *diagnosis_missing(const Diagnosis *diagnosis, const NodeDiagnosis *node) {
    GPtrArray *names = g_ptr_array_new();
    for (guint column = 0; names->len < node->missing_count; column++) {
        if (lacks(diagnosis, node->raw, column)) {
            g_ptr_array_add(names, diagnosis->data->columns->pdata[column]);
        }
    }
    return names;
}
