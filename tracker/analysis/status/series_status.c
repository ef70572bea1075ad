#include "tracker/analysis/status/series_status.h"

#include "runners/interrupt.h"

#include <math.h>
#include <string.h>

enum {
    MOST_HEADS = 32,
    // A series that its machine has gone this many commits without is taken to be retired.
    MOST_COMMITS_BEHIND = 100,
};

static const HistorySeries *series_at(const StatusTable *status_table, guint number) {
    return status_table->history->series->pdata[number];
}

static void add_name(StatusTable *status_table, guint number, const char *benchmark) {
    const HistorySeries *series = series_at(status_table, number);
    g_hash_table_insert(status_table->numbers,
                        series_machine_key(series->machine, benchmark, &series->series),
                        GUINT_TO_POINTER(number + 1));
}

// Orders heads as history does: a commit, then its working tree.
static guint latest_rank(const StatusTable *status_table, guint number) {
    const HistorySeries *series = series_at(status_table, number);
    const HistoryRun *run = history_point(series, series->latest)->typical->run;
    return 2 * run->at->position + run->dirty;
}

static void head_free(gpointer data) {
    Head *head = data;
    g_clear_pointer(&head->summary, summary_free);
    g_ptr_array_unref(head->rows);
    g_free(head);
}

static int compare_newest_first(const void *left, const void *right, void *ranks) {
    guint left_rank = ((guint *)ranks)[*(const guint *)left];
    guint right_rank = ((guint *)ranks)[*(const guint *)right];
    return (left_rank < right_rank) - (left_rank > right_rank);
}

static void choose_heads(StatusTable *status_table, guint count) {
    g_autofree guint *ranks = g_new(guint, count);
    g_autoptr(GArray) order = g_array_new(false, false, sizeof(guint));
    for (guint i = 0; i < count; i++) {
        ranks[i] = latest_rank(status_table, i);
        g_array_append_val(order, i);
    }
    g_array_sort_with_data(order, compare_newest_first, ranks);
    g_autoptr(GHashTable) machine_ends = g_hash_table_new(g_str_hash, g_str_equal);
    Head *head = NULL;
    for (guint i = 0; i < count; i++) {
        guint number = g_array_index(order, guint, i);
        Head wanted = {.position = ranks[number] / 2, .dirty = ranks[number] % 2 != 0};
        char *machine = (char *)series_at(status_table, number)->machine;
        gpointer end = NULL;
        if (!g_hash_table_lookup_extended(machine_ends, machine, NULL, &end)) {
            end = GUINT_TO_POINTER(wanted.position);
            g_hash_table_insert(machine_ends, machine, end);
        }
        if (GPOINTER_TO_UINT(end) - wanted.position > MOST_COMMITS_BEHIND) {
            continue;
        }
        if (head == NULL || head->position != wanted.position || head->dirty != wanted.dirty) {
            if (status_table->heads->len == MOST_HEADS) {
                return;
            }
            wanted.rows = g_ptr_array_new();
            head = g_memdup2(&wanted, sizeof wanted);
            g_ptr_array_add(status_table->heads, head);
        }
        status_table->series[number].head = head;
    }
}

int status_table_find(const StatusTable *status_table, const char *machine, const Series *series) {
    Series folded = *series;
    folded.index = "";
    const Series *forms[] = {series, &folded};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *key = series_machine_key(machine, series->benchmark, forms[i]);
        int found = GPOINTER_TO_INT(g_hash_table_lookup(status_table->numbers, key));
        if (found > 0) {
            return found - 1;
        }
    }
    return -1;
}

CheckRequest status_table_request(const StatusTable *status_table, const Head *head) {
    CheckRequest request = status_table->check;
    request.commit = timeline_at(status_table->history->timeline, head->position)->commit->id;
    // No tree has this id, so the one that was measured last is judged.
    request.dirty_tree = head->dirty ? "" : NULL;
    return request;
}

// A `multi_rules`, or a series that is absent, has a row without a metric. The newest counts.
static bool is_current(const StatusTable *status_table, const Head *head, const VerdictRow *row,
                       GHashTable *machines, GHashTable *told) {
    if (*row->series.metric == '\0') {
        return g_hash_table_contains(machines, row->machine) &&
               g_hash_table_add(told, g_strjoin("\n", row->machine, row->rule, row->name, NULL));
    }
    int number = status_table_find(status_table, row->machine, &row->series);
    if (number < 0 || status_table->series[number].head != head) {
        return false;
    }
    SeriesStatus *series = &status_table->series[number];
    series->threshold = fmin(series->threshold, row->threshold);
    series->keeps_a_rule |= isnan(row->threshold) && row->verdict == VERDICT_UNCHANGED;
    return true;
}

