#include "base/text/units.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

static char *format_number(double value, const char *unit) {
    const char *space = *unit != '\0' && strcmp(unit, "%") != 0 ? " " : "";
    double size = fabs(value);
    if (size < 0.01 || size >= 1e7) {
        return g_strdup_printf("%.3g%s%s", value, space, unit);
    }
    int decimals = size < 0.09995 ? 4 : size < 0.9995 ? 3 : size < 9.995 ? 2 : size < 99.95 ? 1 : 0;
    return g_strdup_printf("%.*f%s%s", decimals, value, space, unit);
}

static char *format_seconds(double value) {
    static const char *const names[] = {"s", "ms", "µs", "ns"};
    size_t step = 0;
    for (; value != 0 && fabs(value) < 0.9995 && step + 1 < G_N_ELEMENTS(names); step++) {
        value *= 1000;
    }
    return format_number(value, names[step]);
}

static char *format_bytes(double value) {
    static const char *const names[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t step = 0;
    for (; fabs(value) >= 1024 && step + 1 < G_N_ELEMENTS(names); step++) {
        value /= 1024;
    }
    return step == 0 ? g_strdup_printf("%.4g B", value) : format_number(value, names[step]);
}

// Harnesses count in the billions: "176 M items/s", "1.20 GB/s".
static char *format_rate(double value, const char *unit) {
    static const char *const prefixes[] = {"M", "G", "T"};
    if (fabs(value) < 1e6 || fabs(value) >= 999.5e12) {
        return format_number(value, unit);
    }
    size_t step = 0;
    for (value /= 1e6; fabs(value) >= 999.5 && step + 1 < G_N_ELEMENTS(prefixes); step++) {
        value /= 1000;
    }
    g_autofree char *name = g_strconcat(prefixes[step], *unit == 'B' ? "" : " ", unit, NULL);
    return format_number(value, name);
}

char *units_format(double value, const char *unit) {
    if (!isfinite(value)) {
        return g_strdup("");
    }
    if (strcmp(unit, "s") == 0) {
        return format_seconds(value);
    }
    if (strcmp(unit, "B/s") == 0 || strcmp(unit, "items/s") == 0) {
        return format_rate(value, unit);
    }
    return strcmp(unit, "B") == 0 ? format_bytes(value) : format_number(value, unit);
}

static int percent_decimals(double percent) {
    return fabs(percent) < 0.995 ? 2 : fabs(percent) < 99.95 ? 1 : 0;
}

char *units_format_change(double fraction) {
    double percent = fabs(fraction) < 0.00005 ? 0 : fraction * 100;
    if (!isfinite(percent)) {
        return g_strdup("");
    }
    return fabs(percent) < 1e7 ? g_strdup_printf("%+.*f%%", percent_decimals(percent), percent)
                               : g_strdup_printf("%+.2g%%", percent);
}

char *units_format_interval(double low, double high) {
    g_autofree char *from = units_format_change(low);
    g_autofree char *to = units_format_change(high);
    return *from != '\0' && *to != '\0' ? g_strconcat(from, " to ", to, NULL) : g_strdup("");
}

char *units_format_percent(double fraction) {
    double percent = fraction * 100;
    double scale = pow(10, percent_decimals(percent));
    return isfinite(percent) ? g_strdup_printf("%g%%", round(percent * scale) / scale)
                             : g_strdup("");
}

char *units_format_duration(double seconds) {
    if (!isfinite(seconds)) {
        return g_strdup("");
    }
    if (seconds < 9.95) {
        return g_strdup_printf("%.1f s", seconds);
    }
    seconds = round(seconds);
    if (seconds < 60) {
        return g_strdup_printf("%.0f s", seconds);
    }
    bool in_hours = seconds >= 3600;
    double small = in_hours ? round(seconds / 60) : seconds;
    if (fmod(small, 60) == 0 || small >= 600) {
        return g_strdup_printf("%.0f %s", small / 60, in_hours ? "h" : "min");
    }
    return g_strdup_printf("%.0f %s %.0f %s", floor(small / 60), in_hours ? "h" : "min",
                           fmod(small, 60), in_hours ? "min" : "s");
}
