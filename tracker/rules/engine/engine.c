#include "tracker/rules/engine/engine.h"

#include <math.h>
#include <string.h>

typedef struct {
    GArray *columns;
    GPtrArray *hits;      // for each pattern of a `failure_check`: the selected columns it finds
    GPtrArray *unmatched; // Patterns that select nothing
} Selection;

struct Engine {
    const GPtrArray *rules;
    const char *const *columns;
    guint column_count;
    Selection *selections; // for each rule
};

// One rule at work on one table.
typedef struct {
    const Engine *engine;
    const Rule *rule;
    const double *values;
    DeviationSource deviation;
    const void *context;
    Outcome *outcome;
} Pass;

static GArray *columns_new(void) {
    return g_array_new(FALSE, FALSE, sizeof(guint));
}

// SuperBench looks for a pattern's hits with the regex alone, even where a name equals its text.
static GArray *find_hits(const Engine *engine, const Pattern *pattern, const GArray *selected) {
    GArray *hits = columns_new();
    for (guint i = 0; i < selected->len; i++) {
        guint column = g_array_index(selected, guint, i);
        const char *name = engine->columns[column];
        if (pattern->dialect == DIALECT_SUPERBENCH ? pattern_found_in(pattern, name)
                                                   : pattern_selects(pattern, name)) {
            g_array_append_val(hits, column);
        }
    }
    return hits;
}

static Selection select_columns(const Engine *engine, const Rule *rule) {
    Selection selection = {
        .columns = columns_new(),
        .hits = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref),
        .unmatched = g_ptr_array_copy(rule->patterns, NULL, NULL),
    };
    g_ptr_array_set_free_func(selection.unmatched, NULL);
    for (guint column = 0; column < engine->column_count; column++) {
        const char *name = engine->columns[column];
        if (!patterns_select(rule->patterns, name)) {
            continue;
        }
        g_array_append_val(selection.columns, column);
        for (guint i = selection.unmatched->len; i-- > 0;) {
            if (pattern_selects(selection.unmatched->pdata[i], name)) {
                g_ptr_array_remove_index(selection.unmatched, i);
            }
        }
    }
    for (guint i = 0; rule->function == RULE_FAILURE_CHECK && i < rule->patterns->len; i++) {
        g_ptr_array_add(selection.hits,
                        find_hits(engine, rule->patterns->pdata[i], selection.columns));
    }
    return selection;
}

Engine *engine_new(const GPtrArray *rules, const char *const *columns, guint column_count) {
    Engine *engine = g_new(Engine, 1);
    *engine = (Engine){rules, columns, column_count, g_new(Selection, rules->len)};
    for (guint i = 0; i < rules->len; i++) {
        engine->selections[i] = select_columns(engine, rules->pdata[i]);
    }
    return engine;
}

void engine_free(Engine *engine) {
    for (guint i = 0; i < engine->rules->len; i++) {
        g_array_unref(engine->selections[i].columns);
        g_ptr_array_unref(engine->selections[i].hits);
        g_ptr_array_unref(engine->selections[i].unmatched);
    }
    g_free(engine->selections);
    g_free(engine);
}

const GArray *engine_selected(const Engine *engine, const Rule *rule) {
    return engine->selections[rule->position].columns;
}

void engine_warn_unmatched(const Engine *engine, GPtrArray *warnings) {
    for (guint i = 0; i < engine->rules->len; i++) {
        const Rule *rule = engine->rules->pdata[i];
        const GPtrArray *unmatched = engine->selections[i].unmatched;
        for (guint j = 0; j < unmatched->len; j++) {
            g_ptr_array_add(warnings,
                            pattern_unmatched_warning(unmatched->pdata[j], rule->name,
                                                      engine->columns, engine->column_count));
        }
    }
}

Deviation deviation_from_baselines(G_GNUC_UNUSED const Rule *rule, guint column, double value,
                                   const void *baselines) {
    double baseline = ((const double *)baselines)[column];
    if (baseline == 0) {
        return (Deviation){.baseline = NAN, .change = NAN};
    }
    return (Deviation){.baseline = baseline, .change = (value - baseline) / baseline};
}

Outcome *outcome_new(const Engine *engine) {
    Outcome *outcome = g_new(Outcome, 1);
    *outcome = (Outcome){.findings = g_array_new(FALSE, FALSE, sizeof(RuleFinding)),
                         .tallies = g_new0(Tally, engine->rules->len),
                         .cells = g_new0(Cell, engine->column_count)};
    return outcome;
}

