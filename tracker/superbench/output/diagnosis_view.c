#include "tracker/superbench/output/diagnosis_view.h"

#include "base/text/units.h"
#include "tracker/report/text/table.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NODES_SHOWN = 20,
    MOST_FINDINGS_SHOWN = 6
};

static char *number_or_blank(double value) {
    return isnan(value) ? g_strdup("") : g_strdup_printf("%.6g", value);
}

// The rest would not have failed the node, and are shown only because something else did.
static bool is_decisive(const RuleFinding *finding) {
    return !finding->rule->store &&
           (finding->kind != FINDING_MISSING || finding->rule->function == RULE_FAILURE_CHECK);
}

static char *describe_rule(const RuleFinding *finding) {
    if (finding->kind != FINDING_VIOLATION) {
        return g_strdup(finding->rule->name);
    }
    const char *text = criteria_text(finding->rule->criteria);
    const char *colon = g_str_has_prefix(text, "lambda ") ? strchr(text, ':') : NULL;
    return g_strdup_printf("%s: %s", finding->rule->name,
                           colon != NULL ? colon + 1 + strspn(colon + 1, " ") : text);
}

static void note_stored_values(Table *table, const Diagnosis *diagnosis, const RawNode *node,
                               const Rule *stored) {
    const GArray *selected = engine_selected(diagnosis->engine, stored);
    const double *least = NULL;
    const double *most = NULL;
    for (guint i = 0; i < selected->len; i++) {
        const double *value = &node->values[g_array_index(selected, guint, i)];
        if (!isnan(*value)) {
            least = least == NULL || *value < *least ? value : least;
            most = most == NULL || *value > *most ? value : most;
        }
    }
    if (least != NULL) {
        const char *const *names = raw_data_columns(diagnosis->data);
        g_autofree char *note =
            g_strdup_printf("%s: from %.6g (%s) to %.6g (%s)", stored->name, *least,
                            names[least - node->values], *most, names[most - node->values]);
        table_add_note(table, TONE_FAINT, note);
    }
}

static void note_combination(Table *table, const Diagnosis *diagnosis, const RawNode *node,
                             const Rule *rule) {
    table_add_note(table, TONE_FAINT, criteria_text(rule->criteria));
    for (guint slot = 0; slot < rule->position; slot++) {
        const Rule *stored = diagnosis->rules->pdata[slot];
        if (stored->function == RULE_STORE_VALUES && criteria_reads(rule->criteria, slot)) {
            note_stored_values(table, diagnosis, node, stored);
        }
    }
}

static void add_finding(Table *table, const RuleFinding *finding, const char *node_name) {
    bool absent = finding->kind == FINDING_MISSING || finding->kind == FINDING_UNMATCHED;
    Tone tone = is_decisive(finding) ? TONE_BAD : TONE_CAUTION;
    table_add(table, TONE_STRONG, node_name);
    bool only_stored = finding->rule->store && *finding->category == '\0';
    table_add(table, tone, only_stored ? "(stored)" : finding->category);
    table_add(table, TONE_PLAIN,
              finding->kind == FINDING_COMBINATION ? "(a combination)" : finding->subject);
    table_take(table, absent ? tone : TONE_PLAIN,
               absent ? g_strdup("missing") : number_or_blank(finding->value));
    table_take(table, TONE_PLAIN, number_or_blank(finding->baseline));
    table_take(table, tone, units_format_change(isnan(finding->baseline) ? NAN : finding->x));
    table_take(table, TONE_FAINT, describe_rule(finding));
}

static void add_node(Table *table, const Diagnosis *diagnosis, const NodeDiagnosis *node) {
    guint shown = 0;
    for (int decisive = 1; decisive >= 0; decisive--) {
        for (guint i = 0; i < node->findings->len && shown < MOST_FINDINGS_SHOWN; i++) {
            const RuleFinding *finding = &g_array_index(node->findings, RuleFinding, i);
            if (is_decisive(finding) != decisive) {
                continue;
            }
            add_finding(table, finding, shown++ == 0 ? node->raw->name : "");
            if (finding->kind == FINDING_COMBINATION) {
                note_combination(table, diagnosis, node->raw, finding->rule);
            }
        }
    }
    if (shown < node->findings->len) {
        g_autofree char *note = g_strdup_printf("and %u more; the node's categories are %s",
                                                node->findings->len - shown, node->categories);
        table_add_note(table, TONE_FAINT, note);
    }
}

void diagnosis_view_render(const Diagnosis *diagnosis, const Terminal *terminal, GString *out) {
    g_autoptr(Table) table = table_new((const char *const[]){"node", "category", "metric", ">value",
                                                             ">baseline", ">change", "rule", NULL});
    guint node_count = diagnosis->data->nodes->len;
    guint defective = diagnosis->defective_count;
    guint shown = 0;
    for (guint i = 0; i < node_count && shown < MOST_NODES_SHOWN; i++) {
        if (diagnosis->nodes[i].defective) {
            add_node(table, diagnosis, &diagnosis->nodes[i]);
            shown++;
        }
    }
    table_render(table, terminal, out);
    if (shown < defective) {
        terminal_appendf(out, terminal, TONE_FAINT, "  and %u more; the file and --json list all",
                         defective - shown);
        g_string_append_c(out, '\n');
    }
    g_string_append(out, shown > 0 ? "\n" : "");
    terminal_appendf(out, terminal, defective > 0 ? TONE_BAD : TONE_GOOD,
                     "%u of %u node%s defective", defective, node_count,
                     node_count == 1 ? "" : "s");
    g_string_append_c(out, '\n');
}

static void put_finding(json_object *row, const RuleFinding *finding) {
    static const char *const kinds[] = {[FINDING_VIOLATION] = "violation",
                                        [FINDING_MISSING] = "missing",
                                        [FINDING_UNMATCHED] = "unmatched",
                                        [FINDING_COMBINATION] = "combination"};
    json_put_text(row, "kind", kinds[finding->kind]);
    json_put_text(row, "rule", finding->rule->name);
    json_put_text(row, "criteria", criteria_text(finding->rule->criteria));
    json_put_text(row, "category", finding->category);
    json_put_text(row, "metric", finding->kind != FINDING_COMBINATION ? finding->subject : NULL);
    json_put_number(row, "value", finding->value);
    json_put_number(row, "baseline", finding->baseline);
    json_put_number(row, "change", isnan(finding->baseline) ? NAN : finding->x);
}

void diagnosis_view_put_json(const Diagnosis *diagnosis, json_object *object) {
    json_put_integer(object, "node_count", diagnosis->data->nodes->len);
    json_put_integer(object, "defective_count", diagnosis->defective_count);
    json_object *nodes = json_put_array(object, "nodes");
    for (guint i = 0; i < diagnosis->data->nodes->len; i++) {
        const NodeDiagnosis *node = &diagnosis->nodes[i];
        g_autoptr(GPtrArray) missing = diagnosis_missing(diagnosis, node);
        json_object *row = json_add_row(nodes);
        json_put_text(row, "node", node->raw->name);
        json_put_bool(row, "accept", !node->defective);
        json_put_text(row, "category", node->categories);
        json_put_texts(row, "missing", missing);
        json_object *findings = json_put_array(row, "findings");
        for (guint j = 0; j < node->findings->len; j++) {
            put_finding(json_add_row(findings), &g_array_index(node->findings, RuleFinding, j));
        }
    }
}
