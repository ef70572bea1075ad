#include "tracker/report/rank/ranking_view.h"

#include "base/text/units.h"
#include "tracker/measure/target/provenance.h"
#include "tracker/report/summary/verdicts.h"
#include "tracker/report/text/markdown_text.h"
#include "tracker/report/text/table.h"

#include <math.h>

enum {
    MOST_NAMES = 5,
    MOST_MARKDOWN_METRICS = 6,
    COLUMN_GAP = 2,
    TEXT_BYTES = 400
};

static void append_names(GString *text, const GPtrArray *order, guint count) {
    guint named = count > MOST_NAMES ? MOST_NAMES - 1 : count;
    for (guint i = 0; i < named; i++) {
        g_string_append_printf(text, "%s%s",
                               i == 0           ? ""
                               : i + 1 == count ? " and "
                                                : ", ",
                               ((const Entrant *)order->pdata[i])->name);
    }
    if (named < count) {
        g_string_append_printf(text, " and %u more", count - named);
    }
}

static char *describe_winner(const Ranking *ranking) {
    g_autoptr(GPtrArray) order = ranking_order(ranking);
    Entrant *const *entrants = (Entrant *const *)order->pdata;
    guint count = 0;
    while (count < order->len && entrants[count]->overall.placing.rank == 1) {
        count++;
    }
    if (count == 0) {
        return g_strdup("There is no overall order.");
    }
    GString *text = g_string_new(NULL);
    append_names(text, order, count);
    const Entrant *next = count < order->len ? entrants[count] : NULL;
    if (next == NULL || next->overall.placing.rank == 0) {
        g_string_append(text, count > 1 ? " tie for best." : " is the only one with a rank.");
        return g_string_free(text, FALSE);
    }
    g_string_append(text, count > 1 ? " tie for best" : " is best");
    const Standing *best = &entrants[0]->overall;
    if (ranking->reference->overall.placing.rank > 1) {
        g_autofree char *speedup =
            ranking_format_speedup(best->speedup.value, best->speedup, false);
        g_string_append_printf(text, ", at %s the speed of %s", speedup, ranking->reference->name);
    }
    Estimate behind = next->overall.behind;
    g_autofree char *gap = units_format_percent(behind.value - 1);
    g_autofree char *interval = units_format_interval(behind.low - 1, behind.high - 1);
    g_string_append_printf(text, ". Next is %s, %s behind (%s).", next->name, gap, interval);
    return g_string_free(text, FALSE);
}

// Takes over the note.
static void add_once(GPtrArray *notes, char *note) {
    if (g_ptr_array_find_with_equal_func(notes, note, g_str_equal, NULL)) {
        g_free(note);
    } else {
        g_ptr_array_add(notes, note);
    }
}

static void add_failure(GPtrArray *notes, const Ranking *ranking, const RankedCell *cell) {
    const Series *series = &cell->latest.measurement->series;
    bool names_problem = false;
    for (guint i = 0; i < ranking->columns->len; i++) {
        const RankedColumn *column = ranking->columns->pdata[i];
        names_problem |= !g_str_equal(column->problem, cell->problem);
    }
    bool is_whole = *cell->latest.run->failure != '\0';
    bool is_build = cell->latest.measurement->status == STATUS_BUILD_FAILED;
    names_problem &= !is_build;
    char *note = g_strdup_printf("%s%s%s%s%s: %s", is_build ? series->variant : cell->entrant,
                                 names_problem ? " in " : "", names_problem ? cell->problem : "",
                                 is_whole ? "" : ", ", is_whole ? "" : series->metric,
                                 ranked_cell_failure(cell));
    add_once(notes, note);
}

static void add_disturbed(GPtrArray *notes, const Ranking *ranking) {
    g_autoptr(GPtrArray) disturbed = g_ptr_array_new();
    for (guint i = 0; i < ranking->entrants->len; i++) {
        bool found = false;
        for (guint j = 0; j < ranking->columns->len; j++) {
            const RankedCell *cell =
                ranking_cell(ranking->columns->pdata[j], ranking->entrants->pdata[i]);
            found |= cell != NULL && run_detail(cell->latest.run, DETAIL_DISTURBED) != NULL;
        }
        if (found) {
            g_ptr_array_add(disturbed, ranking->entrants->pdata[i]);
        }
    }
    if (disturbed->len > 0) {
        GString *note = g_string_new(NULL);
        append_names(note, disturbed, disturbed->len);
        g_string_append(note, " waited for CPUs that other work had, and may rank too low");
        g_ptr_array_add(notes, g_string_free(note, FALSE));
    }
}

static void add_provenance(GPtrArray *notes, const RankedColumn *column) {
    guint count = column->cells->len;
    g_autofree const Run **runs = g_new(const Run *, count);
    g_autofree const char **names = g_new(const char *, count);
    for (guint i = 0; i < count; i++) {
        const RankedCell *cell = column->cells->pdata[i];
        runs[i] = cell->latest.run;
        names[i] = cell->latest.measurement->series.variant;
    }
    g_auto(GStrv) sentences = provenance_sentences(runs, names, count, "every variant");
    for (char **sentence = sentences; *sentence != NULL; sentence++) {
        add_once(notes, g_strdup(*sentence));
    }
}

