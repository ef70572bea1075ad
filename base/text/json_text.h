// A text that is one JSON object and nothing else, as a file of settings is.
#pragma once

#include <json.h>

typedef struct {
    const char *cause; // static
    int line;          // from 1
} JsonFault;

// For json_object_put. NULL, with `*fault` filled in, for anything else. A NUL must follow the
// `length` bytes of `text`.
json_object *json_text_parse_object(const char *text, size_t length, JsonFault *fault);
