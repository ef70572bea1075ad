#include "tracker/report/history/history_plot.h"

#include "base/text/units.h"
#include "tracker/report/summary/verdicts.h"

#include <math.h>
#include <string.h>

enum {
    PLOT_ROWS = 9,
    WIDEST_SPACING = 4,
    NARROWEST_PLOT = 10,
    AXIS_COLUMNS = 18, // allowed for the labels and the axis
};

// A scale spans at least this fraction of its values, so that noise does not look like a cliff.
#define LEAST_SPAN 0.1

#define FAILED "×"
#define DIVIDER "┊"

typedef struct {
    double middle;
    double half_span;
} Scale;

char *history_commit_name(const HistoryRun *run) {
    return verdicts_describe_commit(&(Commit){.id = run->at->commit->id, .subject = ""}, false);
}

static Scale scale_of(const HistoryPoint *points, guint count) {
    double low = NAN;
    double high = NAN;
    for (guint i = 0; i < count; i++) {
        low = fmin(low, points[i].value);
        high = fmax(high, points[i].value);
    }
    double middle = low / 2 + high / 2;
    return (Scale){middle, fmax(high / 2 - low / 2, LEAST_SPAN / 2 * fabs(middle))};
}

// From 0 at the bottom.
static int scale_level(Scale scale, double value, int level_count) {
    double offset = scale.half_span > 0 ? (value - scale.middle) / scale.half_span : 0;
    return (int)lround((CLAMP(offset, -1, 1) + 1) / 2 * (level_count - 1));
}

static const char *bar_of(Scale scale, double value) {
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    return isnan(value) ? FAILED : bars[scale_level(scale, value, G_N_ELEMENTS(bars))];
}

char *history_bars(const double *values, guint count, double middle, double half_span) {
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < count; i++) {
        g_string_append(line,
                        isnan(values[i]) ? " " : bar_of((Scale){middle, half_span}, values[i]));
    }
    return g_string_free(line, false);
}

// Copies of the points that lead to the latest, without those of lines beside them.
static GArray *shown_points(const HistorySeries *series) {
    GArray *shown = g_array_new(false, false, sizeof(HistoryPoint));
    for (guint i = series->first_shown; i < series->points->len; i++) {
        if (!history_point(series, i)->beside) {
            g_array_append_vals(shown, history_point(series, i), 1);
        }
    }
    return shown;
}

char *history_sparkline(const HistorySeries *series, guint most_points) {
    g_autoptr(GArray) latest = shown_points(series);
    guint count = MIN(latest->len, most_points);
    const HistoryPoint *points = &g_array_index(latest, HistoryPoint, latest->len - count);
    GString *line = g_string_new(NULL);
    // Each workload has its own scale.
    for (guint start = 0, end = 1; start < count; start = end++) {
        while (end < count && !(points[end].marks & MARKS_THAT_BREAK)) {
            end++;
        }
        Scale scale = scale_of(points + start, end - start);
        g_string_append(line, start > 0 ? DIVIDER : "");
        for (guint i = start; i < end; i++) {
            g_string_append(line, bar_of(scale, points[i].value));
        }
    }
    return g_string_free(line, false);
}

typedef enum {
    SYMBOL_CLEAN,
    SYMBOL_DIRTY,
    SYMBOL_ASIDE,
    SYMBOL_FAILED,
    SYMBOL_WORKLOAD,
    SYMBOL_BUILD,
    SYMBOL_ACCEPTED,
    SYMBOL_COUNT,
} Symbol;

static const struct {
    const char *text;
    Tone tone;
    const char *meaning;
} symbols[] = {
    [SYMBOL_CLEAN] = {"●", TONE_ACCENT, NULL},
    [SYMBOL_DIRTY] = {"○", TONE_CAUTION, "working tree"},
    [SYMBOL_ASIDE] = {"◇", TONE_FAINT, "off this branch"},
    [SYMBOL_FAILED] = {FAILED, TONE_BAD, "failed"},
    [SYMBOL_WORKLOAD] = {DIVIDER, TONE_CAUTION, "new workload"},
    [SYMBOL_BUILD] = {"▲", TONE_CAUTION, "new compiler or flags"},
    [SYMBOL_ACCEPTED] = {"✓", TONE_GOOD, "accepted"},
};

typedef struct {
    const HistoryPoint *points;
    guint count;
    int spacing;
    Scale scale;
    int label_width;
    bool used[SYMBOL_COUNT];
    const Terminal *terminal;
    GString *out;
} Plot;

static void draw_symbol(Plot *plot, Symbol symbol) {
    plot->used[symbol] = true;
    terminal_append(plot->out, plot->terminal, symbols[symbol].tone, symbols[symbol].text);
}

