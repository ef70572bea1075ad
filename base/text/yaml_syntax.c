#include "base/text/yaml_syntax.h"

#include <string.h>

static const char *remedy(const char *problem, const char *text, size_t length) {
    if (strstr(problem, "escape") != NULL || strstr(problem, "hexdecimal") != NULL) {
        return "put text with backslashes in single quotes";
    }
    if (g_strstr_len(text, (gssize)length, "\u00a0") != NULL) {
        return "replace the file's no-break spaces (U+00A0) with plain ones";
    }
    if (strstr(problem, "mapping values") != NULL) {
        return "check the indentation, and put text that holds ': ' in quotes";
    }
    if (g_strstr_len(text, (gssize)length, "```") != NULL) {
        return "remove the lines of ``` that came with a copy from Markdown";
    }
    if (memchr(text, '\t', length) != NULL &&
        (strstr(problem, "any token") != NULL || strstr(problem, "tab") != NULL)) {
        return "indent with spaces, not tabs";
    }
    return "check the indentation, quotes and brackets";
}

bool yaml_syntax_fail(const yaml_parser_t *parser, const char *file, const char *text,
                      size_t length, GError **error) {
    const char *problem = parser->problem != NULL ? parser->problem : "out of memory";
    YamlNode place = {.file = file, .line = (int)parser->problem_mark.line + 1};
    if (parser->error == YAML_READER_ERROR) {
        for (size_t i = 0; i < MIN(parser->problem_offset, length); i++) {
            place.line += text[i] == '\n';
        }
        return yaml_node_fail(&place, error, "%s; save the file as UTF-8 text", problem);
    }
    // An unclosed quote or bracket is noticed only later than where it was opened.
    bool began_earlier =
        parser->context != NULL && parser->context_mark.line < parser->problem_mark.line;
    g_autofree char *context = began_earlier ? g_strdup_printf(" %s from line %zu", parser->context,
                                                               parser->context_mark.line + 1)
                                             : g_strdup("");
    return yaml_node_fail(&place, error, "invalid YAML: %s%s; %s", problem, context,
                          remedy(problem, text, length));
}
