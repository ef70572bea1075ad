#include "tracker/formats/rows/row_runs.h"

#include "base/text/yaml_tree.h"

#include <math.h>
#include <string.h>

#define NO_TIME INT64_MIN

enum {
    WAITING_RUN_BYTES = 512, // about, besides its key and its rows
    MOST_COLUMNS_NAMED = 8,
};

static const Column series_columns[] = {
    COLUMN_benchmark, COLUMN_variant, COLUMN_threads, COLUMN_metric, COLUMN_unit,
    COLUMN_status,    COLUMN_better,  COLUMN_params,  COLUMN_index,  COLUMN_outcome,
    COLUMN_gates,     COLUMN_layout,  COLUMN_paired,  COLUMN_COUNT};
static const Column run_columns[] = {
    COLUMN_commit,    COLUMN_machine,  COLUMN_run,          COLUMN_dirty,     COLUMN_origin,
    COLUMN_run_time,  COLUMN_batch,    COLUMN_partner,      COLUMN_workload,  COLUMN_tree,
    COLUMN_host,      COLUMN_kernel,   COLUMN_compiler,     COLUMN_flags,     COLUMN_governor,
    COLUMN_load,      COLUMN_failure,  COLUMN_details,      COLUMN_parents,   COLUMN_commit_time,
    COLUMN_subject,   COLUMN_author,   COLUMN_architecture, COLUMN_cpu_model, COLUMN_gpu_model,
    COLUMN_cpu_count, COLUMN_run_rows, COLUMN_COUNT};

// All rows that say the same of their series.
typedef struct {
    GString *key;
    RowSeries series; // borrows from the key
    const ConditionSet *conditions;
    CollectorSlot *slot;
    guint32 number;
} Kind;

// Its rows take 12 bytes each, where a run's measurements would take hundreds.
typedef struct {
    GString *key;
    guint line;
    int announced_rows; // 0 if it does not say
    GArray *values;     // NAN for a row that only gives a status
    GArray *kinds;      // guint32
    GArray *times_us;   // NULL until a row has a time
} WaitingRun;

struct RowRuns {
    ImportSink *sink;
    Collector *collector;
    const char *file;
    GHashTable *kinds_by_key;
    GPtrArray *kinds;
    GHashTable *waiting_by_key;
    GQueue waiting;
    size_t waiting_bytes;
    GHashTable *let_go; // the key_hash of each run that went to make room, and may not be whole
    guint short_count;  // of the runs that had fewer rows than they announced
    Kind *last_kind;    // the next row is likely to be of these
    WaitingRun *last_run;
    GString *key;
    GString *last_time;
    int64_t last_time_us;
    GHashTable *passed_over;
    bool has_conditions; // in the row before
};

static void kind_free(gpointer data) {
    Kind *kind = data;
    g_string_free(kind->key, TRUE);
    g_strfreev(kind->series.params);
    g_free(kind);
}

static void waiting_run_free(gpointer data) {
    WaitingRun *waiting = data;
    g_string_free(waiting->key, TRUE);
    g_clear_pointer(&waiting->values, g_array_unref);
    g_array_unref(waiting->kinds);
    g_clear_pointer(&waiting->times_us, g_array_unref);
    g_free(waiting);
}

