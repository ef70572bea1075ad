#include "tracker/cli/steps/log_options.h"

const Option log_options[] = {
    {"pattern", "REGEX", "Finds values, or labels for them, in any log; may be repeated", NULL},
    {"metric", "NAME", "What to call the values that --pattern finds", NULL},
    {"unit", "UNIT", "The unit that the log gives them in", NULL},
    {"better", "WAY", "Which way is an improvement: lower or higher", NULL},
    {0},
};

static bool check_shared_error_rate(const Arguments *arguments, GError **error) {
    bool has_pattern = arguments_has(arguments, "pattern");
    for (const Option *option = log_options; !has_pattern && option->name != NULL; option++) {
        if (arguments_has(arguments, option->name)) {
            g_set_error(error, USAGE_ERROR, 0,
                        "--%s describes what --pattern finds; add a pattern, or leave it out",
                        option->name);
            return false;
        }
    }
    const char *format = arguments_value(arguments, "format");
    if (has_pattern && format != NULL && g_ascii_strcasecmp(format, log_importer.name) != 0) {
        g_set_error(error, USAGE_ERROR, 0, "the format %s takes no --pattern; leave one out",
                    format);
        return false;
    }
    return true;
}

bool log_options_read(const Arguments *arguments, LogPatterns **patterns, GError **error) {
    const char *const *texts = arguments_values(arguments, "pattern");
    const char *direction = arguments_value(arguments, "better");
    Better better = BETTER_LOWER;
    if (!check_shared_error_rate(arguments, error)) {
        return false;
    }
    if (direction != NULL && !better_from_name(direction, &better)) {
        g_set_error(error, USAGE_ERROR, 0, "--better cannot be '%s'; write lower or higher",
                    direction);
        return false;
    }
    *patterns = texts != NULL ? log_patterns_new(texts, error) : NULL;
    if (*patterns != NULL) {
        const char *metric = arguments_value(arguments, "metric");
        (*patterns)->metric = g_strcmp0(metric, "") != 0 ? metric : NULL;
        (*patterns)->unit = arguments_value(arguments, "unit");
        (*patterns)->has_direction = direction != NULL;
        (*patterns)->better = better;
    }
    return texts == NULL || *patterns != NULL;
}
