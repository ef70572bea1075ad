#include "tracker/formats/text/json_records.h"

#include "base/text/byte_order_mark.h"
#include "base/text/yaml_tree.h"

#include <string.h>

// Leaves `rest` at the brace that opens the next object, or NULL at the end of the file.
static bool find_start(JsonRecords *records, GError **error) {
    TextInput *input = records->input;
    while (records->rest == NULL || *records->rest != '{') {
        const char *at = records->rest;
        if (at == NULL || *at == '\0') {
            if (!text_input_next_line(input, &records->rest, error)) {
                return false;
            }
            if (records->rest == NULL) {
                return !records->in_array ||
                       input_fail(error, text_input_name(input), text_input_line_number(input),
                                  "the array has no end; check that the file was not cut off");
            }
        } else if (*at == (records->in_array ? ']' : '[')) {
            records->in_array = !records->in_array;
            records->rest++;
        } else if (g_ascii_isspace(*at) || (*at == ',' && records->in_array)) {
            records->rest++;
        } else if (byte_order_mark_length(at) > 0) {
            // Files that were joined with `cat` have a mark before each part.
            records->rest += byte_order_mark_length(at);
        } else {
            g_autofree char *found = yaml_text_quote(at);
            return input_fail(error, text_input_name(input), text_input_line_number(input),
                              "%s is not a JSON object; write one object on each line", found);
        }
    }
    return true;
}

// Where the object ends in this line, or the line does. A string with no end closes the object
// too, for the parser to refuse.
static const char *scan_line(const char *at, size_t *depth) {
    bool in_string = false;
    for (; *at != '\0'; at++) {
        if (in_string && *at == '\\' && at[1] != '\0') {
            at++;
        } else if (*at == '"') {
            in_string = !in_string;
        } else if (!in_string && *at == '{') {
            ++*depth;
        } else if (!in_string && *at == '}' && --*depth == 0) {
            return at + 1;
        }
    }
    *depth = in_string ? 0 : *depth;
    return at;
}

// The usual line, one flat object, needs no scan.
static const char *find_end(const char *at, size_t *depth) {
    const char *brace = *depth == 0 ? strchr(at, '}') : NULL;
    return brace != NULL && brace[1] == '\0' && memrchr(at, '{', (size_t)(brace - at)) == at
               ? brace + 1
               : scan_line(at, depth);
}

bool json_records_next(JsonRecords *records, JsonRecord *record, GError **error) {
    g_string_truncate(record->text, 0);
    if (!find_start(records, error)) {
        return false;
    }
    record->line = text_input_line_number(records->input);
    size_t depth = 0;
    // A line that opens an object of its own shows that the one before it was cut off.
    while (records->rest != NULL && (depth == 0 || *records->rest != '{')) {
        const char *end = find_end(records->rest, &depth);
        if (record->text->len + (size_t)(end - records->rest) > JSON_RECORD_LIMIT_MIB << 20) {
            return input_fail(error, text_input_name(records->input), record->line,
                              "the object is larger than the limit of %d MiB; check that it is "
                              "the right file",
                              JSON_RECORD_LIMIT_MIB);
        }
        g_string_append_len(record->text, records->rest, end - records->rest);
        records->rest = end;
        if (depth == 0) {
            break;
        }
        g_string_append_c(record->text, '\n');
        if (!text_input_next_line(records->input, &records->rest, error)) {
            return false;
        }
    }
    return true;
}

static void fail_to_parse(const JsonRecord *record, const char *name, json_tokener *tokener,
                          GError **error) {
    enum json_tokener_error failure = json_tokener_get_error(tokener);
    if (failure == json_tokener_continue) {
        input_fail(error, name, record->line,
                   "the object has no end; check that the file was not cut off");
        return;
    }
    const char *text = record->text->str;
    const char *fault = text + MIN(json_tokener_get_parse_end(tokener), record->text->len);
    const char *member = text;
    guint line = record->line;
    for (const char *at = text; at < fault; at++) {
        line += *at == '\n';
        member = *at == '\n' || (*at == ',' && at + 2 < fault) ? at + 1 : member;
    }
    member += strspn(member, " \t");
    g_autofree char *rest_of_line = g_strndup(member, strcspn(member, "\n"));
    g_autofree char *near = yaml_text_quote(rest_of_line);
    input_fail(error, name, line, "not valid JSON (%s) near %s; mend or remove the line",
               json_tokener_error_desc(failure), near);
}

json_object *json_record_parse(const JsonRecord *record, const char *name, GError **error) {
    json_tokener *tokener = json_tokener_new();
    json_object *object = json_tokener_parse_ex(tokener, record->text->str, (int)record->text->len);
    if (object == NULL) {
        fail_to_parse(record, name, tokener, error);
    }
    json_tokener_free(tokener);
    return object;
}
