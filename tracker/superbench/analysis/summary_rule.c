#include "tracker/superbench/analysis/summary_rule.h"

#include "tracker/formats/superbench/superbench_metric.h"
#include "tracker/rules/engine/rule.h"

#include <string.h>

// In the order of StatisticKind.
static const char *const plain_statistics[] = {"count", "min", "max", "mean", "std"};

static void summary_rule_free(gpointer data) {
    SummaryRule *rule = data;
    g_free(rule->name);
    g_free(rule->category);
    g_clear_pointer(&rule->patterns, g_ptr_array_unref);
    g_array_unref(rule->statistics);
    g_clear_pointer(&rule->pool_by, g_regex_unref);
    g_free(rule);
}

static bool add_statistic(SummaryRule *rule, const YamlNode *node, GError **error) {
    const char *name = node->text != NULL ? node->text : "";
    Statistic statistic = {.kind = STATISTIC_PERCENTILE};
    for (size_t i = 0; i < G_N_ELEMENTS(plain_statistics); i++) {
        statistic.kind = strcmp(name, plain_statistics[i]) == 0 ? (StatisticKind)i : statistic.kind;
    }
    guint64 percent = 0;
    if (statistic.kind == STATISTIC_PERCENTILE &&
        (name[0] != 'p' || strlen(name) > 3 ||
         !g_ascii_string_to_unsigned(name + 1, 10, 1, 99, &percent, NULL))) {
        g_autofree char *found = yaml_node_describe(node);
        return yaml_node_fail(node, error,
                              "unknown statistic %s; use count, min, max, mean, std or p1 to p99",
                              found);
    }
    statistic.percent = (int)percent;
    g_strlcpy(statistic.name, name, sizeof statistic.name);
    g_array_append_val(rule->statistics, statistic);
    return true;
}

static bool parse_statistics(SummaryRule *rule, const YamlNode *node, GError **error) {
    bool listed = node->kind == YAML_KIND_LIST;
    for (guint i = 0; i < (listed ? node->count : 1); i++) {
        if (!add_statistic(rule, listed ? node->items[i] : node, error)) {
            return false;
        }
    }
    return true;
}

static bool parse_aggregate(SummaryRule *rule, const YamlNode *node, GError **error) {
    if (node == NULL || node->kind == YAML_KIND_NULL ||
        yaml_node_boolean(node, &rule->pools_ranks)) {
        return true;
    }
    g_autoptr(GError) cause = NULL;
    rule->pools_ranks = true;
    rule->pool_by = g_regex_new(node->text != NULL ? node->text : "", 0, 0, &cause);
    if (rule->pool_by == NULL) {
        return yaml_node_fail(node, error, "'aggregate' is not a valid regex (%s); correct it",
                              cause->message);
    }
    return g_regex_get_capture_count(rule->pool_by) > 0 ||
           yaml_node_fail(node, error,
                          "'aggregate' captures nothing; write true to pool ranks, or a regex with "
                          "(...) around the part that varies");
}

static bool parse_rule(SummaryRule *rule, const YamlNode *name, const YamlNode *body,
                       GError **error) {
    static const char *const required[][2] = {
        {"statistics", "[mean, p90]"}, {"categories", "Memory"}, {"metrics", "[mem-bw/h2d_bw]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(required); i++) {
        if (yaml_node_get(body, required[i][0]) == NULL) {
            return yaml_node_fail(name, error,
                                  "summary rule '%s' has no '%s'; add one, such as '%s: %s'",
                                  rule->name, required[i][0], required[i][0], required[i][1]);
        }
    }
    const YamlNode *category = yaml_node_get(body, "categories");
    if (category->text == NULL) {
        return yaml_node_fail(category, error, "'categories' takes one name; remove the others");
    }
    rule->category = g_strdup(category->kind == YAML_KIND_SCALAR ? category->text : "");
    rule->patterns = patterns_parse(yaml_node_get(body, "metrics"), DIALECT_SUPERBENCH, error);
    return rule->patterns != NULL &&
           parse_statistics(rule, yaml_node_get(body, "statistics"), error) &&
           parse_aggregate(rule, yaml_node_get(body, "aggregate"), error);
}

GPtrArray *summary_rules_load(const char *path, GError **error) {
    g_autoptr(YamlTree) file = yaml_tree_load(path, YAML_REPEATS_LAST_WINS, error);
    const YamlNode *mapping = file != NULL ? rules_superbench_mapping(file, error) : NULL;
    if (mapping == NULL) {
        return NULL;
    }
    g_autoptr(GPtrArray) rules = g_ptr_array_new_with_free_func(summary_rule_free);
    for (guint i = 0; i < mapping->count; i++) {
        SummaryRule *rule = g_new(SummaryRule, 1);
        *rule = (SummaryRule){.name = g_strdup(mapping->keys[i]->text),
                              .statistics = g_array_new(FALSE, FALSE, sizeof(Statistic))};
        g_ptr_array_add(rules, rule);
        if (!parse_rule(rule, mapping->keys[i], mapping->items[i], error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&rules);
}

char *summary_rule_group(const SummaryRule *rule, const char *metric) {
    g_autoptr(GMatchInfo) match = NULL;
    if (rule->pool_by == NULL || !g_regex_match(rule->pool_by, metric, 0, &match)) {
        return g_strndup(metric,
                         rule->pools_ranks ? superbench_unranked_length(metric) : strlen(metric));
    }
    GString *group = g_string_new(NULL);
    int copied = 0;
    for (int i = 1; i < g_match_info_get_match_count(match); i++) {
        int start = -1;
        int end = -1;
        // A capture inside another, or one that took no part, adds no star.
        if (g_match_info_fetch_pos(match, i, &start, &end) && start >= copied) {
            g_string_append_len(group, metric + copied, start - copied);
            g_string_append_c(group, '*');
            copied = end;
        }
    }
    return g_string_free(g_string_append(group, metric + copied), FALSE);
}
