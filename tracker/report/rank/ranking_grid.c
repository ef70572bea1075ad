#include "tracker/report/rank/ranking_grid.h"

#include "base/text/units.h"
#include "store/sample_summary.h"
#include "tracker/measure/target/readings.h"
#include "tracker/stats/describe.h"

#include <math.h>
#include <string.h>

static void cell_clear(gpointer data) {
    GridCell *cell = data;
    g_free(cell->value);
    g_free(cell->speedup);
}

// Takes over the texts, which may be NULL.
static void add_cell(Grid *grid, GridCell cell) {
    cell.value = cell.value != NULL ? cell.value : g_strdup("");
    cell.speedup = cell.speedup != NULL ? cell.speedup : g_strdup("");
    g_array_append_val(grid->cells, cell);
}

static void add_text(Grid *grid, Tone tone, char *text) {
    add_cell(grid, (GridCell){.value = text, .tone = tone});
}

static void start_column(Grid *grid, const char *heading) {
    grid->column_count++;
    add_text(grid, TONE_FAINT, g_strdup(heading));
}

static char *format_factor(double factor) {
    return g_strdup_printf("%.*f", factor < 9.995 ? 2 : factor < 99.95 ? 1 : 0, factor);
}

char *ranking_format_speedup(double speedup, Estimate interval, bool is_reference) {
    g_autofree char *factor = format_factor(speedup);
    bool is_unclear = !is_reference && interval.low <= 1 && interval.high >= 1;
    return isfinite(speedup) ? g_strconcat(is_unclear ? "~" : "", factor, "×", NULL) : g_strdup("");
}

double ranking_spread(const Measurement *measurement) {
    guint count = measurement->samples->len;
    SampleSummary summary = measurement_summary(measurement);
    // A layout's only sample would pass for one without noise.
    g_autoptr(GArray) samples = count >= 2U * (guint)__builtin_popcount(summary.layouts)
                                    ? measurement_aligned_samples(measurement)
                                    : g_array_ref(measurement->samples);
    double deviation =
        count > 1 ? stats_robust_deviation((const double *)(void *)samples->data, count) : NAN;
    return deviation == 0 ? 0 : deviation / fabs(summary.level);
}

static Tone tone_of(const Placing *placing) {
    return placing->rank == 1 ? TONE_GOOD : placing->rank > 1 ? TONE_PLAIN : TONE_FAINT;
}

// What the columns differ in, and so what their headings must name.
typedef struct {
    bool benchmarks;
    bool metrics;
} Variety;

static Variety find_variety(const Ranking *ranking) {
    Variety variety = {0};
    for (guint i = 1; i < ranking->columns->len; i++) {
        const RankedColumn *first = ranking->columns->pdata[0];
        const RankedColumn *other = ranking->columns->pdata[i];
        variety.benchmarks |= !g_str_equal(other->series->benchmark, first->series->benchmark);
        variety.metrics |= !g_str_equal(other->series->metric, first->series->metric) ||
                           !g_str_equal(other->series->index, first->series->index);
    }
    return variety;
}

static char *heading_of(const RankedColumn *column, Variety variety) {
    const Series *series = column->series;
    const char *problem = column->problem + (variety.benchmarks ? 0 : strlen(series->benchmark));
    g_autofree char *metric =
        g_strconcat(series->metric, *series->index ? ":" : "", series->index, NULL);
    return g_strstrip(
        g_strjoin(" ", problem, variety.metrics || !variety.benchmarks ? metric : "", NULL));
}

// Without a bound on any other's gap, the best is only the luckiest.
static bool has_known_gap(const RankedColumn *column) {
    guint unknown = 0;
    guint known = 0;
    for (guint i = 0; i < column->cells->len; i++) {
        const Placing *placing = &((const RankedCell *)column->cells->pdata[i])->standing.placing;
        unknown += isinf(placing->behind.high) != 0;
        known += placing->rank > 0 && isfinite(placing->behind.high);
    }
    return unknown == 0 || known > 1;
}

static GridCell describe_cell(const RankedColumn *column, const Entrant *entrant, GridKind kind) {
    const RankedCell *cell = ranking_cell_or_failure(column, entrant);
    if (cell == NULL) {
        return (GridCell){0};
    }
    if (cell->n == 0) {
        Status status = cell->latest.measurement->status;
        return (GridCell){.value = g_strdup(status_class(status)), .tone = TONE_BAD};
    }
    const Standing *standing = &cell->standing;
    double speedup = standing->speedup.value;
    if (kind == GRID_OF_RUN && !isnan(speedup)) {
        double ratio = column->reference->level / cell->level;
        speedup = column->better == BETTER_LOWER ? ratio : 1 / ratio;
    }
    bool has_rivals = column->cells->len > 1;
    bool is_marked = has_rivals && has_known_gap(column);
    return (GridCell){
        units_format(kind == GRID_OF_RUN ? cell->level : cell->value, column->unit),
        has_rivals ? ranking_format_speedup(speedup, standing->speedup, cell == column->reference)
                   : NULL,
        is_marked ? &standing->placing : NULL,
        is_marked ? tone_of(&standing->placing) : TONE_PLAIN};
}