static GPtrArray *list_notes(const Ranking *ranking, GridKind kind) {
    GPtrArray *notes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < ranking->entrants->len; i++) {
        const Entrant *entrant = ranking->entrants->pdata[i];
        if (entrant->failure != NULL) {
            add_failure(notes, ranking, entrant->failure);
        }
        for (guint j = 0; j < ranking->columns->len; j++) {
            const RankedCell *cell = ranking_cell(ranking->columns->pdata[j], entrant);
            if (cell != NULL && cell->n == 0) {
                add_failure(notes, ranking, cell);
            }
        }
        if (kind == GRID_OF_RANK && entrant->lacking != NULL) {
            g_ptr_array_add(notes, g_strdup_printf("%s has no overall rank, as it has no %s in %s",
                                                   entrant->name, entrant->lacking->series->metric,
                                                   entrant->lacking->problem));
        }
    }
    if (kind == GRID_OF_RANK) {
        add_disturbed(notes, ranking);
        for (guint i = 0; i < ranking->columns->len; i++) {
            add_provenance(notes, ranking->columns->pdata[i]);
        }
    }
    return notes;
}

// What the speed-ups are over; NULL if there are none.
static char *describe_reference(const Ranking *ranking) {
    const char *name = NULL;
    for (guint i = 0; i < ranking->columns->len; i++) {
        const RankedColumn *column = ranking->columns->pdata[i];
        const char *own =
            column->reference && column->cells->len > 1 ? column->reference->entrant : NULL;
        if (name != NULL && own != NULL && !g_str_equal(name, own)) {
            return g_strdup("speed-up over each column's reference, which has 1.00×");
        }
        name = own != NULL ? own : name;
    }
    return name != NULL ? g_strconcat("speed-up over the reference, ", name, NULL) : NULL;
}

static char *describe_marks(const Ranking *ranking, const Grid *grid, bool with_signs) {
    bool marked = false;
    bool tied = false;
    bool unclear = false;
    for (guint i = 0; i < grid->cells->len; i++) {
        const GridCell *cell = &g_array_index(grid->cells, GridCell, i);
        marked |= cell->placing != NULL;
        tied |= cell->placing != NULL && cell->placing->tied;
        unclear |= *cell->speedup == '~';
    }
    g_autofree char *reference = describe_reference(ranking);
    if (reference == NULL) {
        return NULL;
    }
    return g_strconcat(with_signs && marked ? "* best; " : "",
                       with_signs && tied ? "= tied with it; " : "", "× ", reference,
                       unclear ? "; ~ within the noise of that" : "", NULL);
}

// The texts of one column, with their speed-ups and marks lined up.
static GStrv format_column(const Grid *grid, guint column, int *width) {
    int speedup_width = 0;
    bool has_marks = false;
    for (guint row = 0; row < grid->row_count; row++) {
        const GridCell *cell = grid_cell(grid, row, column);
        speedup_width = MAX(speedup_width, terminal_text_width(cell->speedup));
        has_marks |= cell->placing != NULL;
    }
    GStrv texts = g_new0(char *, grid->row_count + 1);
    *width = 0;
    for (guint row = 0; row < grid->row_count; row++) {
        const GridCell *cell = grid_cell(grid, row, column);
        const Placing *placing = cell->placing;
        const char *mark = !has_marks                    ? ""
                           : placing && placing->is_best ? " *"
                           : placing && placing->tied    ? " ="
                                                         : "  ";
        int slack = placing == NULL ? 0
                                    : speedup_width - terminal_text_width(cell->speedup) +
                                          (*cell->value != '\0' && speedup_width > 0);
        texts[row] = g_strdup_printf("%s%*s%s%s", cell->value, slack, "", cell->speedup, mark);
        *width = MAX(*width, terminal_text_width(texts[row]) + COLUMN_GAP);
    }
    return texts;
}

// The first column, and those from `first` on that fit beside it. Gives the one after them.
static guint render_band(const Grid *grid, guint first, const Terminal *terminal, GString *out) {
    g_autoptr(GPtrArray) columns = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    int used = 0;
    g_ptr_array_add(columns, format_column(grid, 0, &used));
    guint end = first;
    for (int width = 0; end < grid->column_count; end++, used += width) {
        g_auto(GStrv) texts = format_column(grid, end, &width);
        if (end > first && used + width > terminal->columns) {
            break;
        }
        g_ptr_array_add(columns, g_steal_pointer(&texts));
    }
    for (guint i = 0; i < columns->len; i++) {
        g_strv_builder_add(builder, i == 0 ? "" : ">");
    }
    g_auto(GStrv) alignments = g_strv_builder_end(builder);
    g_autoptr(Table) table = table_new((const char *const *)alignments);
    for (guint row = 0; row < grid->row_count; row++) {
        bool is_shown = first == 1;
        for (guint column = first; column < end; column++) {
            is_shown |= *grid_cell(grid, row, column)->value != '\0';
        }
        for (guint i = 0; is_shown && i < columns->len; i++) {
            table_add(table, grid_cell(grid, row, i == 0 ? 0 : first + i - 1)->tone,
                      ((char **)columns->pdata[i])[row]);
        }
    }
    table_render(table, terminal, out);
    return end;
}

