#include "tracker/cli/steps/series_choice.h"

#include "base/text/nearest.h"
#include "tracker/cli/output/messages.h"

const Option series_options[] = {
    {"series", "REGEX", "Only the series whose names match", NULL},
    {0},
};

bool series_choice_init(SeriesChoice *choice, const Arguments *arguments, GError **error) {
    const char *text = arguments_value(arguments, "series");
    g_autoptr(GError) cause = NULL;
    if (text && !g_utf8_validate(text, -1, NULL)) {
        g_set_error(error, USAGE_ERROR, 0, "--series is not valid UTF-8");
        return false;
    }
    choice->pattern = text ? g_regex_new(text, 0, 0, &cause) : NULL;
    if (cause) {
        g_set_error(error, USAGE_ERROR, 0,
                    "--series is not a valid regex (%s); write .* for any text", cause->message);
        return false;
    }
    choice->filter = (SeriesFilter){.machine = arguments_value(arguments, "machine"),
                                    .benchmarks = arguments_values(arguments, "benchmark"),
                                    .variants = arguments_values(arguments, "variant"),
                                    .pattern = choice->pattern};
    return true;
}

void series_choice_clear(SeriesChoice *choice) {
    g_clear_pointer(&choice->pattern, g_regex_unref);
}

static size_t distance_to(const char *wanted, const char *name) {
    return wanted ? nearest_distance(wanted, name) : 0;
}

static void warn_of_no_match(const SeriesFilter *filter, const GPtrArray *all) {
    const StoredSeries *nearest = all->pdata[0];
    size_t least = SIZE_MAX;
    for (guint i = 0; i < all->len; i++) {
        const StoredSeries *stored = all->pdata[i];
        g_autofree char *name = series_name(&stored->series);
        size_t distance =
            distance_to(filter->machine, stored->machine) +
            distance_to(filter->benchmarks ? *filter->benchmarks : NULL, stored->series.benchmark) +
            distance_to(filter->variants ? *filter->variants : NULL, stored->series.variant) +
            distance_to(filter->pattern ? g_regex_get_pattern(filter->pattern) : NULL, name);
        if (distance < least) {
            least = distance;
            nearest = stored;
        }
    }
    g_autofree char *name = series_name(&nearest->series);
    print_warning("no stored series matches; the nearest is %s on %s", name, nearest->machine);
}

bool series_choice_warn(const SeriesChoice *choice, Store *store, GError **error) {
    g_autoptr(GPtrArray) all = store_series(store, error);
    for (guint i = 0; all && i < all->len; i++) {
        const StoredSeries *stored = all->pdata[i];
        if (series_filter_selects(&choice->filter, stored->machine, &stored->series)) {
            return true;
        }
    }
    if (all && all->len > 0) {
        warn_of_no_match(&choice->filter, all);
    }
    return all != NULL;
}
