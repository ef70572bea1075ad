#include "tracker/rules/engine/rule.h"

#include "base/text/nearest.h"
#include "tracker/rules/verdict/summary.h"
#include "variants/config/config_keys.h"

#include <string.h>

typedef struct {
    Rule *rule;
    const YamlNode *name;
    const YamlNode *body;
    Dialect dialect;
    const GArray *stored; // StoredRule, of the rules before this one
} RuleSource;

static void rule_free(gpointer data) {
    Rule *rule = data;
    g_free(rule->name);
    g_free(rule->where);
    g_clear_pointer(&rule->criteria, criteria_free);
    g_free(rule->category);
    g_clear_pointer(&rule->patterns, g_ptr_array_unref);
    g_free(rule->baseline);
    g_free(rule);
}

// The place of the node's text among `choices`, or -1 with an error.
static int parse_choice(const YamlNode *node, const char *what, const char *const *choices,
                        GError **error) {
    for (int i = 0; node->text != NULL && choices[i] != NULL; i++) {
        if (strcmp(node->text, choices[i]) == 0) {
            return i;
        }
    }
    g_autofree char *found = yaml_node_describe(node);
    const char *nearest = node->text != NULL ? nearest_name(node->text, choices) : NULL;
    if (nearest != NULL) {
        yaml_node_fail(node, error, "unknown %s %s; did you mean '%s'?", what, found, nearest);
    } else {
        g_autofree char *all = g_strjoinv(", ", (char **)choices);
        yaml_node_fail(node, error, "unknown %s %s; use one of %s", what, found, all);
    }
    return -1;
}

static bool check_keys(const RuleSource *source, GError **error) {
    g_autofree const char **rule_keys = config_key_names(config_rule_keys, PLACE_ANY);
    for (guint i = 0; source->dialect == DIALECT_PACELINE && i < source->body->count; i++) {
        if (parse_choice(source->body->keys[i], "key", rule_keys, error) < 0) {
            return false;
        }
    }
    return true;
}

static const YamlNode *require(const RuleSource *source, const char *key, const char *example,
                               GError **error) {
    const YamlNode *node = yaml_node_get(source->body, key);
    if (node == NULL) {
        yaml_node_fail(source->name, error, "rule '%s' has no '%s'; add one, such as '%s: %s'",
                       source->rule->name, key, key, example);
    }
    return node;
}

static bool parse_function(const RuleSource *source, GError **error) {
    Rule *rule = source->rule;
    const YamlNode *store = yaml_node_get(source->body, "store");
    if (store != NULL && !yaml_node_boolean(store, &rule->store)) {
        return yaml_node_fail(store, error, "'store' is not a boolean; write true or false");
    }
    if (rule->store && yaml_node_get(source->body, "criteria") == NULL) {
        rule->function = RULE_STORE_VALUES;
        return true;
    }
    const YamlNode *node = require(source, "function", "variance", error);
    int function = node != NULL ? parse_choice(node, "function", config_rule_functions, error) : -1;
    rule->function = function >= 0 ? (RuleFunction)function : RULE_VALUE;
    return function >= 0;
}

static bool parse_criteria(const RuleSource *source, GError **error) {
    Rule *rule = source->rule;
    if (rule->function == RULE_STORE_VALUES) {
        return true;
    }
    const YamlNode *node = require(source, "criteria", "x > 0.05", error);
    if (node == NULL) {
        return false;
    }
    if (node->kind != YAML_KIND_SCALAR) {
        return yaml_node_fail(
            node, error, "the criteria of rule '%s' are not text; put them in quotes", rule->name);
    }
    g_autoptr(GError) cause = NULL;
    const GArray *stored = source->stored;
    rule->criteria =
        rule->function == RULE_MULTI_RULES
            ? criteria_parse_stored(node->text, (StoredRule *)stored->data, stored->len, &cause)
            : criteria_parse(node->text, &cause);
    return rule->criteria != NULL ||
           yaml_node_fail(node, error, "criteria of rule '%s': %s", rule->name, cause->message);
}

static bool parse_metrics(const RuleSource *source, GError **error) {
    Rule *rule = source->rule;
    if (rule->function == RULE_MULTI_RULES) {
        rule->patterns = g_ptr_array_new();
        return true;
    }
    const YamlNode *node = require(source, "metrics", "[sort/elapsed]", error);
    rule->patterns = node != NULL ? patterns_parse(node, source->dialect, error) : NULL;
    return rule->patterns != NULL;
}

static bool parse_category(const RuleSource *source, GError **error) {
    if (source->dialect == DIALECT_SUPERBENCH && !require(source, "categories", "Memory", error)) {
        return false;
    }
    const YamlNode *node = yaml_node_get(source->body, "categories");
    if (node != NULL && node->text == NULL) {
        return yaml_node_fail(node, error, "'categories' takes one name; remove the others");
    }
    bool named = node != NULL && node->kind == YAML_KIND_SCALAR;
    source->rule->category = g_strdup(named ? node->text : "");
    return true;
}

