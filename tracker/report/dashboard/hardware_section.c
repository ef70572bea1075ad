// The latest figures of nodes, cards and channels, each beside a baseline.
#include "tracker/analysis/check/check_head.h"
#include "tracker/report/dashboard/catalogue.h"
#include "tracker/report/dashboard/packing.h"
#include "tracker/report/dashboard/sections.h"
#include "tracker/rules/verdict/rows.h"
#include "tracker/stats/describe.h"

#include <math.h>
#include <string.h>

// Ranks can differ by design, as do the links between cards. Given this many nodes, a figure is
// therefore compared only with those of its own index.
#define FEWEST_TWINS 3

// Both in the order of their lists in page/scripts/data/hardware.js.
typedef enum {
    BASIS_NONE,
    BASIS_RULE,     // what a `variance` rule compared it with
    BASIS_PEERS,    // the median of the cards or nodes of its model
    BASIS_PREVIOUS, // it has no peers: its own last figure
} Basis;

typedef enum {
    HEALTH_GOOD,
    HEALTH_WARNED,
    HEALTH_BROKEN,
    HEALTH_FAILED,
} Health;

typedef struct {
    guint series;
    guint column;
    guint index;
    guint peers; // its place in Table.peers
    guint twins; // that of the peers with its own index
    double value;
    double baseline;
    Basis basis;
    Health health;
} Figure;

typedef struct {
    json_object *row;
    GArray *figures;
} Node;

typedef struct {
    const StatusTable *status_table;
    Catalogue columns;
    Catalogue indices;
    Catalogue node_names;
    Catalogue peer_names;
    GArray *nodes;    // Node
    GPtrArray *peers; // for each column and model, a GArray of its values
} Table;

static bool was_imported_from(const Run *run, const char *tool) {
    const char *format = g_hash_table_lookup(run->details, "format");
    return format != NULL && g_str_has_prefix(format, tool);
}

// The indices of any other table are channels or ranks, which get bars only.
static bool is_on_map(const Evidence *one) {
    const Run *run = one->run;
    return run->origin == ORIGIN_GPU_PROBE || was_imported_from(run, "superbench") ||
           was_imported_from(run, "nvidia-smi");
}

static guint find_column(Table *table, const Evidence *one) {
    Series series = one->head->series;
    series.index = "";
    g_autofree char *name = series_name(&series);
    g_autofree char *key = g_strconcat(name, "\n", one->head->unit, NULL);
    json_object *column = NULL;
    guint number = catalogue_object(&table->columns, key, &column);
    if (column != NULL) {
        json_put_text(column, "name", name);
        json_put_text(column, "benchmark", series.benchmark);
        json_put_text(column, "unit", one->head->unit);
        json_put_text(column, "better", better_name(one->head->better));
        json_put_bool(column, "on_map", is_on_map(one));
    }
    return number;
}

static Node *find_node(Table *table, const Evidence *one, const Head *head) {
    json_object *row = NULL;
    guint number = catalogue_object(&table->node_names, one->run->machine->name, &row);
    if (row != NULL) {
        json_put_text(row, "machine", one->run->machine->name);
        json_put_text(row, "model", one->run->machine->gpu_model);
        json_put_integer(row, "commit", head->position);
        Node node = {row, g_array_new(false, false, sizeof(Figure))};
        g_array_append_val(table->nodes, node);
    }
    return &g_array_index(table->nodes, Node, number);
}

// Cards are compared across machines, channels only within their own.
static guint join_peers(Table *table, const Evidence *one, const Figure *figure,
                        const char *index) {
    const Machine *machine = one->run->machine;
    g_autofree char *card = g_strconcat("gpu/name:", one->head->series.index, NULL);
    const char *model = g_hash_table_lookup(one->run->details, card);
    model = !is_on_map(one) ? machine->name : model != NULL ? model : machine->gpu_model;
    g_autofree char *key = g_strdup_printf("%u %s\n%s", figure->column, model, index);
    guint number = catalogue_text(&table->peer_names, key);
    if (number == table->peers->len) {
        g_ptr_array_add(table->peers, g_array_new(false, false, sizeof(double)));
    }
    if (!isnan(figure->value)) {
        g_array_append_val(table->peers->pdata[number], figure->value);
    }
    return number;
}

static void apply_rows(Figure *figure, const GSList *rows) {
    for (; rows != NULL; rows = rows->next) {
        const VerdictRow *row = rows->data;
        if (figure->basis == BASIS_NONE && isfinite(row->base)) {
            figure->baseline = row->base;
            figure->basis = BASIS_RULE;
        }
        if (row->verdict == VERDICT_REGRESSED && *row->excuse == '\0') {
            figure->health = MAX(figure->health, row->warn_only ? HEALTH_WARNED : HEALTH_BROKEN);
        }
    }
}

// From a series' key to a list of its VerdictRows, the most urgent first.
static GHashTable *index_rows(const Head *head) {
    GHashTable *rows =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_slist_free);
    for (guint i = 0; i < head->rows->len; i++) {
        VerdictRow *row = head->rows->pdata[i];
        g_autofree char *key =
            series_machine_key(row->machine, row->series.benchmark, &row->series);
        GSList *known = g_hash_table_lookup(rows, key);
        GSList *list = g_slist_append(known, row);
        if (known == NULL) {
            g_hash_table_insert(rows, g_steal_pointer(&key), list);
        }
    }
    return rows;
}

