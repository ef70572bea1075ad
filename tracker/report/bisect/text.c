#include "tracker/report/bisect/view.h"

#include "base/text/units.h"
#include "tracker/report/bisect/wording.h"
#include "tracker/report/summary/verdicts.h"

#include <string.h>

#define MOST_LISTED 12
// Under the text that follows a label.
#define INDENT "           "

typedef struct {
    const Terminal *terminal;
    GString *out;
    const char *explain_options;
} Page;

static void start_line(const Page *page, Tone tone, const char *label) {
    terminal_appendf(page->out, page->terminal, tone, "%-*s", (int)sizeof INDENT - 1, label);
}

static void end_with_commit(const Page *page, const Commit *commit, Tone tone) {
    g_autofree char *description = verdicts_describe_commit(commit, false);
    terminal_append(page->out, page->terminal, tone, description);
    if (*commit->author != '\0') {
        terminal_appendf(page->out, page->terminal, TONE_FAINT, "  (%s)", commit->author);
    }
    g_string_append_c(page->out, '\n');
}

static void end_with_trial(const Page *page, const Trial *trial, Tone tone) {
    g_autofree char *size = bisect_describe_trial(trial);
    terminal_append(page->out, page->terminal, tone, size);
    Probe probe = trial_probe(trial);
    if (probe_is_measured(&probe)) {
        g_autofree char *base = units_format(trial->comparison.base, trial->unit);
        g_autofree char *head = units_format(trial->comparison.head, trial->unit);
        terminal_appendf(page->out, page->terminal, TONE_PLAIN, ", from %s to %s", base, head);
    }
    g_string_append_c(page->out, '\n');
}

static void add_remarks(const Page *page, GPtrArray *remarks) {
    for (guint i = 0; i < remarks->len; i++) {
        terminal_append_wrapped(page->out, page->terminal, TONE_FAINT, INDENT, remarks->pdata[i]);
    }
    g_ptr_array_unref(remarks);
}

static void add_rest(const Page *page, guint count) {
    if (count > MOST_LISTED) {
        terminal_appendf(page->out, page->terminal, TONE_FAINT,
                         INDENT "and %u more; --json lists all", count - MOST_LISTED);
        g_string_append_c(page->out, '\n');
    }
}

static void add_suspects(const Page *page, const GPtrArray *commits) {
    for (guint i = 0; i < MIN(commits->len, MOST_LISTED); i++) {
        g_string_append(page->out, INDENT);
        end_with_commit(page, commits->pdata[i], TONE_PLAIN);
    }
    add_rest(page, commits->len);
}

typedef struct {
    const char *text;
    Tone tone;
} Label;

// Commits that showed nothing must not look like suspects beside a culprit.
static Label label_of(const Blame *blame) {
    if (blame->kind == FINDING_OPEN) {
        return (Label){"open", TONE_CAUTION};
    }
    if (blame->kind == FINDING_UNCHECKED) {
        return blame_hints_at_step(blame) ? (Label){"unsure", TONE_CAUTION}
                                          : (Label){"no step", TONE_FAINT};
    }
    return trial_is_worse(blame->trial) ? (Label){"regressed", TONE_BAD}
                                        : (Label){"improved", TONE_GOOD};
}

static void add_next_command(const Page *page, const Blame *blame) {
    g_autofree char *base = commit_short_id(blame->base->id);
    g_autofree char *head = commit_short_id(blame_last(blame)->id);
    terminal_appendf(page->out, page->terminal, TONE_ACCENT,
                     INDENT "to find the function: paceline explain %s %s%s%s", base, head,
                     *page->explain_options != '\0' ? " " : "", page->explain_options);
    g_string_append_c(page->out, '\n');
}