static void draw_row(Plot *plot, int level, const char *label) {
    int padding = plot->label_width - terminal_text_width(label);
    g_string_append_printf(plot->out, "  %*s", padding, "");
    terminal_appendf(plot->out, plot->terminal, TONE_FAINT, "%s %s", label, *label ? "┤" : "│");
    int blanks = 0;
    for (const HistoryPoint *point = plot->points; point < plot->points + plot->count; point++) {
        const HistoryRun *run = point->results->run;
        bool here =
            !isnan(point->value) && scale_level(plot->scale, point->value, PLOT_ROWS) == level;
        blanks += plot->spacing;
        if (!here && !(point->marks & MARKS_THAT_BREAK)) {
            continue;
        }
        Symbol symbol = run->at->aside ? SYMBOL_ASIDE : SYMBOL_CLEAN;
        symbol = run->dirty ? SYMBOL_DIRTY : symbol;
        g_string_append_printf(plot->out, "%*s", blanks - 1, "");
        draw_symbol(plot, here ? symbol : SYMBOL_WORKLOAD);
        blanks = 0;
    }
    g_string_append_c(plot->out, '\n');
}

static void draw_axis(Plot *plot) {
    g_string_append_printf(plot->out, "  %*s ", plot->label_width, "");
    terminal_append(plot->out, plot->terminal, TONE_FAINT, "└");
    for (const HistoryPoint *point = plot->points; point < plot->points + plot->count; point++) {
        bool marked =
            isnan(point->value) || point->accepted || (point->marks & (MARK_COMPILER | MARK_FLAGS));
        for (int i = marked; i < plot->spacing; i++) {
            terminal_append(plot->out, plot->terminal, TONE_FAINT, "─");
        }
        if (marked) {
            Symbol symbol = point->accepted ? SYMBOL_ACCEPTED : SYMBOL_BUILD;
            draw_symbol(plot, isnan(point->value) ? SYMBOL_FAILED : symbol);
        }
    }
    g_string_append_c(plot->out, '\n');
}

static void draw_legend(Plot *plot) {
    g_autofree char *first = history_commit_name(plot->points[0].results->run);
    g_autofree char *last = history_commit_name(plot->points[plot->count - 1].results->run);
    g_string_append_printf(plot->out, "  %*s  ", plot->label_width, "");
    terminal_appendf(plot->out, plot->terminal, TONE_FAINT, "%s → %s", first, last);
    for (Symbol symbol = 0; symbol < SYMBOL_COUNT; symbol++) {
        if (plot->used[symbol] && symbols[symbol].meaning) {
            g_string_append(plot->out, "   ");
            draw_symbol(plot, symbol);
            terminal_appendf(plot->out, plot->terminal, TONE_FAINT, " %s", symbols[symbol].meaning);
        }
    }
    g_string_append_c(plot->out, '\n');
}

void history_plot(const HistorySeries *series, const Terminal *terminal, GString *out) {
    guint width = (guint)MAX(terminal->columns - AXIS_COLUMNS, NARROWEST_PLOT);
    g_autoptr(GArray) shown = shown_points(series);
    if (shown->len < 2) {
        return;
    }
    const HistoryPoint *end = &g_array_index(shown, HistoryPoint, shown->len);
    guint count = 1;
    // One axis cannot show two units.
    while (count < MIN(shown->len, width) && !((end - count)->marks & MARK_UNIT)) {
        count++;
    }
    Plot plot = {.points = end - count,
                 .count = count,
                 .spacing = (int)MIN(width / count, WIDEST_SPACING),
                 .scale = scale_of(end - count, count),
                 .terminal = terminal,
                 .out = out};
    if (count < 2 || isnan(plot.scale.middle)) {
        return;
    }
    const char *unit = (end - 1)->typical->unit;
    g_autofree char *top = units_format(plot.scale.middle + plot.scale.half_span, unit);
    g_autofree char *middle = units_format(plot.scale.middle, unit);
    g_autofree char *bottom = units_format(plot.scale.middle - plot.scale.half_span, unit);
    const char *labels[PLOT_ROWS] = {[0] = bottom, [PLOT_ROWS / 2] = middle, [PLOT_ROWS - 1] = top};
    for (int level = 0; level < PLOT_ROWS; level++) {
        labels[level] = labels[level] ? labels[level] : "";
        int label_width = terminal_text_width(labels[level]);
        plot.label_width = MAX(plot.label_width, label_width);
    }
    for (int level = PLOT_ROWS - 1; level >= 0; level--) {
        draw_row(&plot, level, labels[level]);
    }
    draw_axis(&plot);
    draw_legend(&plot);
    g_string_append_c(out, '\n');
}