static bool parse_severity(const RuleSource *source, GError **error) {
    const YamlNode *node = yaml_node_get(source->body, "severity");
    if (source->dialect == DIALECT_SUPERBENCH || node == NULL) {
        return true;
    }
    int severity = parse_choice(node, "severity", config_rule_severities, error);
    source->rule->warn_only = severity == 1;
    return severity >= 0;
}

static bool parse_baseline(const RuleSource *source, GError **error) {
    Rule *rule = source->rule;
    if (source->dialect == DIALECT_SUPERBENCH) {
        rule->against = AGAINST_FILE;
        return true;
    }
    const YamlNode *node = yaml_node_get(source->body, "baseline");
    if (node == NULL) {
        return true;
    }
    if (rule->function != RULE_VARIANCE) {
        return yaml_node_fail(node, error, "only a variance rule has a baseline; remove it");
    }
    if (node->kind != YAML_KIND_MAPPING || node->count != 1 ||
        node->items[0]->kind != YAML_KIND_SCALAR) {
        return yaml_node_fail(node, error,
                              "'baseline' is neither {variant: NAME} nor {file: PATH}; leave it "
                              "out to compare with earlier commits");
    }
    g_autofree const char **kinds = config_key_names(config_baseline_keys, PLACE_ANY);
    int kind = parse_choice(node->keys[0], "key", kinds, error);
    rule->against = kind == 0 ? AGAINST_VARIANT : AGAINST_FILE;
    rule->baseline = g_strdup(node->items[0]->text);
    return kind >= 0;
}

static bool parse_rule(const RuleSource *source, GError **error) {
    const char *name = source->rule->name;
    if (source->dialect == DIALECT_PACELINE && strcmp(name, THRESHOLD_RULE) == 0) {
        return yaml_node_fail(source->name, error,
                              "'%s' names the verdicts of the threshold; rename this rule", name);
    }
    if (source->body->kind != YAML_KIND_MAPPING) {
        return yaml_node_fail(source->name, error,
                              "rule '%s' is not a mapping; give it function, criteria and metrics",
                              name);
    }
    return check_keys(source, error) && parse_function(source, error) &&
           parse_criteria(source, error) && parse_metrics(source, error) &&
           parse_category(source, error) && parse_severity(source, error) &&
           parse_baseline(source, error);
}

GPtrArray *rules_parse(const YamlNode *mapping, Dialect dialect, GError **error) {
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(rule_free);
    if (mapping == NULL || mapping->kind == YAML_KIND_NULL) {
        return g_steal_pointer(&rules);
    }
    if (mapping->kind != YAML_KIND_MAPPING) {
        yaml_node_fail(mapping, error,
                       "'rules' is not a mapping; give each rule a name as its key");
        return NULL;
    }
    g_autoptr(GArray) stored = g_array_new(FALSE, FALSE, sizeof(StoredRule));
    for (guint i = 0; i < mapping->count; i++) {
        const YamlNode *name = mapping->keys[i];
        Rule *rule = g_new(Rule, 1);
        *rule = (Rule){.name = g_strdup(name->text),
                       .where = g_strdup_printf("%s:%d", name->file, name->line),
                       .position = i};
        g_ptr_array_add(rules, rule);
        if (!parse_rule(&(RuleSource){rule, name, mapping->items[i], dialect, stored}, error)) {
            return NULL;
        }
        if (rule->store) {
            StoredRule entry = {rule->name, i, rule->function == RULE_STORE_VALUES};
            g_array_append_val(stored, entry);
        }
    }
    return g_steal_pointer(&rules);
}

const YamlNode *rules_superbench_mapping(const YamlTree *file, GError **error) {
    const YamlNode *root = yaml_tree_root(file);
    const YamlNode *rules = yaml_node_get(yaml_node_get(root, "superbench"), "rules");
    if (rules == NULL || rules->kind != YAML_KIND_MAPPING) {
        yaml_node_fail(rules != NULL ? rules : root, error,
                       "there are no rules; name each one under 'superbench:', then 'rules:'");
        return NULL;
    }
    return rules;
}

GPtrArray *rules_load_superbench(const char *path, GError **error) {
    g_autoptr(YamlTree) file = yaml_tree_load(path, YAML_REPEATS_LAST_WINS, error);
    const YamlNode *mapping = file != NULL ? rules_superbench_mapping(file, error) : NULL;
    return mapping != NULL ? rules_parse(mapping, DIALECT_SUPERBENCH, error) : NULL;
}