static void add_blame(const Page *page, const Blame *blame) {
    Label label = label_of(blame);
    g_string_append_c(page->out, '\n');
    start_line(page, label.tone, label.text);
    if (blame->kind == FINDING_STEP) {
        end_with_commit(page, blame_last(blame), TONE_STRONG);
    } else {
        g_autofree char *range = bisect_describe_range(blame->base, blame_last(blame));
        terminal_append(page->out, page->terminal, TONE_STRONG, range);
        if (blame->kind != FINDING_DIVERGED) {
            g_string_append_printf(page->out, ", %u commit%s", blame->commits->len,
                                   blame->commits->len == 1 ? "" : "s");
        }
        g_string_append_c(page->out, '\n');
    }
    if (blame->kind != FINDING_OPEN) {
        g_string_append(page->out, INDENT);
        end_with_trial(page, blame->trial, label.tone);
    }
    if (blame->merge != NULL) {
        terminal_append(page->out, page->terminal, TONE_FAINT, INDENT "came in with ");
        end_with_commit(page, blame->merge, TONE_PLAIN);
    }
    add_remarks(page, bisect_blame_remarks(blame));
    if (blame->kind == FINDING_HIDDEN || blame->kind == FINDING_UNCLEAR) {
        add_suspects(page, blame->commits);
    }
    if (blame->kind == FINDING_STEP && blame_is_regression(blame) &&
        !trial_timed_out(blame->trial) && strcmp(blame->trial->unit, "B") != 0) {
        add_next_command(page, blame);
    }
}

static void add_skips(const Page *page, const GArray *skips) {
    for (guint i = 0; i < MIN(skips->len, MOST_LISTED); i++) {
        const Skip *skip = &g_array_index(skips, Skip, i);
        g_autofree char *id = commit_short_id(skip->commit->id);
        g_string_append(page->out, i == 0 ? "\n" : "");
        start_line(page, TONE_CAUTION, i == 0 ? "skipped" : "");
        terminal_appendf(page->out, page->terminal, TONE_PLAIN, "%s: %s", id, skip->reason);
        g_string_append_c(page->out, '\n');
    }
    add_rest(page, skips->len);
}

static void add_headline(const Page *page, const Bisection *bisection) {
    g_autofree char *headline = bisect_headline(bisection);
    g_autofree char *duration = units_format_duration(bisection->spent_s);
    bool passes = bisection_exit_code(bisection, false) == EXIT_PASS;
    guint commits = bisection->path->len - 1;
    guint trials = bisection->trials->len;
    g_string_append_c(page->out, '\n');
    terminal_append(page->out, page->terminal, passes ? TONE_STRONG : TONE_BAD, headline);
    terminal_appendf(page->out, page->terminal, TONE_FAINT, "  (%u commit%s, %u comparison%s, %s)",
                     commits, commits == 1 ? "" : "s", trials, trials == 1 ? "" : "s", duration);
    g_string_append_c(page->out, '\n');
}

void bisect_render(const Bisection *bisection, const char *explain_options,
                   const Terminal *terminal, GString *out) {
    const Page page = {terminal, out, explain_options};
    bool swapped = bisection->shape == PATH_SWAPPED;
    start_line(&page, TONE_FAINT, swapped ? "bad" : "good");
    end_with_commit(&page, bisection_commit(bisection, 0), TONE_PLAIN);
    start_line(&page, TONE_FAINT, swapped ? "good" : "bad");
    end_with_commit(&page, bisection_commit(bisection, (int)bisection->path->len - 1), TONE_PLAIN);
    if (bisection->ends != NULL) {
        start_line(&page, TONE_FAINT, "series");
        terminal_appendf(out, terminal, TONE_STRONG, "%s ", bisection->ends->name);
        end_with_trial(&page, bisection->ends, TONE_PLAIN);
    }
    add_remarks(&page, bisect_remarks(bisection));
    for (guint i = 0; i < bisection->blames->len; i++) {
        add_blame(&page, bisection->blames->pdata[i]);
    }
    add_skips(&page, bisection->skips);
    add_headline(&page, bisection);
}