void ranking_render_table(const Ranking *ranking, GridKind kind, const Terminal *terminal,
                          GString *out) {
    g_auto(Grid) grid = ranking_grid(ranking, kind);
    g_autoptr(GString) trial = g_string_new(NULL);
    if (grid_is_wide(&grid) && render_band(&grid, 1, terminal, trial) < grid.column_count) {
        grid_transpose(&grid);
    }
    for (guint next = 1; next < grid.column_count;) {
        g_string_append(out, next > 1 ? "\n" : "");
        next = render_band(&grid, next, terminal, out);
    }
    g_autofree char *marks = describe_marks(ranking, &grid, true);
    if (marks != NULL) {
        terminal_append_wrapped(out, terminal, TONE_FAINT, "  ", marks);
    }
    g_autoptr(GPtrArray) notes = list_notes(ranking, kind);
    g_string_append(out, notes->len > 0 ? "\n" : "");
    for (guint i = 0; i < notes->len; i++) {
        terminal_append_wrapped(out, terminal, TONE_CAUTION, "  ", notes->pdata[i]);
    }
}

void ranking_render(const Ranking *ranking, const Terminal *terminal, GString *out) {
    const Run *run = ranking->latest_run;
    g_autofree char *commit = verdicts_describe_commit(run->commit, run->dirty);
    terminal_append(out, terminal, TONE_STRONG, commit);
    terminal_append(out, terminal, TONE_FAINT, "  on ");
    terminal_append(out, terminal, TONE_FAINT, run->machine->name);
    g_string_append(out, "\n\n");
    ranking_render_table(ranking, GRID_OF_RANK, terminal, out);
    g_string_append_c(out, '\n');
    g_autofree char *winner = describe_winner(ranking);
    terminal_append_wrapped(out, terminal, TONE_STRONG, "", winner);
}

static void append_markdown_cell(GString *out, const GridCell *cell, bool is_name) {
    g_autofree char *plain = g_strstrip(g_strjoin(" ", cell->value, cell->speedup, NULL));
    g_autofree char *text = (is_name ? markdown_code : markdown_prose)(plain, TEXT_BYTES);
    const Placing *placing = cell->placing;
    if (placing != NULL && placing->rank == 1) {
        g_string_append_printf(out, " **%s** %s |", text, placing->is_best ? "best" : "tied");
    } else {
        g_string_append_printf(out, " %s |", text);
    }
}

static void append_markdown_item(GString *out, const char *sentence) {
    g_autofree char *text = sentence != NULL ? markdown_prose(sentence, TEXT_BYTES) : NULL;
    if (text != NULL) {
        g_string_append_printf(out, "- %s\n", text);
    }
}

void ranking_render_markdown(const Ranking *ranking, GString *out) {
    const Run *run = ranking->latest_run;
    g_autofree char *plain = verdicts_describe_commit(run->commit, run->dirty);
    g_autofree char *commit = markdown_code(plain, TEXT_BYTES);
    g_autofree char *machine = markdown_code(run->machine->name, TEXT_BYTES);
    g_string_append_printf(out, "### Variants at %s on %s\n\n", commit, machine);
    g_auto(Grid) grid = ranking_grid(ranking, GRID_OF_RANK);
    bool is_turned = grid_is_wide(&grid) && grid.metric_count > MOST_MARKDOWN_METRICS;
    if (is_turned) {
        grid_transpose(&grid);
    }
    for (guint row = 0; row < grid.row_count; row++) {
        g_string_append_c(out, '|');
        for (guint column = 0; column < grid.column_count; column++) {
            append_markdown_cell(out, grid_cell(&grid, row, column),
                                 is_turned ? row == 0 : column == 0 && row > 0);
        }
        g_string_append(out, row == 0 ? "\n|---|" : "");
        for (guint column = 1; row == 0 && column < grid.column_count; column++) {
            g_string_append(out, "--:|");
        }
        g_string_append_c(out, '\n');
    }
    g_string_append_c(out, '\n');
    g_autofree char *winner = describe_winner(ranking);
    g_autofree char *marks = describe_marks(ranking, &grid, false);
    g_autoptr(GPtrArray) notes = list_notes(ranking, GRID_OF_RANK);
    append_markdown_item(out, winner);
    for (guint i = 0; i < notes->len; i++) {
        append_markdown_item(out, notes->pdata[i]);
    }
    append_markdown_item(out, marks);
}

double ranking_doubt(const Ranking *ranking) {
    double doubt = NAN;
    for (guint i = 0; i < ranking->entrants->len; i++) {
        const Standing *overall = &((const Entrant *)ranking->entrants->pdata[i])->overall;
        if (overall->placing.rank == 1 && !overall->placing.is_settled) {
            doubt = fmax(doubt, overall->behind.high - 1);
        }
    }
    return doubt;
}
