// Reads raw data in batches. Threads parse a batch against the columns known so far; then its
// nodes are added in order, and bring in the columns that are new.
#include "runners/interrupt.h"
#include "tracker/formats/superbench/raw_data.h"
#include "tracker/formats/text/json_records.h"

#include <math.h>
#include <string.h>

#define NODE_KEY "node"

enum {
    BATCH_RECORDS = 256,
    BATCH_BYTES = 8 << 20
};

typedef struct {
    RawData *data;
    GHashTable *positions; // a column's name to its guint
} Reader;

typedef struct {
    JsonRecord record;
    RawNode *node;
    json_object *newcomers; // the members that have no column yet, or NULL
    GError *error;
} ParseTask;

static void node_free(gpointer data) {
    RawNode *node = data;
    g_free(node->name);
    g_free(node->values);
    g_free(node->kinds);
    g_clear_pointer(&node->texts, g_hash_table_unref);
    g_free(node);
}

static void job_clear(gpointer data) {
    ParseTask *job = data;
    g_string_free(job->record.text, TRUE);
    g_clear_pointer(&job->node, node_free);
    json_object_put(job->newcomers);
    g_clear_error(&job->error);
}

static void node_widen(RawNode *node, guint width) {
    node->values = g_renew(double, node->values, width);
    node->kinds = g_renew(guint8, node->kinds, width);
    for (; node->width < width; node->width++) {
        node->values[node->width] = NAN;
        node->kinds[node->width] = RAW_MISSING;
    }
}

static void node_set(RawNode *node, guint column, json_object *value) {
    json_type type = json_object_get_type(value);
    if (type == json_type_double || type == json_type_int || type == json_type_boolean) {
        node->values[column] = json_object_get_double(value);
        node->kinds[column] = isnan(node->values[column]) ? RAW_MISSING
                              : type == json_type_double  ? RAW_REAL
                              : type == json_type_int     ? RAW_INTEGER
                                                          : RAW_BOOLEAN;
    } else if (type != json_type_null) {
        if (node->texts == NULL) {
            node->texts = g_hash_table_new_full(g_int_hash, g_int_equal, g_free, g_free);
        }
        node->kinds[column] = RAW_TEXT;
        g_hash_table_insert(node->texts, g_memdup2(&column, sizeof column),
                            g_utf8_make_valid(json_object_get_string(value), -1));
    }
}

// Nodes mostly list their metrics in one order, so `*column` comes in as a guess.
static bool find_column(const Reader *reader, const char *name, guint *column) {
    const GPtrArray *columns = reader->data->columns;
    if (*column < columns->len && strcmp(columns->pdata[*column], name) == 0) {
        return true;
    }
    const guint *found = g_hash_table_lookup(reader->positions, name);
    *column = found != NULL ? *found : *column;
    return found != NULL;
}

static char *node_name(json_object *value) {
    bool usable = json_object_is_type(value, json_type_string) ||
                  json_object_is_type(value, json_type_int) ||
                  json_object_is_type(value, json_type_double);
    const char *text = usable ? json_object_get_string(value) : "";
    return *text != '\0' ? g_strdup(text) : NULL;
}

static void parse_job(const Reader *reader, ParseTask *job) {
    json_object *object = json_record_parse(&job->record, reader->data->name, &job->error);
    if (object == NULL) {
        return;
    }
    job->node = g_new0(RawNode, 1);
    job->node->line = job->record.line;
    node_widen(job->node, reader->data->columns->len);
    guint column = 0;
    json_object_iter member;
    json_object_object_foreachC(object, member) {
        if (find_column(reader, member.key, &column)) {
            node_set(job->node, column++, member.val);
        } else if (strcmp(member.key, NODE_KEY) == 0) {
            job->node->name = node_name(member.val);
        } else {
            job->newcomers = job->newcomers ? job->newcomers : json_object_new_object();
            json_object_object_add(job->newcomers, member.key, json_object_get(member.val));
        }
    }
    json_object_put(object);
}

static bool require_utf8(const Reader *reader, const ParseTask *job, const char *name,
                         GError **error) {
    return name == NULL || g_utf8_validate(name, -1, NULL) ||
           input_fail(error, reader->data->name, job->record.line,
                      "a name is not in UTF-8; save the file as UTF-8");
}

