// Amounts as people write them, in the config and in flags.
//
// None may be negative. An error names the text and says what to write; the caller adds where
// it stood.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define QUANTITY_ERROR (g_quark_from_static_string("paceline-quantity-error"))

// "500ms", "1.5s", "10m", "1h30m", "2d", "1:30:00", or bare seconds.
bool quantity_parse_duration(const char *text, double *seconds, GError **error);

// "5%" gives 0.05. A bare number passes only where it is clearly a fraction: below 0.5.
bool quantity_parse_percentage(const char *text, double *fraction, GError **error);
// A percentage, or "off", which gives NAN.
bool quantity_parse_threshold(const char *text, double *fraction, GError **error);

// "512MB" counts in thousands, "512MiB" and "512M" in 1024s; a bare number is bytes.
bool quantity_parse_size(const char *text, int64_t *bytes, GError **error);