RowRuns *row_runs_new(const TextInput *input, ImportSink *sink) {
    RowRuns *runs = g_new(RowRuns, 1);
    *runs = (RowRuns){
        .sink = sink,
        .collector = collector_new(input, sink),
        .file = text_input_name(input),
        .kinds_by_key = g_hash_table_new((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal),
        .kinds = g_ptr_array_new_with_free_func(kind_free),
        .waiting_by_key = g_hash_table_new((GHashFunc)g_string_hash, (GEqualFunc)g_string_equal),
        .let_go = g_hash_table_new(NULL, NULL),
        .key = g_string_new(NULL),
        .last_time = g_string_new(NULL),
        .last_time_us = NO_TIME,
        .passed_over = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return runs;
}

void row_runs_free(RowRuns *runs) {
    collector_free(runs->collector);
    g_hash_table_unref(runs->kinds_by_key);
    g_ptr_array_unref(runs->kinds);
    g_hash_table_unref(runs->waiting_by_key);
    g_queue_clear_full(&runs->waiting, waiting_run_free);
    g_hash_table_unref(runs->let_go);
    g_string_free(runs->key, TRUE);
    g_string_free(runs->last_time, TRUE);
    g_hash_table_unref(runs->passed_over);
    g_free(runs);
}

void row_runs_pass_over(RowRuns *runs, const char *heading, guint line) {
    if (g_hash_table_size(runs->passed_over) < MOST_COLUMNS_NAMED &&
        g_hash_table_add(runs->passed_over, g_strdup(heading))) {
        g_autofree char *name = yaml_text_quote(heading);
        collector_warn(runs->collector, line,
                       "the column %s is left out, except where it tells rows of one series "
                       "apart; to keep it, put it in params",
                       name);
    }
}

void row_runs_set_cell(RowRuns *runs, const char *heading, const char *cell) {
    conditions_set_cell(collector_conditions(runs->collector), heading, cell);
}

void row_runs_clear_cells(RowRuns *runs) {
    conditions_clear(collector_conditions(runs->collector));
}

// In a user's table these tell configurations apart. Hosts do so unless they are of one machine.
static const ConditionSet *conditions_of_row(RowRuns *runs, const RowCells *row) {
    static const Column columns[] = {COLUMN_compiler,  COLUMN_flags,        COLUMN_cpu_model,
                                     COLUMN_gpu_model, COLUMN_architecture, COLUMN_host};
    Conditions *conditions = collector_conditions(runs->collector);
    if (row_cells_are_stored(row)) {
        return NULL;
    }
    bool had_any = runs->has_conditions;
    runs->has_conditions = false;
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        bool is_of_machine = columns[i] == COLUMN_host && *row->cells[COLUMN_machine] != '\0';
        const char *cell = is_of_machine ? "" : row->cells[columns[i]];
        if (*cell != '\0' || had_any) {
            conditions_set(conditions, export_column_name(columns[i]), cell);
        }
        runs->has_conditions |= *cell != '\0';
    }
    return conditions_current(conditions);
}

// Each cell that is not empty follows the number of its column, and keeps its NUL.
static void append_cell(GString *key, const RowCells *row, Column column) {
    const char *cell = row->cells[column];
    if (*cell != '\0') {
        g_string_append_c(key, (char)column);
        g_string_append_len(key, cell, (gssize)strlen(cell) + 1);
    }
}

static void write_key(GString *key, const RowCells *row, const Column *columns) {
    g_string_truncate(key, 0);
    for (; *columns != COLUMN_COUNT; columns++) {
        append_cell(key, row, *columns);
    }
}

static RowCells read_key(const RowRuns *runs, const GString *key, guint line) {
    RowCells row;
    row_cells_init(&row, runs->file, line);
    for (const char *at = key->str; at < key->str + key->len; at += strlen(at + 1) + 2) {
        row.cells[(guchar)*at] = at + 1;
    }
    return row;
}

static bool is_key(const GString *key, const GString *other) {
    return key->len == other->len && memcmp(key->str, other->str, key->len) == 0;
}

static Kind *find_kind(RowRuns *runs, const RowCells *row, GError **error) {
    write_key(runs->key, row, series_columns);
    // A stored row keeps its unit, so it is of another kind than its like from elsewhere.
    if (row_cells_are_stored(row)) {
        static const char stored[] = {COLUMN_origin, '-', 0, COLUMN_run, '-', 0};
        g_string_append_len(runs->key, stored, sizeof stored);
    }
    const ConditionSet *conditions = conditions_of_row(runs, row);
    if (conditions != NULL) {
        g_string_append_printf(runs->key, "%c%p%c", COLUMN_details, (const void *)conditions, 0);
    }
    Kind *kind = runs->last_kind != NULL && is_key(runs->key, runs->last_kind->key)
                     ? runs->last_kind
                     : g_hash_table_lookup(runs->kinds_by_key, runs->key);
    if (kind == NULL) {
        kind = g_new0(Kind, 1);
        kind->key = g_string_new_len(runs->key->str, (gssize)runs->key->len);
        kind->number = runs->kinds->len;
        kind->conditions = conditions;
        g_ptr_array_add(runs->kinds, kind);
        g_hash_table_insert(runs->kinds_by_key, kind->key, kind);
        RowCells kept = read_key(runs, kind->key, row->line);
        kind = row_cells_series(&kept, &kind->series, error) ? kind : NULL;
    }
    return runs->last_kind = kind;
}

// The keys of a million runs would take more room than was made.
static gpointer key_hash(const GString *key) {
    g_autofree char *hex =
        g_compute_checksum_for_data(G_CHECKSUM_SHA1, (guchar *)key->str, key->len);
    hex[2 * sizeof(gsize)] = '\0';
    return GSIZE_TO_POINTER(g_ascii_strtoull(hex, NULL, 16));
}

static WaitingRun *find_run(RowRuns *runs, const RowCells *row, GError **error) {
    write_key(runs->key, row, run_columns);
    WaitingRun *waiting = runs->last_run != NULL && is_key(runs->key, runs->last_run->key)
                              ? runs->last_run
                              : g_hash_table_lookup(runs->waiting_by_key, runs->key);
    if (waiting == NULL && g_hash_table_size(runs->let_go) > 0 &&
        g_hash_table_contains(runs->let_go, key_hash(runs->key))) {
        input_fail(error, runs->file, row->line,
                   "this row is too far from the others of its run, since only %d MiB of rows can "
                   "wait; sort the file by commit, machine and run",
                   ROW_RUNS_HELD_MIB);
        return NULL;
    }
    if (waiting == NULL) {
        waiting = g_new(WaitingRun, 1);
        *waiting = (WaitingRun){.key = g_string_new_len(runs->key->str, (gssize)runs->key->len),
                                .line = row->line,
                                .values = g_array_new(FALSE, FALSE, sizeof(double)),
                                .kinds = g_array_new(FALSE, FALSE, sizeof(guint32))};
        g_queue_push_tail(&runs->waiting, waiting);
        g_hash_table_insert(runs->waiting_by_key, waiting->key, waiting);
        runs->waiting_bytes += WAITING_RUN_BYTES + waiting->key->len;
        if (!row_cells_count(row, COLUMN_run_rows, &waiting->announced_rows, error)) {
            return NULL;
        }
    }
    return runs->last_run = waiting;
}

static size_t row_bytes(const WaitingRun *waiting) {
    return waiting->values->len * (sizeof(double) + sizeof(guint32)) +
           (waiting->times_us != NULL ? waiting->times_us->len * sizeof(int64_t) : 0);
}

static bool add_time(RowRuns *runs, WaitingRun *waiting, const RowCells *row, GError **error) {
    const char *text = row->cells[COLUMN_time];
    if (*text == '\0' && waiting->times_us == NULL) {
        return true;
    }
    if (strcmp(text, runs->last_time->str) != 0) {
        g_string_assign(runs->last_time, text);
        runs->last_time_us = NO_TIME;
        if (!row_cells_time(row, COLUMN_time, &runs->last_time_us, error)) {
            return false;
        }
    }
    if (waiting->times_us == NULL) {
        waiting->times_us = g_array_new(FALSE, FALSE, sizeof(int64_t));
    }
    for (int64_t none = NO_TIME; waiting->times_us->len + 1 < waiting->values->len;) {
        g_array_append_val(waiting->times_us, none);
    }
    g_array_append_val(waiting->times_us, runs->last_time_us);
    return true;
}

// A run without a time of its own gets that of its first sample. Returns whether any differs.
static bool settle_times(const WaitingRun *waiting, const RowCells *row, Run *run) {
    bool has_own = *row->cells[COLUMN_run_time] != '\0';
    bool differs = false;
    for (guint i = 0; waiting->times_us != NULL && i < waiting->times_us->len; i++) {
        int64_t time_us = g_array_index(waiting->times_us, int64_t, i);
        if (time_us != NO_TIME && !has_own && !differs) {
            run->time_us = time_us;
        }
        differs |= time_us != NO_TIME && (!has_own || time_us != run->time_us);
    }
    return differs;
}

static void restore_pairing(Measurement *measurement, const RowSeries *series) {
    if (measurement == NULL) {
        return;
    }
    measurement_set_layout(measurement, series->layout);
    if (measurement->paired == NULL && !isnan(series->paired.change)) {
        measurement->paired = g_memdup2(&series->paired, sizeof series->paired);
    }
}

static bool collect_rows(RowRuns *runs, const WaitingRun *waiting, bool with_times,
                         GError **error) {
    int64_t run_time_us = collector_run(runs->collector)->time_us;
    for (guint i = 0; i < waiting->values->len; i++) {
        const Kind *kind = runs->kinds->pdata[g_array_index(waiting->kinds, guint32, i)];
        double value = g_array_index(waiting->values, double, i);
        conditions_swap(collector_conditions(runs->collector), kind->conditions);
        if (!isnan(value)) {
            int64_t time_us = with_times ? g_array_index(waiting->times_us, int64_t, i) : 0;
            time_us = time_us != NO_TIME ? time_us : run_time_us;
            restore_pairing(
                collector_add_at(runs->collector, kind->slot, value, with_times ? &time_us : NULL),
                &kind->series);
        } else if (kind->series.status == STATUS_OK && !kind->series.label.as_stored) {
            collector_expect(runs->collector, &kind->series.label);
        } else if (!collector_fail(runs->collector, &kind->series.label, kind->series.status, NULL,
                                   error)) {
            return false;
        }
    }
    return true;
}

static bool is_short(const WaitingRun *waiting) {
    return waiting->values->len < (guint)waiting->announced_rows;
}

static bool release_run(RowRuns *runs, GList *link, GError **error) {
    WaitingRun *waiting = link->data;
    RowCells row = read_key(runs, waiting->key, waiting->line);
    Run *run = collector_run(runs->collector);
    Conditions *conditions = collector_conditions(runs->collector);
    const ConditionSet *of_last_row = conditions_current(conditions);
    bool released = row_cells_fill_run(&row, run, error) &&
                    collect_rows(runs, waiting, settle_times(waiting, &row, run), error);
    conditions_swap(conditions, of_last_row);
    bool is_whole =
        waiting->announced_rows == 0 || waiting->values->len == (guint)waiting->announced_rows;
    runs->short_count += is_short(waiting);
    runs->sink->source = (RunSource){.name = *row.cells[COLUMN_run] ? row.cells[COLUMN_run] : NULL,
                                     .name_is_id = row_cells_have_run_id(&row),
                                     .is_whole = is_whole,
                                     .as_stored = row_cells_are_stored(&row)};
    runs->waiting_bytes -= WAITING_RUN_BYTES + waiting->key->len + row_bytes(waiting);
    // The rows are in the run now, and the store is about to copy that.
    g_clear_pointer(&waiting->values, g_array_unref);
    released = released && collector_end_run(runs->collector, error);
    runs->sink->source = (RunSource){0};
    runs->last_run = runs->last_run != waiting ? runs->last_run : NULL;
    g_hash_table_remove(runs->waiting_by_key, waiting->key);
    g_queue_delete_link(&runs->waiting, link);
    waiting_run_free(waiting);
    return released;
}

// The run that is being read is never split.
static bool release_ready(RowRuns *runs, GError **error) {
    while (runs->waiting.head != NULL) {
        GList *link = runs->waiting.head;
        const WaitingRun *first = link->data;
        if (first->announced_rows == 0 || is_short(first)) {
            link = first == runs->last_run ? link->next : link;
            if (link == NULL || runs->waiting_bytes <= (size_t)ROW_RUNS_HELD_MIB << 20) {
                break;
            }
            g_hash_table_add(runs->let_go, key_hash(((const WaitingRun *)link->data)->key));
        }
        if (!release_run(runs, link, error)) {
            return false;
        }
    }
    return true;
}

bool row_runs_add(RowRuns *runs, const RowCells *row, double value, GError **error) {
    if (*row->cells[COLUMN_layout] != '\0' && !row_cells_are_stored(row)) {
        row_runs_pass_over(runs, "layout", row->line);
    }
    Kind *kind = find_kind(runs, row, error);
    if (kind == NULL || (*row->cells[COLUMN_acceptances] != '\0' &&
                         !row_cells_take_acceptances(row, runs->sink, error))) {
        return false;
    }
    Label *label = &kind->series.label;
    value = kind->series.status == STATUS_OK ? value : NAN;
    if (isnan(value) && kind->series.status == STATUS_OK && !label->as_stored) {
        collector_miss(runs->collector, label, row->line);
        // An empty cell is no attempt, but NaN is one that went wrong.
        if (strcasestr(row->cells[COLUMN_value], "nan") == NULL) {
            return true;
        }
    }
    if (!isnan(value) && kind->slot == NULL) {
        label->line = row->line;
        kind->slot = collector_slot(runs->collector, label, error);
    }
    WaitingRun *waiting = isnan(value) || kind->slot != NULL ? find_run(runs, row, error) : NULL;
    if (waiting == NULL) {
        return false;
    }
    if (kind->conditions != NULL) {
        g_autofree char *place =
            g_strjoin("\n", row->cells[COLUMN_commit], row->cells[COLUMN_machine], NULL);
        collector_foresee(runs->collector, place, label);
    }
    size_t before = row_bytes(waiting);
    g_array_append_val(waiting->values, value);
    g_array_append_val(waiting->kinds, kind->number);
    bool added = add_time(runs, waiting, row, error);
    runs->waiting_bytes += row_bytes(waiting) - before;
    return added && release_ready(runs, error);
}

bool row_runs_finish(RowRuns *runs, GError **error) {
    while (runs->waiting.head != NULL) {
        const WaitingRun *waiting = runs->waiting.head->data;
        // A filter leaves many runs short, and a cut only the last.
        if (runs->waiting.length == 1 && runs->short_count == 0 && is_short(waiting)) {
            collector_warn(runs->collector, waiting->line,
                           "the last run has only %u of its %d rows; unless the file was filtered, "
                           "it was cut off",
                           waiting->values->len, waiting->announced_rows);
        }
        if (!release_run(runs, runs->waiting.head, error)) {
            return false;
        }
    }
    return collector_finish(runs->collector, error);
}