static bool add_newcomers(Reader *reader, const ParseTask *job, GError **error) {
    GPtrArray *columns = reader->data->columns;
    node_widen(job->node, columns->len + (guint)json_object_object_length(job->newcomers));
    json_object_iter member;
    json_object_object_foreachC(job->newcomers, member) {
        guint column = columns->len;
        if (!require_utf8(reader, job, member.key, error)) {
            return false;
        }
        if (!find_column(reader, member.key, &column)) {
            g_ptr_array_add(columns, g_strdup(member.key));
            g_hash_table_insert(reader->positions, columns->pdata[column],
                                g_memdup2(&column, sizeof column));
        }
        node_set(job->node, column, member.val);
    }
    job->node->width = columns->len;
    return true;
}

static bool add_node(Reader *reader, ParseTask *job, GError **error) {
    RawData *data = reader->data;
    if (job->error != NULL) {
        g_propagate_error(error, g_steal_pointer(&job->error));
        return false;
    }
    if (!require_utf8(reader, job, job->node->name, error) ||
        (job->newcomers != NULL && !add_newcomers(reader, job, error))) {
        return false;
    }
    g_ptr_array_add(data->nodes, g_steal_pointer(&job->node));
    if (data->nodes->len > RAW_DATA_NODE_LIMIT || data->columns->len > RAW_DATA_METRIC_LIMIT ||
        (guint64)data->nodes->len * data->columns->len > RAW_DATA_CELL_LIMIT) {
        return input_fail(error, data->name, job->record.line,
                          "%u nodes by %u metrics pass the limit of %d nodes, %d metrics or %d "
                          "values; split the file",
                          data->nodes->len, data->columns->len, RAW_DATA_NODE_LIMIT,
                          RAW_DATA_METRIC_LIMIT, RAW_DATA_CELL_LIMIT);
    }
    return true;
}

// Empty at the end of the file. A failure ends it, as a job, so that earlier lines' come first.
static GArray *read_batch(JsonRecords *records, guint most) {
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(ParseTask));
    g_array_set_clear_func(jobs, job_clear);
    for (size_t bytes = 0; jobs->len < most && bytes < BATCH_BYTES;) {
        ParseTask job = {.record.text = g_string_new(NULL)};
        bool read = json_records_next(records, &job.record, &job.error);
        if (read && job.record.text->len == 0) {
            job_clear(&job);
            break;
        }
        g_array_append_val(jobs, job);
        bytes += read ? job.record.text->len : BATCH_BYTES;
    }
    return jobs;
}

static bool add_batch(Reader *reader, GArray *jobs, GError **error) {
#pragma omp parallel for schedule(dynamic) if (jobs->len > 1)
    for (guint i = 0; i < jobs->len; i++) {
        ParseTask *job = &g_array_index(jobs, ParseTask, i);
        if (job->error == NULL) {
            parse_job(reader, job);
        }
    }
    for (guint i = 0; i < jobs->len; i++) {
        if (!add_node(reader, &g_array_index(jobs, ParseTask, i), error)) {
            return false;
        }
    }
    return interrupt_check(error);
}

RawData *raw_data_read(TextInput *input, GError **error) {
    g_autoptr(RawData) data = g_new(RawData, 1);
    *data = (RawData){.name = g_strdup(text_input_name(input)),
                      .columns = g_ptr_array_new_with_free_func(g_free),
                      .nodes = g_ptr_array_new_with_free_func(node_free)};
    g_autoptr(GHashTable) positions = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Reader reader = {data, positions};
    JsonRecords records = {.input = input};
    for (bool more = true; more;) {
        // The first node goes alone, as it brings most of the columns.
        g_autoptr(GArray) jobs = read_batch(&records, data->nodes->len == 0 ? 1 : BATCH_RECORDS);
        if (!add_batch(&reader, jobs, error)) {
            return NULL;
        }
        more = jobs->len > 0;
    }
    if (data->nodes->len == 0) {
        input_fail(error, data->name, 1, "the file is empty; write one JSON object for each node");
        return NULL;
    }
    for (guint i = 0; i < data->nodes->len; i++) {
        node_widen(data->nodes->pdata[i], data->columns->len);
    }
    return g_steal_pointer(&data);
}
