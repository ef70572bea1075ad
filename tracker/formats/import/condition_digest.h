// What a stored run remembers of its conditions: enough to tell whether a later file's are the
// same.
//
// A digest has a word for each condition: the CRC-32 of its key, `!` if it is in the series' name
// or else `=`, and the CRC-32 of its value. The text itself may be a command line with a secret in
// it.
#pragma once

#include "store/records.h"

// `pairs` are "key=value", NULL-terminated; or NULL.
char *condition_digest_new(const char *const *pairs, const Series *series);
// Whether it has another value for the pair's key. Silence differs from nothing.
bool condition_digest_differs(const char *digest, const char *pair);
// A digest of only the keys that are in the name.
char *condition_digest_naming(const char *digest);
// Whether the pair's key is in the name.
bool condition_digest_names(const char *digest, const char *pair);

// Those of a run's measurements as one text, in which a count stands before each stretch of equals.
char *condition_digests_write(const GPtrArray *digests);
// At most `most` of them. `text` may be NULL.
GPtrArray *condition_digests_read(const char *text, guint most);
