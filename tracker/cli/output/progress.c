#include "tracker/cli/output/progress.h"

#include "base/text/units.h"
#include "tracker/cli/output/messages.h"

#include <math.h>
#include <string.h>

enum {
    BAR_CELLS = 24,
    REDRAW_US = 100000,
    REPEAT_S = 60
};

struct ProgressDisplay {
    bool interactive;
    bool drawn;
    char *activity;
    GHashTable *logged_at_s; // by activity
    int64_t drawn_at_us;
    int64_t started_us;
};

ProgressDisplay *progress_display_new(void) {
    ProgressDisplay *display = g_new0(ProgressDisplay, 1);
    display->interactive = terminal_detect(stderr).interactive;
    display->started_us = g_get_monotonic_time();
    display->logged_at_s = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return display;
}

void progress_display_clear(ProgressDisplay *display) {
    if (display->drawn) {
        fputs("\r\033[K", stderr);
    }
    display->drawn = false;
}

void progress_display_free(ProgressDisplay *display) {
    progress_display_clear(display);
    g_free(display->activity);
    g_hash_table_unref(display->logged_at_s);
    g_free(display);
}

static void append_bar(GString *line, const Terminal *terminal, double fraction, int cells) {
    int full = isnan(fraction) ? 0 : (int)lround(fraction * cells);
    g_autoptr(GString) done = g_string_new(NULL);
    g_autoptr(GString) rest = g_string_new(NULL);
    for (int i = 0; i < cells; i++) {
        g_string_append(i < full ? done : rest, i < full ? "━" : "─");
    }
    terminal_append(line, terminal, TONE_ACCENT, done->str);
    terminal_append(line, terminal, TONE_FAINT, rest->str);
}

static void draw(ProgressDisplay *display, const Progress *progress) {
    Terminal terminal = terminal_detect(stderr);
    bool known = !isnan(progress->seconds_left);
    double spent_s = (double)(display->drawn_at_us - display->started_us) / G_USEC_PER_SEC;
    g_autofree char *time = units_format_duration(known ? progress->seconds_left : spent_s);
    g_autofree char *text =
        g_strdup_printf("  %s %s  %s", time, known ? "left" : "so far", progress->activity);
    int cells = MIN(BAR_CELLS, terminal.columns / 4);
    // A line that wraps could not be drawn over.
    while (terminal_text_width(text) >= terminal.columns - cells) {
        *g_utf8_prev_char(strchr(text, '\0')) = '\0';
    }
    g_autoptr(GString) line = g_string_new("\r");
    append_bar(line, &terminal, progress->fraction, cells);
    terminal_append(line, &terminal, TONE_PLAIN, text);
    fputs(g_string_append(line, "\033[K")->str, stderr);
    display->drawn = true;
}

// Cases take turns, and a line for each turn would fill a job's log.
static void log_activity(ProgressDisplay *display, int now_s) {
    gpointer then_s = NULL;
    if (!g_hash_table_lookup_extended(display->logged_at_s, display->activity, NULL, &then_s) ||
        now_s - GPOINTER_TO_INT(then_s) >= REPEAT_S) {
        g_hash_table_insert(display->logged_at_s, g_strdup(display->activity),
                            GINT_TO_POINTER(now_s));
        print_status("%s", display->activity);
    }
}

static void show_progress(void *data, const Progress *progress) {
    ProgressDisplay *display = data;
    bool changed = g_strcmp0(display->activity, progress->activity) != 0;
    if (changed) {
        g_free(display->activity);
        display->activity = g_strdup(progress->activity);
    }
    int64_t now_us = g_get_monotonic_time();
    if (display->interactive && (changed || now_us - display->drawn_at_us >= REDRAW_US)) {
        display->drawn_at_us = now_us;
        draw(display, progress);
    } else if (!display->interactive && changed && *progress->activity != '\0') {
        log_activity(display, (int)((now_us - display->started_us) / G_USEC_PER_SEC));
    }
}

static void show_warning(G_GNUC_UNUSED void *data, const char *sentence) {
    print_warning("%s", sentence);
}

static void show_failure(void *data, const char *sentence, const char *log_tail,
                         const char *log_path) {
    progress_display_clear(data);
    Terminal terminal = terminal_detect(stderr);
    g_autoptr(GString) out = g_string_new(NULL);
    terminal_append(out, &terminal, TONE_BAD, "failed: ");
    terminal_append_lines(out, &terminal, TONE_PLAIN, "", sentence);
    terminal_append_lines(out, &terminal, TONE_PLAIN, "  | ", log_tail);
    if (log_path != NULL) {
        terminal_append_lines(out, &terminal, TONE_PLAIN, "  the whole log is in ", log_path);
    }
    fputs(out->str, stderr);
}

Observer progress_display_observer(ProgressDisplay *display) {
    return (Observer){show_progress, show_warning, show_failure, display};
}
