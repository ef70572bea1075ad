#include "tracker/history/history_lines.h"

#include "tracker/history/inputs.h"

#include <math.h>

// Texts are interned, and compared by their addresses.
typedef struct {
    guint number;
    const char *workload;
    const char *unit; // NULL while it has only failures, which may not know theirs
    Inputs *inputs;   // the latest word on each; NULL if its runs recorded none
    const char *last_inputs;
    GHashTable *recipes;
} Line;

static void line_free(gpointer data) {
    Line *line = data;
    g_clear_pointer(&line->inputs, g_hash_table_unref);
    g_clear_pointer(&line->recipes, g_hash_table_unref);
    g_free(line);
}

static bool may_join(const Line *line, const HistoryResult *result) {
    return line->workload == result->run->workload &&
           (line->unit == NULL || line->unit == result->unit || isnan(result->value));
}

static Line *join(GPtrArray *lines, Line *line, HistoryResult *result) {
    if (line == NULL) {
        line = g_new0(Line, 1);
        line->number = lines->len;
        line->workload = result->run->workload;
        g_ptr_array_add(lines, line);
    }
    line->unit = isnan(result->value) ? line->unit : result->unit;
    result->line = line->number;
    return line;
}

// `lines` has the one that was joined last at its end.
static void assign_by_inputs(GPtrArray *lines, HistoryResult *result) {
    const HistoryRun *run = result->run;
    g_autoptr(Inputs) inputs = NULL;
    Line *found = NULL;
    for (guint i = lines->len; found == NULL && i-- > 0;) {
        Line *line = lines->pdata[i];
        if (!may_join(line, result)) {
            continue;
        }
        inputs = inputs || line->last_inputs == run->inputs ? inputs : inputs_new(run->inputs);
        if (line->last_inputs == run->inputs || !inputs_find_difference(inputs, line->inputs)) {
            found = g_ptr_array_steal_index(lines, i);
            g_ptr_array_add(lines, found);
        }
    }
    Line *line = join(lines, found, result);
    if (found == NULL) {
        line->inputs = inputs_new(run->inputs);
        line->recipes = g_hash_table_new(NULL, NULL);
    } else if (inputs != NULL) {
        inputs_update(line->inputs, inputs);
    }
    line->last_inputs = run->inputs;
    g_hash_table_add(line->recipes, (gpointer)run->recipe);
}

// An import, or a run of a release that recorded no inputs, goes on in the first line of its
// recipe, or else in the first that no profile has set apart.
static void assign_without_inputs(GPtrArray *lines, HistoryResult *result) {
    Line *found = NULL;
    int best = 0;
    for (guint i = 0; i < lines->len; i++) {
        Line *line = lines->pdata[i];
        int fit = !may_join(line, result) ? 0
                  : line->inputs == NULL  ? 1
                  : g_hash_table_contains(line->recipes, result->run->recipe)
                      ? 2
                      : !inputs_is_set(line->inputs, INPUT_PROFILE);
        if (fit > best || (fit > 0 && fit == best && line->number < found->number)) {
            best = fit;
            found = line;
        }
    }
    join(lines, found, result);
}

void history_lines_assign(HistorySeries *series) {
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(line_free);
    HistoryResult *results = (HistoryResult *)(void *)series->results->data;
    for (guint i = 0; i < series->results->len; i++) {
        if (*results[i].run->inputs != '\0') {
            assign_by_inputs(lines, &results[i]);
        }
    }
    for (guint i = 0; i < series->results->len; i++) {
        if (*results[i].run->inputs == '\0') {
            assign_without_inputs(lines, &results[i]);
        }
    }
    series->line_count = lines->len;
}
