// The `metrics` of a rule: patterns that select series, or a SuperBench file's columns, by name.
#pragma once

#include "base/text/yaml_tree.h"

typedef enum {
    DIALECT_PACELINE,   // a regex, found anywhere in the name
    DIALECT_SUPERBENCH, // the same, among the names whose benchmark is literally the pattern's
} Dialect;

typedef struct {
    char *text;
    char *where; // "FILE:LINE"
    GRegex *regex;
    Dialect dialect;
} Pattern;

// Patterns from one string or a list of them. The array frees them.
GPtrArray *patterns_parse(const YamlNode *metrics, Dialect dialect, GError **error);

// In either dialect a pattern also selects the name that equals its text.
bool pattern_selects(const Pattern *pattern, const char *name);
bool patterns_select(const GPtrArray *patterns, const char *name);
// Whether the regex alone is found in the name.
bool pattern_found_in(const Pattern *pattern, const char *name);

// The warning for a pattern of this rule that selects none of the names, with the nearest ones.
char *pattern_unmatched_warning(const Pattern *pattern, const char *rule, const char *const *names,
                                guint name_count);