// A unit that the whole of the last column shares goes into its heading.
static void lift_unit(Grid *grid) {
    GridCell *cells = &g_array_index(grid->cells, GridCell, grid->cells->len - grid->row_count);
    g_autofree char *unit = NULL;
    for (guint i = 1; i < grid->row_count; i++) {
        const char *own = strchr(cells[i].value, ' ');
        if (own != NULL && unit != NULL && !g_str_equal(own, unit)) {
            return;
        }
        unit = unit != NULL ? unit : g_strdup(own);
    }
    if (unit == NULL) {
        return;
    }
    for (guint i = 1; i < grid->row_count; i++) {
        cells[i].value[strcspn(cells[i].value, " ")] = '\0';
    }
    g_autofree char *heading = cells[0].value;
    cells[0].value = g_strdup_printf("%s (%s)", heading, unit + 1);
}

static void add_metrics(Grid *grid, const Ranking *ranking, const GPtrArray *entrants,
                        GridKind kind) {
    Variety variety = find_variety(ranking);
    for (guint i = 0; i < ranking->columns->len; i++) {
        const RankedColumn *column = ranking->columns->pdata[i];
        g_autofree char *heading = heading_of(column, variety);
        start_column(grid, heading);
        for (guint j = 0; j < entrants->len; j++) {
            add_cell(grid, describe_cell(column, entrants->pdata[j], kind));
        }
        if (ranking->columns->len > 1) {
            lift_unit(grid);
        }
    }
}

// One of the columns that are not a metric's. A NULL text leaves the cell empty.
typedef char *(*Describer)(const Ranking *ranking, const Entrant *entrant);

static char *describe_rank(G_GNUC_UNUSED const Ranking *ranking, const Entrant *entrant) {
    int rank = entrant->overall.placing.rank;
    return entrant->failure != NULL
               ? g_strdup(status_class(entrant->failure->latest.measurement->status))
           : rank > 0 ? g_strdup_printf("%d", rank)
                      : NULL;
}

static char *describe_interval(const Ranking *ranking, const Entrant *entrant) {
    Estimate speedup = entrant->overall.speedup;
    g_autofree char *low = format_factor(speedup.low);
    g_autofree char *high = format_factor(speedup.high);
    return entrant == ranking->reference ? g_strdup("reference")
           : isfinite(speedup.high)      ? g_strconcat(low, " to ", high, NULL)
                                         : NULL;
}

static char *describe_behind(G_GNUC_UNUSED const Ranking *ranking, const Entrant *entrant) {
    return entrant->overall.placing.is_best
               ? NULL
               : units_format_change(entrant->overall.behind.value - 1);
}

static char *describe_count(const Ranking *ranking, const Entrant *entrant) {
    guint fewest = G_MAXUINT;
    guint most = 0;
    for (guint i = 0; i < ranking->columns->len; i++) {
        const RankedCell *cell = ranking_cell(ranking->columns->pdata[i], entrant);
        fewest = cell != NULL && cell->n > 0 ? MIN(fewest, cell->n) : fewest;
        most = cell != NULL ? MAX(most, cell->n) : most;
    }
    return most == 0        ? NULL
           : fewest == most ? g_strdup_printf("%u", most)
                            : g_strdup_printf("%u-%u", fewest, most);
}

// That of the noisiest metric.
static char *describe_spread(const Ranking *ranking, const Entrant *entrant) {
    double spread = NAN;
    for (guint i = 0; i < ranking->columns->len; i++) {
        const RankedCell *cell = ranking_cell(ranking->columns->pdata[i], entrant);
        spread = cell != NULL ? fmax(spread, ranking_spread(cell->latest.measurement)) : spread;
    }
    g_autofree char *percent = units_format_percent(spread);
    return *percent != '\0' ? g_strconcat("±", percent, NULL) : NULL;
}

