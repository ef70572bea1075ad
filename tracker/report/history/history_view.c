#include "tracker/report/history/history_view.h"

#include "base/text/units.h"
#include "tracker/report/history/history_plot.h"
#include "tracker/report/summary/verdicts.h"
#include "tracker/report/text/table.h"

#include <math.h>

enum {
    SPARKLINE_POINTS = 24,
    SHORT_RUN_ID = 8,
    LONGEST_COMMIT = 48,
};

// Smaller changes are not coloured. Judging them is the job of `check`.
#define NOTABLE_CHANGE 0.05

static const struct {
    HistoryMark mark;
    const char *name;
} mark_names[] = {
    {MARK_WORKLOAD, "workload"},
    {MARK_UNIT, "unit"},
    {MARK_COMPILER, "compiler"},
    {MARK_FLAGS, "flags"},
};

bool history_has_one_name(const History *history) {
    HistorySeries *const *series = (HistorySeries *const *)history->series->pdata;
    for (guint i = 1; i < history->series->len; i++) {
        if (!series_equal(&series[0]->series, &series[i]->series)) {
            return false;
        }
    }
    return history->series->len > 0;
}

char *history_series_name(const HistorySeries *series) {
    g_autofree char *name = series_name(&series->series);
    return g_strconcat(name, series->index_count > 0 ? ":*" : "", NULL);
}

static void add_value(Table *table, double value, const HistoryResult *result) {
    if (result->status == STATUS_OK) {
        table_take(table, TONE_STRONG, units_format(value, result->unit));
    } else {
        table_take(table, TONE_BAD, g_strdelimit(g_strdup(status_name(result->status)), "_", ' '));
    }
}

static void add_range(Table *table, const HistorySeries *series, const HistoryResult *result) {
    bool folded = series->index_count > 0;
    table_take(table, TONE_PLAIN, units_format(folded ? result->min : NAN, result->unit));
    table_take(table, TONE_PLAIN, units_format(folded ? result->max : NAN, result->unit));
}

static void add_change(Table *table, const HistorySeries *series, double change) {
    bool worse = (change > 0) == (series->better == BETTER_LOWER);
    bool notable = series->gates && fabs(change) >= NOTABLE_CHANGE;
    table_take(table, notable ? (worse ? TONE_BAD : TONE_GOOD) : TONE_FAINT,
               units_format_change(change));
}

// `point` is NULL for the later runs of one.
static void add_notes(Table *table, const HistorySeries *series, const HistoryResult *result,
                      const HistoryPoint *point) {
    unsigned marks = point ? point->marks : 0;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    if (result->run->dirty) {
        g_ptr_array_add(notes, g_strdup("working tree"));
    }
    if (*result->run->profile) {
        g_ptr_array_add(notes, g_strconcat("profile ", result->run->profile, NULL));
    }
    if (*result->run->disturbed) {
        g_ptr_array_add(notes, g_strdup("disturbed"));
    }
    if (result->run->copied) {
        g_ptr_array_add(notes, g_strdup("identical"));
    }
    if (result->run->at->aside) {
        g_ptr_array_add(notes, g_strdup("off this branch"));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(mark_names); i++) {
        if (marks & mark_names[i].mark) {
            g_ptr_array_add(notes, g_strconcat("new ", mark_names[i].name, NULL));
        }
    }
    if (point && point->accepted) {
        g_ptr_array_add(notes, g_strdup("accepted"));
    }
    if (series->index_count > 0 && *result->index) {
        g_ptr_array_add(notes, g_strconcat(":", result->index, " stands out", NULL));
    }
    g_ptr_array_add(notes, NULL);
    table_take(table, TONE_CAUTION, g_strjoinv(", ", (GStrv)notes->pdata));
}

static void add_overview_row(Table *table, const HistorySeries *series) {
    const HistoryPoint *latest = history_point(series, series->latest);
    const HistoryResult *result = latest->typical;
    table_take(table, series->gates ? TONE_PLAIN : TONE_FAINT, history_series_name(series));
    table_take(table, series->gates ? TONE_ACCENT : TONE_FAINT,
               history_sparkline(series, SPARKLINE_POINTS));
    table_take(table, TONE_FAINT, g_strdup_printf("%u", series->points->len - series->first_shown));
    add_value(table, latest->value, result);
    add_change(table, series, latest->change);
    add_range(table, series, result);
    table_take(table, TONE_FAINT, history_commit_name(result->run));
    add_notes(table, series, result, latest);
}

void history_render_overview(const History *history, const Terminal *terminal, GString *out) {
    static const char *const headings[] = {
        "series", "history", ">points", ">latest", ">vs previous",
        ">min",   ">max",    "commit",  "",        NULL};
    HistorySeries *const *series = (HistorySeries *const *)history->series->pdata;
    for (guint start = 0, end = 0; start < history->series->len; start = end) {
        g_autoptr(Table) table = table_new(headings);
        for (; end < history->series->len && series[end]->machine == series[start]->machine;
             end++) {
            add_overview_row(table, series[end]);
        }
        g_string_append(out, start > 0 ? "\n" : "");
        terminal_appendf(out, terminal, TONE_STRONG, "History on %s", series[start]->machine);
        g_string_append(out, "\n\n");
        table_render(table, terminal, out);
    }
}

char *history_describe_commit(const Commit *commit) {
    g_autofree char *text = verdicts_describe_commit(commit, false);
    if (g_utf8_strlen(text, -1) <= LONGEST_COMMIT) {
        return g_steal_pointer(&text);
    }
    g_autofree char *start = g_utf8_substring(text, 0, LONGEST_COMMIT - 1);
    return g_strconcat(start, "…", NULL);
}