static bool add_head(Table *table, const Head *head, GError **error) {
    CheckRequest request = status_table_request(table->status_table, head);
    g_auto(CheckHead) older = {0};
    bool is_newest = head == table->status_table->heads->pdata[0];
    if (!is_newest && !check_head_load(&older, &request, error)) {
        return false;
    }
    const GPtrArray *evidence =
        is_newest ? table->status_table->newest_runs.evidence : older.evidence;
    g_autoptr(GHashTable) rows = index_rows(head);
    for (guint i = 0; i < evidence->len; i++) {
        const Evidence *one = evidence->pdata[i];
        const Series *series = &one->head->series;
        const char *machine = one->run->machine->name;
        bool wanted = is_on_map(one) || *series->index != '\0';
        int number = wanted ? status_table_find(table->status_table, machine, series) : -1;
        if (number < 0 || table->status_table->series[number].head != head) {
            continue;
        }
        bool failed = evidence_failed(one);
        Figure figure = {.series = (guint)number,
                         .column = find_column(table, one),
                         .index = catalogue_text(&table->indices, series->index),
                         .value = failed ? NAN : evidence_value(one),
                         .baseline = NAN,
                         .health = failed ? HEALTH_FAILED : HEALTH_GOOD};
        figure.peers = join_peers(table, one, &figure, "");
        figure.twins =
            *series->index != '\0' ? join_peers(table, one, &figure, series->index) : figure.peers;
        g_autofree char *key = series_machine_key(machine, series->benchmark, series);
        apply_rows(&figure, g_hash_table_lookup(rows, key));
        g_array_append_val(find_node(table, one, head)->figures, figure);
    }
    return true;
}

static void find_baseline(const Table *table, const double *medians, Figure *figure) {
    const HistorySeries *series = table->status_table->history->series->pdata[figure->series];
    const HistoryPoint *latest = history_point(series, series->latest);
    if (figure->basis != BASIS_NONE) {
        return;
    }
    GArray *const *groups = (GArray *const *)table->peers->pdata;
    guint group = groups[figure->twins]->len >= FEWEST_TWINS ? figure->twins : figure->peers;
    if (groups[group]->len > 1) {
        figure->baseline = medians[group];
        figure->basis = BASIS_PEERS;
    } else if (series->index_count == 0 && latest->change > -1) {
        figure->baseline = latest->value / (1 + latest->change);
        figure->basis = BASIS_PREVIOUS;
    }
}

static void pack_nodes(const Table *table) {
    g_autofree double *medians = g_new(double, table->peers->len);
    for (guint i = 0; i < table->peers->len; i++) {
        const GArray *values = table->peers->pdata[i];
        medians[i] = stats_median((const double *)(void *)values->data, values->len);
    }
    for (guint i = 0; i < table->nodes->len; i++) {
        const Node *node = &g_array_index(table->nodes, Node, i);
        g_autoptr(GString) packed = g_string_new(NULL);
        int64_t previous[3] = {0};
        for (guint j = 0; j < node->figures->len; j++) {
            Figure *figure = &g_array_index(node->figures, Figure, j);
            find_baseline(table, medians, figure);
            pack_count(packed, figure->column);
            pack_count(packed, figure->index);
            pack_count(packed, figure->basis * (HEALTH_FAILED + 1) + figure->health);
            pack_value(packed, figure->value, &previous[0]);
            pack_value(packed, figure->baseline, &previous[1]);
            pack_value(packed, 1 + relative_change(figure->baseline, figure->value), &previous[2]);
        }
        json_put_text(node->row, "figures", packed->str);
    }
}

// Spares a history of plain timings from loading its heads again.
static bool may_have_figures(const StatusTable *status_table, const Head *head) {
    const GPtrArray *all = status_table->history->series;
    for (guint i = 0; i < all->len; i++) {
        const HistorySeries *series = all->pdata[i];
        if (status_table->series[i].head == head &&
            (series->index_count > 0 || *series->series.index != '\0' ||
             !(series->gates || series->incidental))) {
            return true;
        }
    }
    return false;
}

static void node_clear(gpointer node) {
    g_array_unref(((Node *)node)->figures);
}

bool section_put_hardware(json_object *data, const StatusTable *status_table, GError **error) {
    json_object *hardware = json_put_object(data, "hardware");
    g_autoptr(json_object) peer_names = json_object_new_array();
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(Node));
    g_array_set_clear_func(nodes, node_clear);
    g_autoptr(GPtrArray) peers = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    Table table = {.status_table = status_table, .nodes = nodes, .peers = peers};
    catalogue_init(&table.columns, json_put_array(hardware, "columns"));
    catalogue_init(&table.indices, json_put_array(hardware, "indices"));
    catalogue_init(&table.node_names, json_put_array(hardware, "nodes"));
    catalogue_init(&table.peer_names, peer_names);
    bool loaded = true;
    for (guint i = 0; loaded && i < status_table->heads->len; i++) {
        const Head *head = status_table->heads->pdata[i];
        loaded = !may_have_figures(status_table, head) || add_head(&table, head, error);
    }
    pack_nodes(&table);
    catalogue_clear(&table.columns);
    catalogue_clear(&table.indices);
    catalogue_clear(&table.node_names);
    catalogue_clear(&table.peer_names);
    return loaded;
}
