#include "base/text/quantity.h"

#include "base/text/yaml_tree.h"

#include <math.h>
#include <string.h>

// `threshold: 0.5` is more likely meant as half a percent than as 50%.
static const double CLEAR_FRACTION_BELOW = 0.5;
// Both are far from overflowing a count of nanoseconds or bytes.
static const double LONGEST_S = 1e9;
static const double LARGEST_BYTES = 1e18;

typedef struct {
    const char *spellings; // each between spaces
    double factor;
} Unit;

static const Unit time_units[] = {
    {" ns ", 1e-9},
    {" us \u00b5s \u03bcs ", 1e-6},
    {" ms ", 1e-3},
    {" s sec secs second seconds ", 1},
    {" m min mins minute minutes ", 60},
    {" h hr hrs hour hours ", 3600},
    {" d day days ", 86400},
    {0},
};

static const Unit size_units[] = {
    {" b ", 1},          {" kb ", 1e3},
    {" mb ", 1e6},       {" gb ", 1e9},
    {" tb ", 1e12},      {" k kib ", 0x1p10},
    {" m mib ", 0x1p20}, {" g gib ", 0x1p30},
    {" t tib ", 0x1p40}, {0},
};

static bool refuse(const char *text, const char *advice, GError **error) {
    g_autofree char *shown = yaml_text_quote(text);
    g_set_error(error, QUANTITY_ERROR, 0, "%s %s", shown, advice);
    return false;
}

// Moves `*cursor` past a decimal number without a sign, and past the spaces around it.
static bool take_number(const char **cursor, double *number) {
    const char *start = *cursor + strspn(*cursor, " ");
    char *end = NULL;
    *number = g_ascii_strtod(start, &end);
    if (end == start || (size_t)(end - start) > strspn(start, "0123456789.eE+-") ||
        !(g_ascii_isdigit(*start) || *start == '.') || !isfinite(*number)) {
        return false;
    }
    *cursor = end + strspn(end, " ");
    return true;
}

static bool take_unit(const char **cursor, const Unit *units, double *factor) {
    size_t length = strcspn(*cursor, "0123456789. ");
    g_autofree char *word = g_ascii_strdown(*cursor, (gssize)length);
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    for (; units->spellings != NULL; units++) {
        if (strstr(units->spellings, spaced) != NULL) {
            *factor = units->factor;
            *cursor += length + strspn(*cursor + length, " ");
            return true;
        }
    }
    return false;
}

// Only H:MM:SS: "1:30" is minutes and seconds to Slurm, and hours and minutes to most people.
static bool read_clock(const char *text, double *seconds) {
    double hours = 0;
    double minutes = 0;
    if (!take_number(&text, &hours) || *text++ != ':' || !take_number(&text, &minutes) ||
        *text++ != ':' || !take_number(&text, seconds) || *text != '\0') {
        return false;
    }
    *seconds += 3600 * hours + 60 * minutes;
    return true;
}

static bool read_terms(const char *text, double *seconds) {
    *seconds = 0;
    bool first = true;
    do {
        double number = 0;
        double factor = 1;
        if (!take_number(&text, &number)) {
            return false;
        }
        bool bare = first && *text == '\0';
        if (!bare && !take_unit(&text, time_units, &factor)) {
            return false;
        }
        *seconds += number * factor;
        first = false;
    } while (*text != '\0');
    return true;
}

bool quantity_parse_duration(const char *text, double *seconds, GError **error) {
    double total = 0;
    if (!read_terms(text, &total) && !read_clock(text, &total)) {
        return refuse(text, "is not a duration; write one like 500ms, 1.5s, 10m or 1h30m", error);
    }
    if (total > LONGEST_S) {
        return refuse(text, "is longer than the limit of 1e9 s", error);
    }
    *seconds = total;
    return true;
}

bool quantity_parse_percentage(const char *text, double *fraction, GError **error) {
    const char *rest = text;
    double number = 0;
    if (!take_number(&rest, &number) || (*rest != '\0' && strcmp(rest, "%") != 0)) {
        return refuse(text, "is not a percentage; write one like 5% or 2.5%", error);
    }
    if (*rest == '\0' && number >= CLEAR_FRACTION_BELOW) {
        g_autofree char *advice =
            g_strdup_printf("is ambiguous; write %g%% or %g%%", number, 100 * number);
        return refuse(text, advice, error);
    }
    *fraction = *rest == '%' ? number / 100 : number;
    return true;
}

bool quantity_parse_threshold(const char *text, double *fraction, GError **error) {
    if (g_ascii_strcasecmp(text, "off") == 0 || g_ascii_strcasecmp(text, "false") == 0) {
        *fraction = NAN;
        return true;
    }
    return quantity_parse_percentage(text, fraction, error);
}

bool quantity_parse_size(const char *text, int64_t *bytes, GError **error) {
    const char *rest = text;
    double number = 0;
    double factor = 1;
    if (!take_number(&rest, &number) || (*rest != '\0' && !take_unit(&rest, size_units, &factor)) ||
        *rest != '\0') {
        return refuse(text, "is not a size; write one like 500MB or 10GiB", error);
    }
    if (number * factor > LARGEST_BYTES) {
        return refuse(text, "is larger than the limit of 1e18 bytes", error);
    }
    *bytes = llround(number * factor);
    return true;
}
