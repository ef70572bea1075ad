// SuperBench's raw data. Each node is a machine, with one run.
#include "tracker/formats/import/importer.h"
#include "tracker/formats/superbench/raw_data.h"
#include "tracker/formats/superbench/superbench_metric.h"

#include <math.h>

// In the first object, before anything is nested: a key like `benchmark/metric` with a number.
static bool detect(const char *head) {
    return g_regex_match_simple("\\A[\\s[]*+\\{(?:\"[^\"]*+\"|[^{}\"]++)*?"
                                "\"[^\"/]++/[^\"]++\"\\s*:\\s*(?:[-0-9]|NaN|Infinity|null)",
                                head, G_REGEX_RAW, 0);
}

// Cells of one kind that cannot be stored as numbers.
typedef struct {
    guint count;
    guint first_line;
    const char *first_metric;
} SkippedCells;

static void note_oddity(SkippedCells *skipped, const RawNode *node, const char *metric) {
    if (skipped->count++ == 0) {
        *skipped = (SkippedCells){1, node->line, metric};
    }
}

static void warn_of(const SkippedCells *skipped, const RawData *data, const char *fate,
                    ImportSink *sink) {
    if (skipped->count > 0) {
        g_autofree char *others = g_strdup_printf(" (%u values in all)", skipped->count);
        g_ptr_array_add(sink->warnings, g_strdup_printf("%s:%u: %s %s%s", data->name,
                                                        skipped->first_line, skipped->first_metric,
                                                        fate, skipped->count > 1 ? others : ""));
    }
}

static bool read_nodes(const RawData *data, ImportSink *sink, GError **error) {
    const char *const *metrics = raw_data_columns(data);
    SkippedCells texts = {0};
    SkippedCells infinities = {0};
    for (guint i = 0; i < data->nodes->len; i++) {
        const RawNode *node = data->nodes->pdata[i];
        g_autoptr(Run) run = import_sink_new_run(sink, node->name);
        record_set_text(&run->host, node->name != NULL ? node->name : "");
        for (guint column = 0; column < node->width; column++) {
            double value = node->values[column];
            if (node->kinds[column] == RAW_TEXT || isinf(value)) {
                note_oddity(isinf(value) ? &infinities : &texts, node, metrics[column]);
            }
            if (!isnan(value)) {
                superbench_add_measurement(run, metrics[column], value);
            }
        }
        // A node that reported nothing must not drop out of the fleet.
        if (run->measurements->len == 0) {
            superbench_add_measurement(run, "superbench/results", NAN);
        }
        if (!sink->take(sink, run, error)) {
            return false;
        }
    }
    warn_of(&texts, data, "is text, and is left out", sink);
    warn_of(&infinities, data, "is infinite, and counts as a failure", sink);
    return true;
}

static bool read_file(TextInput *input, ImportSink *sink, GError **error) {
    g_autoptr(RawData) data = raw_data_read(input, error);
    // The summary that SuperBench leaves in each node's own folder does not name the node.
    if (data == NULL || (data->nodes->len > 1 && !raw_data_require_names(data, error))) {
        return false;
    }
    if (data->columns->len == 0) {
        return input_fail(error, data->name, 1,
                          "there are no metrics; write them as \"benchmark/metric\": NUMBER");
    }
    return read_nodes(data, sink, error);
}

const Importer superbench_importer = {
    .name = "superbench",
    .summary = "SuperBench's results-summary.jsonl; each node is a machine",
    .detect = detect,
    .read = read_file,
    .keeps_units = true,
};
