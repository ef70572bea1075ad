#include "tracker/report/run/range_view.h"

#include "base/text/units.h"
#include "tracker/report/run/timings.h"
#include "tracker/report/summary/verdicts.h"
#include "tracker/report/text/table.h"
#include "tracker/rules/sweeps/scaling_series.h"
#include "tracker/rules/verdict/evidence.h"

#include <math.h>
#include <string.h>

// The lines are printed one by one, so their columns cannot be fitted to them.
enum {
    COMMIT_COLUMNS = 40,
    MEDIAN_COLUMNS = 10,
    CHANGE_COLUMNS = 8,
};

// The medians of one series on one machine. A number that is not known is NAN.
typedef struct {
    char *name;
    char *machine;
    char *unit;
    double first;
    double last;
    double step; // to `last`, from the median before it
    double largest_step;
    char *largest_at;
} SeriesTrend;

struct RangeView {
    GPtrArray *series_trends;
    GHashTable *by_key;
    bool several_machines;
    guint line_count;
    bool shows_overall; // in place of the one series
    double overall_sum; // of the commits' mean steps
    // Of the commit whose line is still to come:
    Commit *commit;
    double step_sum; // of its series, in logarithms that are above zero for the worse
    int step_count;
    const SeriesTrend *latest;
    char *failure;
    bool resumed;
};

static void series_trend_free(gpointer data) {
    SeriesTrend *series_trend = data;
    g_free(series_trend->name);
    g_free(series_trend->machine);
    g_free(series_trend->unit);
    g_free(series_trend->largest_at);
    g_free(series_trend);
}

RangeView *range_view_new(void) {
    RangeView *view = g_new0(RangeView, 1);
    view->series_trends = g_ptr_array_new_with_free_func(series_trend_free);
    view->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return view;
}

void range_view_free(RangeView *view) {
    g_ptr_array_unref(view->series_trends);
    g_hash_table_unref(view->by_key);
    g_clear_pointer(&view->commit, commit_free);
    g_free(view->failure);
    g_free(view);
}

static SeriesTrend *find_series_trend(RangeView *view, const Run *run,
                                      const Measurement *measurement) {
    g_autofree char *name = series_name(&measurement->series);
    g_autofree char *key = g_strjoin("\n", run->machine->name, name, measurement->unit, NULL);
    SeriesTrend *series_trend = g_hash_table_lookup(view->by_key, key);
    if (series_trend == NULL) {
        series_trend = g_new(SeriesTrend, 1);
        *series_trend = (SeriesTrend){.name = g_steal_pointer(&name),
                                      .machine = g_strdup(run->machine->name),
                                      .unit = g_strdup(measurement->unit),
                                      .first = timings_median(measurement),
                                      .last = NAN,
                                      .largest_step = NAN,
                                      .largest_at = g_strdup("")};
        g_ptr_array_add(view->series_trends, series_trend);
        g_hash_table_insert(view->by_key, g_steal_pointer(&key), series_trend);
        const SeriesTrend *first = view->series_trends->pdata[0];
        view->several_machines |= strcmp(first->machine, series_trend->machine) != 0;
    }
    return series_trend;
}

static bool is_larger(double step, double other) {
    return !isnan(step) && (isnan(other) || fabs(step) > fabs(other));
}

static void follow(RangeView *view, const Run *run, const Measurement *measurement) {
    SeriesTrend *series_trend = find_series_trend(view, run, measurement);
    double median = timings_median(measurement);
    series_trend->step =
        isnan(series_trend->last) ? NAN : relative_change(series_trend->last, median);
    series_trend->last = median;
    if (is_larger(series_trend->step, series_trend->largest_step) && series_trend->step != 0) {
        series_trend->largest_step = series_trend->step;
        g_free(series_trend->largest_at);
        series_trend->largest_at = commit_short_id(run->commit->id);
    }
    if (series_trend->step > -1 && isfinite(series_trend->step) &&
        !scaling_is_derived(measurement)) {
        view->step_sum +=
            (measurement->better == BETTER_LOWER ? 1 : -1) * log1p(series_trend->step);
        view->step_count++;
    }
    view->latest = series_trend;
}

// A negative width aligns to the left.
static void append_cell(GString *out, const Terminal *terminal, Tone tone, const char *text,
                        int width) {
    int slack = MAX(ABS(width) - terminal_text_width(text), 0);
    g_string_append_printf(out, "  %*s", width > 0 ? slack : 0, "");
    terminal_append(out, terminal, tone, text);
    g_string_append_printf(out, "%*s", width < 0 ? slack : 0, "");
}

static void append_commit(GString *out, const Terminal *terminal, const Commit *commit) {
    g_autofree char *text = verdicts_describe_commit(commit, false);
    bool is_cut = terminal_text_width(text) > COMMIT_COLUMNS;
    while (is_cut && terminal_text_width(text) >= COMMIT_COLUMNS) {
        *g_utf8_prev_char(strchr(text, '\0')) = '\0';
    }
    g_autofree char *shown = g_strconcat(text, is_cut ? "…" : "", NULL);
    append_cell(out, terminal, TONE_PLAIN, shown, -COMMIT_COLUMNS);
}