char *history_describe_date(int64_t date_s) {
    g_autoptr(GDateTime) date = date_s != 0 ? g_date_time_new_from_unix_local(date_s) : NULL;
    return date ? g_date_time_format(date, "%F") : g_strdup("");
}

// A row for each run; the first also has what belongs to the point.
static void add_point_rows(Table *table, const HistorySeries *series, const HistoryPoint *point) {
    for (guint i = 0; i < point->result_count; i++) {
        const HistoryResult *result = &point->results[i];
        const HistoryRun *run = result->run;
        table_take(table, TONE_PLAIN,
                   i == 0 ? history_describe_commit(run->at->commit) : g_strdup(""));
        table_take(table, TONE_FAINT, history_describe_date(i == 0 ? run->at->commit->date_s : 0));
        add_value(table, result->value, result);
        add_change(table, series, i == 0 ? point->change : NAN);
        add_range(table, series, result);
        table_take(table, TONE_FAINT,
                   result->n > 0 ? g_strdup_printf("%d", result->n) : g_strdup(""));
        table_take(table, TONE_FAINT, g_strndup(run->id, SHORT_RUN_ID));
        add_notes(table, series, result, i == 0 ? point : NULL);
        if (result->status != STATUS_OK && *run->failure) {
            table_add_note(table, TONE_FAINT, run->failure);
        }
    }
    const HistoryRun *run = point->typical->run;
    if (point->marks & MARK_COMPILER) {
        table_add_note(table, TONE_FAINT, run->compiler);
    }
    if (point->marks & MARK_FLAGS) {
        table_add_note(table, TONE_FAINT, run->flags);
    }
    if (point->accepted) {
        table_add_note(table, TONE_FAINT, point->accepted);
    }
}

void history_render_series(const HistorySeries *series, guint most_points, const Terminal *terminal,
                           GString *out) {
    g_autofree char *name = history_series_name(series);
    terminal_append(out, terminal, TONE_STRONG, name);
    terminal_appendf(out, terminal, TONE_FAINT, " on %s; %s is better", series->machine,
                     better_name(series->better));
    if (series->former_name) {
        terminal_appendf(out, terminal, TONE_FAINT, "; formerly %s", series->former_name);
    }
    g_string_append(out, "\n\n");
    history_plot(series, terminal, out);

    const char *value = series->index_count > 0 ? ">mean" : ">median";
    g_autoptr(Table) table = table_new((const char *const[]){
        "commit", "date", value, ">vs previous", ">min", ">max", ">n", "run id", "", NULL});
    guint hidden = series->points->len - MIN(series->points->len, most_points);
    for (guint i = hidden; i < series->points->len; i++) {
        add_point_rows(table, series, history_point(series, i));
    }
    table_render(table, terminal, out);
    if (hidden > series->first_shown) {
        terminal_appendf(out, terminal, TONE_FAINT, "  The last %u of %u; --limit shows more.",
                         most_points, series->points->len);
        g_string_append_c(out, '\n');
    }
}

static void put_run(json_object *row, const HistoryResult *result) {
    json_put_text(row, "run", result->run->id);
    json_put_text(row, "status", status_class(result->status));
    json_put_integer(row, "n", result->n);
    json_put_number(row, "median", result->value);
    json_put_text(row, "failure", *result->run->failure ? result->run->failure : NULL);
}

static void put_point(json_object *row, const HistorySeries *series, const HistoryPoint *point) {
    const HistoryResult *result = point->typical;
    const HistoryRun *run = result->run;
    json_put_text(row, "commit", run->at->commit->id);
    json_put_text(row, "subject", run->at->commit->subject);
    json_put_text(row, "status", status_class(result->status));
    json_put_number(row, "median", point->value);
    json_put_text(row, "unit", result->unit);
    json_put_number(row, "change", point->change);
    if (series->index_count > 0) {
        json_put_number(row, "min", result->min);
        json_put_number(row, "mean", result->value);
        json_put_number(row, "max", result->max);
        json_put_text(row, "stands_out", *result->index ? result->index : NULL);
    }
    json_put_bool(row, "dirty", run->dirty);
    json_put_bool(row, "aside", run->at->aside);
    json_put_text(row, "accepted", point->accepted);
    json_put_text(row, "workload", run->workload);
    json_put_text(row, "profile", *run->profile ? run->profile : NULL);
    json_put_integer(row, "layouts", __builtin_popcount(result->layouts));
    json_put_text(row, "compiler", run->compiler);
    json_put_text(row, "flags", run->flags);
    json_object *changed = json_put_array(row, "changed");
    for (size_t i = 0; i < G_N_ELEMENTS(mark_names); i++) {
        if (point->marks & mark_names[i].mark) {
            json_object_array_add(changed, json_object_new_string(mark_names[i].name));
        }
    }
    json_object *runs = json_put_array(row, "runs");
    for (guint i = 0; i < point->result_count; i++) {
        put_run(json_add_row(runs), &point->results[i]);
    }
}

json_object *history_series_to_json(const HistorySeries *series) {
    const HistoryPoint *latest = history_point(series, series->latest);
    json_object *object = json_object_new_object();
    json_put_series(object, &series->series);
    json_put_text(object, "machine", series->machine);
    json_put_text(object, "unit", latest->typical->unit);
    json_put_text(object, "better", better_name(series->better));
    json_put_text(object, "former_name", series->former_name);
    json_put_integer(object, "indices", series->index_count);
    json_object *points = json_put_array(object, "points");
    for (guint i = series->first_shown; i < series->points->len; i++) {
        put_point(json_add_row(points), series, history_point(series, i));
    }
    return object;
}