static bool judge_head(StatusTable *status_table, Head *head, GHashTable *told, GError **error) {
    CheckRequest request = status_table_request(status_table, head);
    g_auto(CheckHead) older = {0};
    CheckHead *runs = head == status_table->heads->pdata[0] ? &status_table->newest_runs : &older;
    head->summary = interrupt_check(error) && check_head_load(runs, &request, error)
                        ? check_loaded(runs, &request, error)
                        : NULL;
    if (head->summary == NULL) {
        return false;
    }
    g_autoptr(GHashTable) machines = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < status_table->history->series->len; i++) {
        if (status_table->series[i].head == head) {
            g_hash_table_add(machines, (char *)series_at(status_table, i)->machine);
        }
    }
    for (guint i = 0; head->summary->head_dirty == head->dirty && i < head->summary->rows->len;
         i++) {
        VerdictRow *row = head->summary->rows->pdata[i];
        if (is_current(status_table, head, row, machines, told)) {
            g_ptr_array_add(head->rows, row);
        }
    }
    return true;
}

StatusTable *status_table_new(const CheckRequest *check, const History *history, GError **error) {
    guint count = history->series->len;
    g_autoptr(StatusTable) status_table = g_new(StatusTable, 1);
    *status_table =
        (StatusTable){.check = *check,
                      .history = history,
                      .changes = changes_find(history),
                      .series = g_new(SeriesStatus, count),
                      .heads = g_ptr_array_new_with_free_func(head_free),
                      .numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};

    for (guint i = 0; i < count; i++) {
        const HistorySeries *series = series_at(status_table, i);
        status_table->series[i] = (SeriesStatus){.threshold = NAN};

        add_name(status_table, i, series->series.benchmark);
        if (series->former_name != NULL) {
            add_name(status_table, i, series->former_name);
        }
    }
    choose_heads(status_table, count);
    g_autoptr(GHashTable) told = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < status_table->heads->len; i++) {
        if (!judge_head(status_table, status_table->heads->pdata[i], told, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&status_table);
}

void status_table_free(StatusTable *status_table) {
    changes_free(status_table->changes);
    check_head_clear(&status_table->newest_runs);
    g_free(status_table->series);
    g_ptr_array_unref(status_table->heads);
    g_hash_table_unref(status_table->numbers);
    g_free(status_table);
}

// A later acceptance agrees to the level that the step led to, and a new workload that takes the
// place of its own ends it.
static bool is_settled_since(const HistorySeries *series, const SeriesChange *change) {
    const HistoryResult *stepped = history_point(series, change->first)->typical;
    const TimelineCommit *carried_at = stepped->run->at;
    bool replaced = false;
    for (guint i = change->first + 1; i < series->points->len; i++) {
        const HistoryPoint *point = history_point(series, i);
        const HistoryRun *run = point->typical->run;
        bool carries_on = changes_comparable(change->owner, change->first, i);
        if (carries_on && point->accepted != NULL) {
            return true;
        }
        carried_at = carries_on ? run->at : carried_at;
        replaced = run->at != carried_at &&
                   (replaced || (history_point_counts(point) && point->previous == NULL &&
                                 run->profile == stepped->run->profile));
    }
    return replaced;
}

// Where the segmentation of a step has got to. The series may have others, of other workloads.
static double latest_level(const SeriesChange *change) {
    const GArray *pieces = change->owner->pieces;
    const Segment *latest = NULL;
    for (guint i = 0; i < pieces->len; i++) {
        const Segment *piece = &g_array_index(pieces, Segment, i);
        if (changes_comparable(change->owner, change->first, piece->last) &&
            (latest == NULL || piece->last > latest->last)) {
            latest = piece;
        }
    }
    return latest != NULL ? latest->end : change->change.head;
}

bool status_table_is_open(const StatusTable *status_table, guint series,
                          const SeriesChange *change) {
    const HistorySeries *history = series_at(status_table, series);
    double threshold = status_table->series[series].threshold;
    if (!change->worse || change->accepted != NULL || change_is_cancelled(change) ||
        !(fabs(change->change.change) > threshold)) {
        return false;
    }
    double left = relative_change(change->change.base, latest_level(change));
    const Series *name = &history->series;
    return (history->better == BETTER_LOWER ? left : -left) > threshold &&
           config_judging(status_table->check.config, name->benchmark, name->variant, name->metric)
                   .mute == NULL &&
           !is_settled_since(history, change);
}
