#include "tracker/rules/engine/baseline_file.h"

#include "base/files/limited_file.h"
#include "base/text/byte_order_mark.h"
#include "base/text/json_text.h"

#include <math.h>
#include <string.h>

struct BaselineFile {
    json_object *entries;
};

static json_object *parse_object(const char *path, const GString *text, GError **error) {
    size_t start = byte_order_mark_length(text->str);
    JsonFault fault;
    json_object *root = json_text_parse_object(text->str + start, text->len - start, &fault);
    if (root == NULL) {
        g_set_error(error, RULES_ERROR, 0,
                    "%s:%d: %s; a baseline file is one JSON object in UTF-8, such as "
                    "{\"sort/elapsed\": 1.5}",
                    path, fault.line, fault.cause);
    }
    return root;
}

BaselineFile *baseline_file_load(const char *path, GError **error) {
    g_autoptr(GString) text = limited_file_read(path, BASELINE_FILE_SIZE_LIMIT_MIB, error);
    json_object *entries = text != NULL ? parse_object(path, text, error) : NULL;
    if (entries == NULL) {
        return NULL;
    }
    BaselineFile *file = g_new(BaselineFile, 1);
    file->entries = entries;
    return file;
}

void baseline_file_free(BaselineFile *file) {
    json_object_put(file->entries);
    g_free(file);
}

static double entry_number(json_object *entry) {
    double number = NAN;
    if (json_object_is_type(entry, json_type_string)) {
        // SuperBench writes a number that needs an exponent as text.
        const char *text = json_object_get_string(entry);
        char *end = NULL;
        number = g_ascii_strtod(text, &end);
        number = end != text && *end == '\0' ? number : NAN;
    } else if (json_object_is_type(entry, json_type_double) ||
               json_object_is_type(entry, json_type_int)) {
        number = json_object_get_double(entry);
    }
    return isfinite(number) ? number : NAN;
}

double baseline_file_lookup(const BaselineFile *file, const char *name) {
    json_object *entry = NULL;
    if (!json_object_object_get_ex(file->entries, name, &entry)) {
        const char *colon = strrchr(name, ':');
        g_autofree char *wider =
            g_strndup(name, colon ? (size_t)(colon - name) : strcspn(name, "/"));
        json_object_object_get_ex(file->entries, wider, &entry);
    }
    return entry_number(entry);
}

json_object *baseline_file_entries(const BaselineFile *file) {
    return file->entries;
}
