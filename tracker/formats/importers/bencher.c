// The Bencher Metric Format: {benchmark: {measure: {value, lower_value, upper_value}}}.
#include "tracker/formats/import/json_document.h"
#include "tracker/formats/text/stored_unit.h"

#include <math.h>
#include <string.h>

#define KEY "\\s*+\"(?:[^\"\\\\]++|\\\\.)*+\"\\s*+:\\s*+"

static bool detect(const char *head) {
    return text_has(head, "\\A\\s*+\\{" KEY "\\{" KEY
                          "\\{\\s*+\"(?:lower_|upper_)?value\"\\s*+:\\s*+[^{[]");
}

// The file has no units. These are the ones of Bencher's built-in measures.
static const char *unit_of(const char *measure) {
    static const char *const units[][2] = {{"latency", "ns"},    {"throughput", "ops/s"},
                                           {"build-time", "s"},  {"file-size", "B"},
                                           {"total-bytes", "B"}, {"estimated-cycles", "cycles"}};
    g_autofree char *slug = g_strdelimit(g_ascii_strdown(measure, -1), " _", '-');
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (strcmp(units[i][0], slug) == 0) {
            return units[i][1];
        }
    }
    return "";
}

static bool read_measure(JsonDocument *document, Label label, json_object *measure,
                         GError **error) {
    static const char *const bounds[][2] = {{"lower_value", "_lower"}, {"upper_value", "_upper"}};
    label.line = json_document_seek(document, "value");
    if (!json_object_object_get_ex(measure, "value", NULL)) {
        return input_fail(error, document->name, label.line,
                          "%s of %s has no \"value\"; write {\"value\": NUMBER}", label.metric,
                          label.benchmark);
    }
    label.unit = unit_of(label.metric);
    label.better = stored_unit_better(label.unit, label.metric);
    bool added =
        collector_add(document->collector, &label, json_member_number(measure, "value"), error);
    for (size_t i = 0; added && i < G_N_ELEMENTS(bounds); i++) {
        g_autofree char *metric = g_strconcat(label.metric, bounds[i][1], NULL);
        Label bound = label;
        bound.metric = metric;
        bound.gates = false;
        double value = json_member_number(measure, bounds[i][0]);
        added = isnan(value) || collector_add(document->collector, &bound, value, error);
    }
    return added;
}

static bool read_benchmark(JsonDocument *document, const char *name, GError **error) {
    json_object *measures =
        json_document_require(document, document->root, name, json_type_object, error);
    if (measures == NULL) {
        return false;
    }
    json_object_object_foreach(measures, metric, measure) {
        Label label = {.benchmark = name, .metric = metric, .gates = true};
        if (!read_measure(document, label, measure, error)) {
            return false;
        }
    }
    return true;
}

static bool read_document(JsonDocument *document, GError **error) {
    json_object_iter member;
    json_object_object_foreachC(document->root, member) {
        if (!read_benchmark(document, member.key, error)) {
            return false;
        }
    }
    return true;
}

static bool read_file(TextInput *input, ImportSink *sink, GError **error) {
    return json_document_import(input, sink, NULL, read_document, error);
}

const Importer bencher_importer = {
    .name = "bencher",
    .summary = "The Bencher Metric Format (BMF JSON)",
    .detect = detect,
    .read = read_file,
};
