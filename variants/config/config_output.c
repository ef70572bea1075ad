// Readers of `check`, `metrics` and `counters`: what to take from a run.
#include "runners/meters.h"
#include "variants/config/config_readers.h"

#include <string.h>

enum {
    SHA256_DIGITS = 64
};

bool config_metric_is_built_in(const char *metric) {
    static const char *const built_in[] = {"elapsed", "cpu",     "user",       "system",
                                           "max_rss", "speedup", "efficiency", NULL};
    return g_strv_contains(built_in, metric);
}

bool config_read_pattern(ConfigValue value, void *field, GError **error) {
    if (value.node->kind != YAML_KIND_SCALAR) {
        return config_value_refuse(value, error);
    }
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(
        value.node->text, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, &cause);
    if (regex == NULL) {
        // GLib's message repeats the whole pattern before the reason.
        const char *colon = g_strrstr(cause->message, ": ");
        g_autofree char *shown = yaml_node_describe(value.node);
        return yaml_node_fail(value.node, error, "%s is not a regular expression: %s", shown,
                              colon != NULL ? colon + 2 : cause->message);
    }
    g_ptr_array_add(value.memory->regexes, regex);
    *(const GRegex **)field = regex;
    return true;
}

bool config_read_patterns(ConfigValue value, void *field, GError **error) {
    guint count = config_value_count(value);
    const GRegex **regexes = config_memory_keep(value.memory, g_new0(const GRegex *, count + 1));
    for (guint i = 0; i < count; i++) {
        if (!config_read_pattern(config_value_item(value, i), &regexes[i], error)) {
            return false;
        }
    }
    *(const GRegex *const **)field = regexes;
    return true;
}

bool config_read_sha256(ConfigValue value, void *field, GError **error) {
    const char *text = value.node->text;
    if (text == NULL || strlen(text) != SHA256_DIGITS ||
        strspn(text, "0123456789abcdefABCDEF") != SHA256_DIGITS) {
        return config_value_refuse(value, error);
    }
    *(const char **)field = config_memory_keep(value.memory, g_ascii_strdown(text, -1));
    return true;
}

bool config_read_tolerance(ConfigValue value, void *field, GError **error) {
    double *tolerance = field;
    return (yaml_node_number(value.node, tolerance) && *tolerance >= 0) ||
           config_value_refuse(value, error);
}

bool config_read_numbers(ConfigValue value, void *field, GError **error) {
    NumbersSpec *numbers = config_memory_keep(value.memory, g_new0(NumbersSpec, 1));
    bool wanted = true;
    if (value.node->kind == YAML_KIND_SCALAR) {
        numbers->reference_file = yaml_node_boolean(value.node, &wanted) ? NULL : value.node->text;
    } else if (!config_value_read_keys(value, numbers, error)) {
        return false;
    }
    const char *source = numbers->reference_file;
    if (g_strcmp0(source, "reference") == 0 || g_strcmp0(source, "variant") == 0) {
        numbers->reference_file = NULL;
    }
    *(NumbersSpec **)field = wanted ? numbers : NULL;
    return true;
}

bool config_read_check(ConfigValue value, void *field, GError **error) {
    CheckFields *fields = config_memory_keep(value.memory, g_new0(CheckFields, 1));
    if (!config_value_read_keys(value, fields, error)) {
        return false;
    }
    NumbersSpec *numbers = fields->numbers;
    if (numbers != NULL) {
        numbers->abs = MAX(numbers->abs, fields->tolerances.abs);
        numbers->rel = MAX(numbers->rel, fields->tolerances.rel);
    } else if (fields->tolerances.abs > 0 || fields->tolerances.rel > 0) {
        return yaml_node_fail(value.node, error,
                              "'abs' and 'rel' are tolerances of 'numbers'; add 'numbers: FILE', "
                              "or 'numbers: true' for the reference variant");
    }
    fields->spec.numbers = numbers;
    Settings *settings = field;
    settings->check = &fields->spec;
    if (fields->wrong_exit != NULL) {
        settings->wrong_exit = fields->wrong_exit;
    }
    return true;
}

