#include "variants/init/lua_data.h"

#include "base/text/variable_text.h"
#include "base/text/yaml_tree.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *name;
    const char *text;
    const char *at;
    json_object *globals;
    json_object *locals;
    int values;
    size_t joined_bytes;
    GError **error;
    bool failed;
} Parser;

static int line_at(const Parser *parser, const char *place) {
    int line = 1;
    for (const char *letter = parser->text; letter < place; letter++) {
        line += *letter == '\n';
    }
    return line;
}

// Keeps the first error, and moves to the end so that every loop stops.
G_GNUC_PRINTF(3, 4)
static void fail(Parser *parser, const char *place, const char *format, ...) {
    if (!parser->failed) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *message = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        g_set_error(parser->error, LUA_DATA_ERROR, 0, "%s:%d: %s", parser->name,
                    line_at(parser, place), message);
        parser->failed = true;
    }
    parser->at += strlen(parser->at);
}

static void fail_expecting(Parser *parser, const char *place, const char *expected) {
    g_autofree char *line = g_strndup(place, strcspn(place, "\r\n"));
    g_autofree char *shown =
        *place != '\0' ? yaml_text_quote(line) : g_strdup("the end of the file");
    fail(parser, place, "expected %s, not %s; the file is read and never run, so write values out",
         expected, shown);
}

// [[text]] or [==[text]==]. NULL if none starts here.
static char *take_long_string(Parser *parser) {
    const char *start = parser->at;
    size_t level = *start == '[' ? strspn(start + 1, "=") : 0;
    if (*start != '[' || start[level + 1] != '[') {
        return NULL;
    }
    g_autofree char *closing = g_strnfill(level + 2, '=');
    closing[0] = closing[level + 1] = ']';
    const char *content = start + level + 2;
    const char *end = strstr(content, closing);
    if (end == NULL) {
        fail(parser, start, "this long string or comment is never closed");
        return NULL;
    }
    parser->at = end + level + 2;
    content += *content == '\r';
    content += *content == '\n';
    GString *text = g_string_new(NULL);
    for (; content < end; content++) {
        g_string_append_len(text, content, *content != '\r');
    }
    return g_string_free(text, FALSE);
}

static void skip_space(Parser *parser) {
    parser->at += strspn(parser->at, " \t\r\n\f\v");
    while (parser->at[0] == '-' && parser->at[1] == '-') {
        parser->at += 2;
        g_autofree char *comment = take_long_string(parser);
        if (comment == NULL) {
            parser->at += strcspn(parser->at, "\r\n");
        }
        parser->at += strspn(parser->at, " \t\r\n\f\v");
    }
}

static bool take(Parser *parser, const char *token) {
    skip_space(parser);
    bool found = strncmp(parser->at, token, strlen(token)) == 0;
    parser->at += found ? strlen(token) : 0;
    return found;
}

static void expect(Parser *parser, const char *token, const char *description) {
    if (!take(parser, token)) {
        fail_expecting(parser, parser->at, description);
    }
}

static char *take_name(Parser *parser) {
    skip_space(parser);
    size_t length = variable_name_length(parser->at);
    parser->at += length;
    return length > 0 ? g_strndup(parser->at - length, length) : NULL;
}

// Reads up to `most` digits.
static int take_digits(Parser *parser, int base, int most) {
    int number = 0;
    for (; most > 0 && g_ascii_isxdigit(*parser->at) && g_ascii_xdigit_value(*parser->at) < base;
         most--) {
        number = number * base + g_ascii_xdigit_value(*parser->at++);
    }
    return number;
}

static void take_escape(Parser *parser, GString *text) {
    static const char letters[] = "abfnrtv\\\"'\n\r";
    static const char meanings[] = "\a\b\f\n\r\t\v\\\"'\n\n";
    const char *start = parser->at;
    const char *known = *start != '\0' ? strchr(letters, *start) : NULL;
    int code = 0;
    if (known != NULL) {
        code = (unsigned char)meanings[known - letters];
        parser->at += start[0] == '\r' && start[1] == '\n' ? 2 : 1;
    } else if (*start == 'z') {
        parser->at += 1 + strspn(start + 1, " \t\r\n");
        return;
    } else if (*start == 'x') {
        parser->at++;
        code = take_digits(parser, 16, 2);
    } else {
        code = take_digits(parser, 10, 3);
    }
    if (code == 0 || code > G_MAXUINT8) {
        fail(parser, start, "unknown escape in a string; write a backslash as \\\\");
    }
    g_string_append_c(text, (char)code);
}

static char *take_quoted_string(Parser *parser) {
    const char *start = parser->at++;
    GString *text = g_string_new(NULL);
    while (*parser->at != *start && *parser->at != '\0' && *parser->at != '\n') {
        char letter = *parser->at++;
        if (letter == '\\') {
            take_escape(parser, text);
        } else {
            g_string_append_c(text, letter);
        }
    }
    if (*parser->at == *start) {
        parser->at++;
    } else {
        fail(parser, start, "this string is never closed; add a %c", *start);
    }
    return g_string_free(text, FALSE);
}

