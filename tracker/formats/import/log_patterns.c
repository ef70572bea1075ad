#include "tracker/formats/import/log_patterns.h"

#include "tracker/formats/import/text_document.h"

#include <string.h>

static void pattern_free(gpointer data) {
    LogPattern *pattern = data;
    g_regex_unref(pattern->regex);
    g_strfreev(pattern->groups);
    g_free(pattern);
}

void log_patterns_free(LogPatterns *patterns) {
    g_ptr_array_unref(patterns->patterns);
    g_free(patterns);
}

// GLib cannot list a pattern's names, but can confirm one.
static GStrv list_groups(const GRegex *regex) {
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autoptr(GRegex) opening = text_pattern("\\(\\?P?[<'](\\w+)[>']");
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(opening, g_regex_get_pattern(regex), 0, &match);
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *name = g_match_info_fetch(match, 1);
        if (strcmp(name, "value") != 0 && g_regex_get_string_number(regex, name) >= 0) {
            g_strv_builder_add(names, name);
        }
    }
    return g_strv_builder_end(names);
}

static LogPattern *pattern_new(const char *text, GError **error) {
    g_autoptr(GError) cause = NULL;
    GRegex *regex =
        g_regex_new(text, G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF, 0, &cause);
    if (regex == NULL) {
        // GLib's message repeats the whole pattern before the reason.
        const char *colon = g_strrstr(cause->message, ": ");
        g_set_error(error, INPUT_ERROR, 0, "--pattern '%s' is not a regular expression: %s", text,
                    colon != NULL ? colon + 2 : cause->message);
        return NULL;
    }
    LogPattern *pattern = g_new(LogPattern, 1);
    *pattern = (LogPattern){regex, g_regex_get_string_number(regex, "value"), list_groups(regex)};
    if (pattern->value_group < 0 && *pattern->groups == NULL) {
        pattern->value_group = MIN(g_regex_get_capture_count(regex), 1);
    }
    return pattern;
}

LogPatterns *log_patterns_new(const char *const *texts, GError **error) {
    g_autoptr(LogPatterns) patterns = g_new0(LogPatterns, 1);
    patterns->patterns = g_ptr_array_new_with_free_func(pattern_free);
    bool has_value = false;
    for (; *texts != NULL; texts++) {
        LogPattern *pattern = pattern_new(*texts, error);
        if (pattern == NULL) {
            return NULL;
        }
        g_ptr_array_add(patterns->patterns, pattern);
        has_value |= pattern->value_group >= 0;
    }
    if (!has_value) {
        g_set_error_literal(error, INPUT_ERROR, 0,
                            "no --pattern catches a value; put (?P<value>...) around the number");
        return NULL;
    }
    return g_steal_pointer(&patterns);
}