static void end_commit(RangeView *view, const Terminal *terminal, GString *out) {
    if (view->commit == NULL) {
        return;
    }
    if (view->line_count++ == 0) {
        view->shows_overall = view->series_trends->len != 1;
        append_cell(out, terminal, TONE_FAINT, "commit", -COMMIT_COLUMNS);
        append_cell(out, terminal, TONE_FAINT, view->shows_overall ? "overall" : "median",
                    MEDIAN_COLUMNS);
        append_cell(out, terminal, TONE_FAINT, "change", CHANGE_COLUMNS);
        terminal_append_lines(out, terminal, TONE_FAINT, "  ",
                              view->shows_overall ? "of all series; more is worse"
                                                  : view->latest->name);
    }
    append_commit(out, terminal, view->commit);
    double step = view->step_count > 0 ? view->step_sum / view->step_count : NAN;
    view->overall_sum += isnan(step) ? 0 : step;
    if (view->failure != NULL) {
        append_cell(out, terminal, TONE_BAD, view->failure, 0);
    } else if (view->latest != NULL) {
        const SeriesTrend *only = view->series_trends->pdata[0];
        g_autofree char *figure = view->shows_overall
                                      ? g_strdup_printf("%.3f×", exp(view->overall_sum))
                                      : units_format(only->last, only->unit);
        g_autofree char *change =
            units_format_change(view->shows_overall ? expm1(step) : only->step);
        append_cell(out, terminal, TONE_STRONG, figure, MEDIAN_COLUMNS);
        append_cell(out, terminal, TONE_PLAIN, change, CHANGE_COLUMNS);
    }
    terminal_append(out, terminal, TONE_FAINT, view->resumed ? " (measured before)" : "");
    g_string_append_c(out, '\n');
    g_clear_pointer(&view->commit, commit_free);
    g_clear_pointer(&view->failure, g_free);
    view->latest = NULL;
    view->step_sum = view->step_count = 0;
}

static void add_run(RangeView *view, const Run *run) {
    bool shows_any = false;
    for (guint i = 0; i < run->measurements->len; i++) {
        const Measurement *measurement = run->measurements->pdata[i];
        if (measurement->status != STATUS_OK && view->failure == NULL) {
            g_autofree char *name = series_name(&measurement->series);
            view->failure =
                g_strdup_printf("%s %s: %s", name, status_class(measurement->status), run->failure);
        } else if (measurement->samples->len > 0 && timings_shows(measurement)) {
            follow(view, run, measurement);
            shows_any = true;
        }
    }
    // Nothing gates in a profiler's `format`.
    if (!shows_any && run->measurements->len > 0 && run_status(run) == STATUS_OK) {
        follow(view, run, run->measurements->pdata[0]);
    }
}

void range_view_add(RangeView *view, const Timing *timing, const Terminal *terminal, GString *out) {
    const Commit *commit = timing->source->commit;
    if (view->commit != NULL && strcmp(view->commit->id, commit->id) != 0) {
        end_commit(view, terminal, out);
    }
    if (view->commit == NULL) {
        view->commit = commit_copy(commit);
        view->resumed = true;
    }
    view->resumed &= timing->resumed;
    for (guint i = 0; i < timing->runs->len; i++) {
        add_run(view, timing->runs->pdata[i]);
    }
    if (timing->ends_source) {
        end_commit(view, terminal, out);
    }
}

void range_view_finish(RangeView *view, const Terminal *terminal, GString *out) {
    end_commit(view, terminal, out);
    if (view->series_trends->len == 0) {
        return;
    }
    g_autoptr(Table) table = table_new((const char *const[]){
        "series", "machine", ">first", ">last", ">change", ">largest step", "at", NULL});
    for (guint i = 0; i < view->series_trends->len; i++) {
        const SeriesTrend *series_trend = view->series_trends->pdata[i];
        table_add(table, TONE_PLAIN, series_trend->name);
        table_add(table, TONE_FAINT, view->several_machines ? series_trend->machine : "");
        table_take(table, TONE_PLAIN, units_format(series_trend->first, series_trend->unit));
        table_take(table, TONE_STRONG, units_format(series_trend->last, series_trend->unit));
        table_take(table, TONE_STRONG,
                   units_format_change(relative_change(series_trend->first, series_trend->last)));
        table_take(table, TONE_PLAIN, units_format_change(series_trend->largest_step));
        table_add(table, TONE_PLAIN, series_trend->largest_at);
    }
    g_string_append_c(out, '\n');
    if (!view->several_machines) {
        terminal_append_lines(out, terminal, TONE_FAINT, "  on ",
                              ((const SeriesTrend *)view->series_trends->pdata[0])->machine);
    }
    table_render(table, terminal, out);
    g_string_append_c(out, '\n');
    terminal_append_wrapped(out, terminal, TONE_FAINT, "",
                            "These changes include noise; `paceline changes` finds the real steps");
}
