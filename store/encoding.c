#include "store/encoding.h"

#include <math.h>
#include <string.h>

json_object *texts_to_json(GStrv texts) {
    json_object *array = json_object_new_array();
    for (GStrv text = texts; text && *text; text++) {
        json_object_array_add(array, json_object_new_string(*text));
    }
    return array;
}

json_object *details_to_json(GHashTable *details) {
    json_object *object = json_object_new_object();
    g_autoptr(GList) keys = g_list_sort(g_hash_table_get_keys(details), (GCompareFunc)strcmp);
    for (GList *key = keys; key; key = key->next) {
        const char *value = g_hash_table_lookup(details, key->data);
        json_object_object_add(object, key->data, json_object_new_string(value));
    }
    return object;
}

char *json_into_text(json_object *value) {
    char *text = g_strdup(json_object_to_json_string_ext(value, ENCODING_JSON_FLAGS));
    json_object_put(value);
    return text;
}

GStrv texts_from_json(json_object *array) {
    if (!json_object_is_type(array, json_type_array)) {
        return NULL;
    }
    size_t count = json_object_array_length(array);
    g_auto(GStrv) texts = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        json_object *text = json_object_array_get_idx(array, i);
        if (!json_object_is_type(text, json_type_string)) {
            return NULL;
        }
        texts[i] = g_utf8_make_valid(json_object_get_string(text), -1);
    }
    return g_steal_pointer(&texts);
}

bool details_from_json(json_object *object, GHashTable *details) {
    if (!json_object_is_type(object, json_type_object)) {
        return false;
    }
    json_object_object_foreach(object, key, value) {
        if (!json_object_is_type(value, json_type_string)) {
            return false;
        }
        g_hash_table_insert(details, g_utf8_make_valid(key, -1),
                            g_utf8_make_valid(json_object_get_string(value), -1));
    }
    return true;
}

bool values_from_bytes(const void *bytes, size_t size, GArray *values) {
    size_t each = g_array_get_element_size(values);
    if (size % each != 0) {
        return false;
    }
    g_array_append_vals(values, bytes, (guint)(size / each));
    return true;
}

bool layouts_are_sound(const guint8 *layouts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (layouts[i] > MOST_LAYOUTS) {
            return false;
        }
    }
    return true;
}

bool measurement_is_sound(const Measurement *measurement) {
    const GArray *samples = measurement->samples;
    for (guint i = 0; i < samples->len; i++) {
        if (!isfinite(g_array_index(samples, double, i))) {
            return false;
        }
    }
    const GArray *layouts = measurement->layouts;
    return (!measurement->times_us || measurement->times_us->len == samples->len) &&
           (!layouts || (layouts->len >= samples->len &&
                         layouts_are_sound((const guint8 *)layouts->data, samples->len)));
}
