#include "base/text/json_text.h"

#include <glib.h>

static int line_at(const char *text, size_t offset) {
    int line = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
    }
    return line;
}

json_object *json_text_parse_object(const char *text, size_t length, JsonFault *fault) {
    json_tokener *tokener = json_tokener_new();
    json_object *root = json_tokener_parse_ex(tokener, text, (int)length + 1);
    enum json_tokener_error failure = json_tokener_get_error(tokener);
    size_t end = MIN(json_tokener_get_parse_end(tokener), length);
    json_tokener_free(tokener);

    if (failure != json_tokener_success) {
        *fault = (JsonFault){json_tokener_error_desc(failure), line_at(text, end)};
    } else if (!json_object_is_type(root, json_type_object)) {
        *fault = (JsonFault){"not a JSON object", 1};
    } else if (end < length) {
        *fault = (JsonFault){"more text follows the object", line_at(text, end)};
    } else {
        return root;
    }
    json_object_put(root);
    return NULL;
}