// Only where the entrant has one run, and so one such figure.
static char *describe_usage(const Ranking *ranking, const Entrant *entrant, const char *metric) {
    const Run *run = NULL;
    for (guint i = 0; i < ranking->columns->len; i++) {
        const RankedCell *cell = ranking_cell(ranking->columns->pdata[i], entrant);
        if (cell != NULL && run != NULL && cell->latest.run != run) {
            return NULL;
        }
        run = cell != NULL ? cell->latest.run : run;
    }
    const Measurement *usage = run != NULL ? run_find_measurement(run, metric) : NULL;
    return usage != NULL ? units_format(measurement_summary(usage).level, usage->unit) : NULL;
}

static char *describe_cpu(const Ranking *ranking, const Entrant *entrant) {
    return describe_usage(ranking, entrant, METRIC_CPU);
}

static char *describe_memory(const Ranking *ranking, const Entrant *entrant) {
    return describe_usage(ranking, entrant, METRIC_MAX_RSS);
}

// A column that would be empty is left out.
static void add_described(Grid *grid, const Ranking *ranking, const GPtrArray *entrants,
                          const char *heading, Describer describe, Tone tone) {
    start_column(grid, heading);
    bool any = false;
    for (guint i = 0; i < entrants->len; i++) {
        char *text = describe(ranking, entrants->pdata[i]);
        any |= text != NULL && *text != '\0';
        add_text(grid, tone, text);
    }
    if (!any) {
        g_array_set_size(grid->cells, --grid->column_count * grid->row_count);
    }
}

static void add_overall(Grid *grid, const Ranking *ranking, const GPtrArray *entrants) {
    start_column(grid, "overall");
    for (guint i = 0; i < entrants->len; i++) {
        const Standing *overall = &((const Entrant *)entrants->pdata[i])->overall;
        add_cell(grid, (GridCell){NULL,
                                  ranking_format_speedup(overall->speedup.value, overall->speedup,
                                                         entrants->pdata[i] == ranking->reference),
                                  &overall->placing, tone_of(&overall->placing)});
    }
}

Grid ranking_grid(const Ranking *ranking, GridKind kind) {
    g_autoptr(GPtrArray) entrants =
        kind == GRID_OF_RANK ? ranking_order(ranking) : g_ptr_array_ref(ranking->entrants);
    Grid grid = {.cells = g_array_new(FALSE, FALSE, sizeof(GridCell)),
                 .row_count = entrants->len + 1,
                 .metric_count = ranking->columns->len};
    g_array_set_clear_func(grid.cells, cell_clear);
    start_column(&grid, "variant");
    for (guint i = 0; i < entrants->len; i++) {
        add_text(&grid, TONE_STRONG, g_strdup(((const Entrant *)entrants->pdata[i])->name));
    }
    if (kind == GRID_OF_RUN) {
        add_metrics(&grid, ranking, entrants, kind);
        add_described(&grid, ranking, entrants, "spread", describe_spread, TONE_PLAIN);
        add_described(&grid, ranking, entrants, "n", describe_count, TONE_PLAIN);
        add_described(&grid, ranking, entrants, "cpu", describe_cpu, TONE_FAINT);
        add_described(&grid, ranking, entrants, "memory", describe_memory, TONE_FAINT);
        return grid;
    }
    add_described(&grid, ranking, entrants, "rank", describe_rank, TONE_STRONG);
    // One metric is its own overall order.
    if (grid.metric_count == 1) {
        add_metrics(&grid, ranking, entrants, kind);
    } else if (ranking->reference != NULL) {
        add_overall(&grid, ranking, entrants);
    }
    add_described(&grid, ranking, entrants, "interval", describe_interval, TONE_FAINT);
    add_described(&grid, ranking, entrants, "behind", describe_behind, TONE_PLAIN);
    add_described(&grid, ranking, entrants, "n", describe_count, TONE_FAINT);
    if (grid.metric_count > 1) {
        add_metrics(&grid, ranking, entrants, kind);
    }
    return grid;
}

void grid_clear(Grid *grid) {
    g_array_unref(grid->cells);
}

const GridCell *grid_cell(const Grid *grid, guint row, guint column) {
    return &g_array_index(grid->cells, GridCell, column * grid->row_count + row);
}

bool grid_is_wide(const Grid *grid) {
    return grid->metric_count > grid->row_count - 1;
}

void grid_transpose(Grid *grid) {
    g_autofree GridCell *before = g_memdup2(grid->cells->data, grid->cells->len * sizeof(GridCell));
    guint rows = grid->row_count;
    grid->row_count = grid->column_count;
    grid->column_count = rows;
    for (guint i = 0; i < grid->cells->len; i++) {
        g_array_index(grid->cells, GridCell, i % rows * grid->row_count + i / rows) = before[i];
    }
    *g_array_index(grid->cells, GridCell, 0).value = '\0';
}
