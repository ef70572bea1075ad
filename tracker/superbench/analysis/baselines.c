#include "tracker/superbench/analysis/baselines.h"

#include "tracker/formats/superbench/python_number.h"
#include "tracker/superbench/analysis/groups.h"
#include "tracker/superbench/analysis/samples.h"

#include <math.h>
#include <string.h>

// In an earlier file, asks for the baseline to be computed again.
#define RECOMPUTE (-1.0)
// A fifth of the usual threshold.
#define ROUNDING_WORTH_A_WARNING 0.01

typedef struct {
    const BaselineRequest *request;
    FleetBaselines *result;
    GHashTable *written;       // the entries' names
    double worst_rounding;     // as a fraction
    const char *worst_rounded; // its metric
} Writing;

static void entry_clear(gpointer data) {
    g_free(((BaselineEntry *)data)->metric);
    g_free(((BaselineEntry *)data)->json);
}

void fleet_baselines_free(FleetBaselines *baselines) {
    g_array_unref(baselines->entries);
    g_ptr_array_unref(baselines->warnings);
    g_free(baselines);
}

// `sample` is NULL for an entry of the earlier file.
static void add_entry(const Writing *writing, const char *metric, const char *json,
                      const Sample *sample) {
    BaselineEntry entry = {.metric = g_strdup(metric),
                           .json = g_strdup(json),
                           .computed = sample != NULL,
                           .value_count = sample != NULL ? sample->values->len : 0,
                           .dropped_count = sample != NULL ? sample->dropped_count : 0};
    g_array_append_val(writing->result->entries, entry);
    g_hash_table_add(writing->written, entry.metric);
}

static void warn_of_no_mean(const Writing *writing, const Sample *sample) {
    g_autofree char *emptied = g_strdup_printf(
        "rule '%s' drops every value of it; loosen the rule, or split the fleet by its hardware",
        sample->dropped_count > 0 ? sample->judged_by : "");
    g_ptr_array_add(writing->result->warnings,
                    g_strdup_printf("%s gets no baseline, as %s", sample->name,
                                    sample->values->len > 0     ? "a value of it is infinite"
                                    : sample->dropped_count > 0 ? emptied
                                                                : "no node has a value for it"));
}

static void add_computed(Writing *writing, const Sample *sample) {
    double mean = group_mean(sample->values);
    if (!isfinite(mean)) {
        warn_of_no_mean(writing, sample);
        return;
    }
    // SuperBench rounds neither a fingerprint nor the mean of a table of integers.
    bool exact = strstr(sample->name, "deterministic") != NULL ||
                 (sample->whole && sample->dropped_count == 0);
    char text[PYTHON_NUMBER_SIZE];
    const char *json = exact ? python_number_repr(mean, text)
                             : python_number_rounded_text(mean, writing->request->decimals, text);
    add_entry(writing, sample->name, json, sample);
    double rounding = fabs(g_ascii_strtod(json, NULL) / mean - 1);
    if (rounding > writing->worst_rounding) {
        writing->worst_rounding = rounding;
        writing->worst_rounded = sample->name;
    }
}

static void add_sample(Writing *writing, const Sample *sample) {
    const BaselineFile *earlier = writing->request->earlier;
    double kept = earlier != NULL ? baseline_file_lookup(earlier, sample->name) : NAN;
    char text[PYTHON_NUMBER_SIZE];
    if (isnan(kept) || kept == RECOMPUTE) {
        add_computed(writing, sample);
    } else if (!json_object_object_get_ex(baseline_file_entries(earlier), sample->name, NULL)) {
        // A wider entry covers it, which SuperBench heeds only under diagnosis rules.
        if (writing->request->diagnosis_rules != NULL) {
            add_entry(writing, sample->name, python_number_repr(kept, text), NULL);
        } else {
            add_computed(writing, sample);
        }
    }
}

static void add_earlier(const Writing *writing) {
    const BaselineFile *earlier = writing->request->earlier;
    json_object_iter member;
    json_object_object_foreachC(baseline_file_entries(earlier), member) {
        if (g_hash_table_contains(writing->written, member.key)) {
            continue;
        }
        double number = baseline_file_lookup(earlier, member.key);
        char text[PYTHON_NUMBER_SIZE];
        bool as_read = isnan(number) || json_object_is_type(member.val, json_type_int);
        add_entry(writing, member.key,
                  as_read ? json_object_to_json_string(member.val)
                          : python_number_repr(number, text),
                  NULL);
    }
}

static gint compare_entries(gconstpointer left, gconstpointer right) {
    return strcmp(((const BaselineEntry *)left)->metric, ((const BaselineEntry *)right)->metric);
}

FleetBaselines *fleet_baselines_new(const BaselineRequest *request, GError **error) {
    g_autoptr(FleetBaselines) result = g_new(FleetBaselines, 1);
    *result = (FleetBaselines){g_array_new(FALSE, FALSE, sizeof(BaselineEntry)),
                               g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(result->entries, entry_clear);
    g_autoptr(GPtrArray) samples =
        samples_collect(request->data, request->summary_rules, result->warnings, error);
    if (samples == NULL) {
        return NULL;
    }
    if (request->diagnosis_rules != NULL) {
        samples_drop_outliers(samples, request->diagnosis_rules, result->warnings);
    }
    g_autoptr(GHashTable) written = g_hash_table_new(g_str_hash, g_str_equal);
    Writing writing = {.request = request, .result = result, .written = written};
    for (guint i = 0; i < samples->len; i++) {
        add_sample(&writing, samples->pdata[i]);
    }
    if (request->earlier != NULL) {
        add_earlier(&writing);
    }
    if (writing.worst_rounding > ROUNDING_WORTH_A_WARNING) {
        g_ptr_array_add(result->warnings,
                        g_strdup_printf("rounding moves the baseline of %s by %.1f%%; keep more "
                                        "digits with --decimal-place-value 4",
                                        writing.worst_rounded, writing.worst_rounding * 100));
    }
    g_array_sort(result->entries, compare_entries);
    return g_steal_pointer(&result);
}