// A string or a number. NULL if none starts here.
static char *take_literal(Parser *parser) {
    const char *start = parser->at;
    if (*start == '"' || *start == '\'') {
        return take_quoted_string(parser);
    }
    const char *digits = start + (*start == '-');
    if (!g_ascii_isdigit(digits[*digits == '.'])) {
        return take_long_string(parser);
    }
    char *end = NULL;
    g_ascii_strtod(start, &end);
    parser->at = end;
    return g_strndup(start, end - start);
}

static json_object *read_value(Parser *parser, int depth);

// Reads "name =" or "[key] =". NULL, without moving, for an item that has no key.
static char *take_key(Parser *parser, int depth) {
    const char *start = parser->at;
    if (start[0] == '[' && start[1] != '[' && start[1] != '=') {
        parser->at++;
        json_object *key = read_value(parser, depth);
        expect(parser, "]", "']'");
        expect(parser, "=", "'='");
        char *text = g_strdup(json_object_get_string(key));
        json_object_put(key);
        return text;
    }
    g_autofree char *name = take_name(parser);
    if (name != NULL && take(parser, "=")) {
        return g_steal_pointer(&name);
    }
    parser->at = parser->failed ? parser->at : start;
    return NULL;
}

static json_object *read_table(Parser *parser, int depth) {
    json_object *table = json_object_new_object();
    int position = 0;
    while (!take(parser, "}") && !parser->failed) {
        g_autofree char *key = take_key(parser, depth);
        key = key != NULL ? key : g_strdup_printf("%d", ++position);
        json_object_object_add(table, key, read_value(parser, depth));
        if (!take(parser, ",") && !take(parser, ";")) {
            expect(parser, "}", "',' or '}'");
            break;
        }
    }
    return table;
}

static json_object *read_named(Parser *parser, int depth) {
    const char *start = parser->at;
    g_autofree char *name = take_name(parser);
    if (g_strcmp0(name, "nil") == 0) {
        return NULL;
    }
    if (g_strcmp0(name, "true") == 0 || g_strcmp0(name, "false") == 0) {
        return json_object_new_string(name);
    }
    json_object *value = NULL;
    bool known = name != NULL && (json_object_object_get_ex(parser->locals, name, &value) ||
                                  json_object_object_get_ex(parser->globals, name, &value));
    // A table by name inside another would get around the limit of depth.
    if (!known || (depth > 0 && json_object_is_type(value, json_type_object))) {
        fail_expecting(parser, start, "a string, a number or a table");
        return NULL;
    }
    return json_object_get(value);
}

static json_object *read_operand(Parser *parser, int depth) {
    skip_space(parser);
    if (depth > LUA_DATA_DEPTH_LIMIT || ++parser->values > LUA_DATA_VALUE_LIMIT) {
        fail(parser, parser->at, "past the limit of %d values or %d levels of nesting",
             LUA_DATA_VALUE_LIMIT, LUA_DATA_DEPTH_LIMIT);
        return NULL;
    }
    if (take(parser, "{")) {
        return read_table(parser, depth + 1);
    }
    if (take(parser, "(")) {
        json_object *inner = read_value(parser, depth + 1);
        expect(parser, ")", "')'");
        return inner;
    }
    g_autofree char *literal = take_literal(parser);
    return literal != NULL ? json_object_new_string(literal) : read_named(parser, depth);
}

// Takes over `operand`.
static void join(Parser *parser, GString *text, json_object *operand) {
    if (!json_object_is_type(operand, json_type_string)) {
        fail(parser, parser->at, "'..' joins only strings and numbers");
    } else {
        g_string_append(text, json_object_get_string(operand));
        parser->joined_bytes += json_object_get_string_len(operand);
    }
    if (parser->joined_bytes > (size_t)LUA_DATA_JOIN_LIMIT_MIB << 20) {
        fail(parser, parser->at, "'..' makes more than the limit of %d MiB",
             LUA_DATA_JOIN_LIMIT_MIB);
    }
    json_object_put(operand);
}

static json_object *read_value(Parser *parser, int depth) {
    json_object *first = read_operand(parser, depth);
    if (!take(parser, "..")) {
        return first;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    join(parser, text, first);
    do {
        join(parser, text, read_operand(parser, depth));
    } while (take(parser, ".."));
    return json_object_new_string(text->str);
}

static void read_assignment(Parser *parser) {
    const char *start = parser->at;
    g_autofree char *first = take_name(parser);
    bool local = g_strcmp0(first, "local") == 0;
    g_autofree char *name = local ? take_name(parser) : g_strdup(first);
    if (name == NULL || !take(parser, "=")) {
        fail_expecting(parser, start, "NAME = VALUE");
        return;
    }
    local = local || json_object_object_get_ex(parser->locals, name, NULL);
    json_object_object_add(local ? parser->locals : parser->globals, name, read_value(parser, 0));
}

json_object *lua_data_parse(const char *text, const char *name, GError **error) {
    Parser parser = {.name = name,
                     .text = text,
                     .at = text,
                     .globals = json_object_new_object(),
                     .locals = json_object_new_object(),
                     .error = error};
    if (*text == '#') {
        parser.at += strcspn(text, "\n");
    }
    for (skip_space(&parser); *parser.at != '\0'; skip_space(&parser)) {
        if (!take(&parser, ";")) {
            read_assignment(&parser);
        }
    }
    json_object_put(parser.locals);
    if (parser.failed) {
        g_clear_pointer(&parser.globals, json_object_put);
    }
    return parser.globals;
}