bool config_read_pick(ConfigValue value, void *field, GError **error) {
    static const char *const words[METRIC_PICK_NTH] = {
        [METRIC_PICK_LAST] = "last", [METRIC_PICK_FIRST] = "first", [METRIC_PICK_MIN] = "min",
        [METRIC_PICK_MAX] = "max",   [METRIC_PICK_SUM] = "sum",
    };
    MetricSpec *metric = field;
    const char *text = value.node->text != NULL ? value.node->text : "";
    for (metric->pick = 0; metric->pick < METRIC_PICK_NTH; metric->pick++) {
        if (strcmp(text, words[metric->pick]) == 0) {
            return true;
        }
    }
    gint64 nth = 0;
    if (!g_ascii_string_to_signed(text, 10, 1, G_MAXINT, &nth, NULL)) {
        return config_value_refuse(value, error);
    }
    metric->nth = (int)nth;
    return true;
}

static bool find_groups(MetricSpec *metric, const YamlNode *name, GError **error) {
    metric->name_group = g_regex_get_string_number(metric->pattern, "name");
    metric->unit_group = g_regex_get_string_number(metric->pattern, "unit");
    metric->value_group = g_regex_get_string_number(metric->pattern, "value");
    if (metric->value_group >= 0) {
        return true;
    }
    metric->value_group = MIN(g_regex_get_capture_count(metric->pattern), 1);
    return (metric->name_group < 0 && metric->unit_group != 1) ||
           yaml_node_fail(name, error,
                          "the pattern of '%s' has a group '%s' but no group 'value'; put "
                          "(?P<value>...) around the number",
                          metric->name, metric->name_group < 0 ? "unit" : "name");
}

static bool read_metric(ConfigValue value, const YamlNode *name, MetricSpec *metric,
                        GError **error) {
    *metric = (MetricSpec){.name = name->text, .unit = "", .name_group = -1, .unit_group = -1};
    bool read = value.node->kind == YAML_KIND_SCALAR
                    ? config_read_pattern(value, &metric->pattern, error)
                    : config_value_read_keys(value, metric, error);
    if (!read) {
        return false;
    }
    if (metric->pattern == NULL) {
        bool only_judges = (metric->threshold != NULL || metric->mute != NULL) &&
                           *metric->unit == '\0' && metric->file == NULL;
        return only_judges || yaml_node_fail(name, error,
                                             "the metric '%s' has no pattern; add one such as "
                                             "pattern: 'took (\\S+) s'",
                                             metric->name);
    }
    if (config_metric_is_built_in(metric->name)) {
        return yaml_node_fail(name, error,
                              "paceline gives '%s' itself; choose another name for this metric",
                              metric->name);
    }
    return find_groups(metric, name, error);
}

bool config_read_metrics(ConfigValue value, void *field, GError **error) {
    if (!config_value_check_members(value, error)) {
        return false;
    }
    GPtrArray *metrics = config_memory_array(value.memory);
    for (guint i = 0; i < value.node->count; i++) {
        const YamlNode *name = value.node->keys[i];
        ConfigValue member = {value.memory, value.key, value.node->items[i]};
        MetricSpec *metric = config_memory_keep(value.memory, g_new0(MetricSpec, 1));
        if (!config_check_name(name, error) || !read_metric(member, name, metric, error)) {
            return false;
        }
        g_ptr_array_add(metrics, metric);
    }
    *(const GPtrArray **)field = metrics;
    return true;
}

bool config_read_counters(ConfigValue value, void *field, GError **error) {
    const char *names[METER_COUNT + 1] = {NULL};
    for (int meter = 0; meter < METER_COUNT; meter++) {
        names[meter] = meters[meter].name;
    }
    unsigned *wanted = config_memory_keep(value.memory, g_new0(unsigned, 1));
    for (guint i = 0; i < config_value_count(value); i++) {
        const YamlNode *name = config_value_item(value, i).node;
        int meter = 0;
        while (meter < METER_COUNT && g_strcmp0(name->text, names[meter]) != 0) {
            meter++;
        }
        if (meter == METER_COUNT) {
            g_autofree char *shown = yaml_node_describe(name);
            g_autofree char *known = g_strjoinv(", ", (GStrv)names);
            return yaml_node_fail(name, error, "%s is not a counter; choose from %s", shown, known);
        }
        *wanted |= 1U << meter;
    }
    *(const unsigned **)field = wanted;
    return true;
}