void outcome_free(Outcome *outcome) {
    g_array_unref(outcome->findings);
    g_free(outcome->tallies);
    g_free(outcome->cells);
    g_free(outcome);
}

// The result lasts until the next finding is added.
static RuleFinding *add_finding(const Pass *pass, RuleFindingKind kind, const char *subject,
                                const char *category) {
    GArray *findings = pass->outcome->findings;
    RuleFinding finding = {kind, pass->rule, subject, category, 0, NAN, NAN, NAN};
    g_array_append_val(findings, finding);
    return &g_array_index(findings, RuleFinding, findings->len - 1);
}

static RuleFinding *add_column_finding(const Pass *pass, RuleFindingKind kind, guint column,
                                       const char *category) {
    RuleFinding *finding = add_finding(pass, kind, pass->engine->columns[column], category);
    finding->column = column;
    finding->value = pass->values[column];
    return finding;
}

static bool column_violates(const Pass *pass, guint column) {
    const Rule *rule = pass->rule;
    double value = pass->values[column];
    if (isnan(value)) {
        add_column_finding(pass, FINDING_MISSING, column, MISSING_CATEGORY);
        return false;
    }
    Deviation deviation = {.baseline = NAN, .change = value};
    if (rule->function == RULE_VARIANCE) {
        deviation = pass->deviation(rule, column, value, pass->context);
        if (isnan(deviation.baseline)) {
            add_column_finding(pass, FINDING_NO_BASELINE, column, "");
            return false;
        }
    }
    pass->outcome->cells[column] = (Cell){rule, deviation.change};
    if (deviation.doubtful || !criteria_holds(rule->criteria, deviation.change)) {
        return false;
    }
    RuleFinding *finding =
        add_column_finding(pass, FINDING_VIOLATION, column, rule->store ? "" : rule->category);
    finding->baseline = deviation.baseline;
    finding->x = deviation.change;
    return true;
}

static bool any_missing(const GArray *columns, const double *values) {
    for (guint i = 0; i < columns->len; i++) {
        if (isnan(values[g_array_index(columns, guint, i)])) {
            return true;
        }
    }
    return false;
}

static guint count_violations(const Pass *pass, const Selection *selection) {
    guint count = 0;
    for (guint i = 0; i < selection->hits->len; i++) {
        const GArray *hits = selection->hits->pdata[i];
        if (hits->len == 0) {
            const Pattern *pattern = pass->rule->patterns->pdata[i];
            add_finding(pass, FINDING_UNMATCHED, pattern->text, pass->rule->category);
        }
        count += hits->len == 0 || any_missing(hits, pass->values);
    }
    for (guint i = 0; i < selection->columns->len; i++) {
        count += column_violates(pass, g_array_index(selection->columns, guint, i));
    }
    return count;
}

static Tally tally_values(const GArray *columns, const double *values) {
    Tally tally = {.count = columns->len, .min = INFINITY, .max = -INFINITY};
    for (guint i = 0; i < columns->len; i++) {
        double value = values[g_array_index(columns, guint, i)];
        if (!isnan(value)) {
            tally.present++;
            tally.min = MIN(tally.min, value);
            tally.max = MAX(tally.max, value);
            tally.sum += value;
        }
    }
    return tally;
}

static Tally run_rule(const Pass *pass) {
    const Rule *rule = pass->rule;
    const Selection *selection = &pass->engine->selections[rule->position];
    if (rule->function == RULE_STORE_VALUES) {
        return tally_values(selection->columns, pass->values);
    }
    if (rule->function != RULE_MULTI_RULES) {
        return (Tally){.count = count_violations(pass, selection)};
    }
    bool holds = criteria_holds_stored(rule->criteria, pass->outcome->tallies);
    if (holds) {
        add_finding(pass, FINDING_COMBINATION, rule->name, rule->category);
    }
    return (Tally){.count = holds};
}

void engine_evaluate(const Engine *engine, const double *values, DeviationSource deviation,
                     const void *context, Outcome *outcome) {
    g_array_set_size(outcome->findings, 0);
    outcome->defective = false;
    for (guint column = 0; column < engine->column_count; column++) {
        outcome->cells[column] = (Cell){NULL, NAN};
    }
    for (guint i = 0; i < engine->rules->len; i++) {
        const Rule *rule = engine->rules->pdata[i];
        outcome->tallies[i] = run_rule(&(Pass){engine, rule, values, deviation, context, outcome});
        outcome->defective |= !rule->store && outcome->tallies[i].count > 0;
    }
}
