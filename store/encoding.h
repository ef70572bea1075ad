// How lists and samples are spelled, alike in the store and in record files. Private to store/.
#pragma once

#include "store/records.h"

#include <json.h>

#define ENCODING_JSON_FLAGS (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

json_object *texts_to_json(GStrv texts);
// With sorted keys, so that equal tables are spelled alike.
json_object *details_to_json(GHashTable *details);
// Releases `value`.
char *json_into_text(json_object *value);

// NULL unless it is an array of strings.
GStrv texts_from_json(json_object *array);
// Adds to `details`; false unless it is an object of strings.
bool details_from_json(json_object *object, GHashTable *details);

// Appends the values in `bytes` to `values`; false if the size does not fit.
bool values_from_bytes(const void *bytes, size_t size, GArray *values);
bool layouts_are_sound(const guint8 *layouts, size_t count);
// Its samples are finite, and each has a time and a layout if any has.
bool measurement_is_sound(const Measurement *measurement);

// Samples are stored as they lie in memory, which must therefore be the format's order.
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN && sizeof(double) == sizeof(int64_t));

typedef json_object EncodedJson;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EncodedJson, json_object_put)
