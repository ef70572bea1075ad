#include "tracker/formats/import/collector.h"

#include "tracker/formats/import/harness_series.h"
#include "tracker/formats/series/series_failure.h"
#include "tracker/formats/text/stored_unit.h"
#include "tracker/formats/text/visible_text.h"

#include <math.h>
#include <string.h>

// One series, over all the runs of the file.
typedef struct {
    Series series;
    char *unit;     // as stored
    bool has_value; // so far; a failure may not know the unit
    Better better;
    bool gates;
    guint first_line;
    guint run_number;               // in which the next three are valid
    Measurement *measurement;       // that was used last
    const ConditionSet *conditions; // of that
    GHashTable *measurements;       // by ConditionSet; NULL while there is only one
} Gathered;

struct CollectorSlot {
    Gathered *gathered;
    StoredUnit conversion;
    guint line; // of the label that was looked up last; 0 for the line being read
};

struct Collector {
    const TextInput *input;
    ImportSink *sink;
    Run *run;
    guint run_number;     // from 1
    GHashTable *slots;    // by a label's text, so that a repeated label allocates nothing
    GHashTable *gathered; // by Series
    GPtrArray *apart;     // Gathered that came from a store, and are in no table
    GPtrArray *expected;  // Measurements of the run
    Conditions *conditions;
    Conditions *work;        // those that are parameters of every label
    GHashTable *taken_under; // a Measurement of the run to its ConditionSet, if it has one
    GHashTable *causes;      // a Measurement of the run to why it failed
    GHashTable *foreseen;    // a place and a series to its first ConditionSet
    GString *key;
    bool gave_a_run;
    guint missing_count;
    guint first_missing_line;
    char *first_missing;
};

static void gathered_free(gpointer data) {
    Gathered *gathered = data;
    series_clear(&gathered->series);
    g_free(gathered->unit);
    g_clear_pointer(&gathered->measurements, g_hash_table_unref);
    g_free(gathered);
}

Collector *collector_new(const TextInput *input, ImportSink *sink) {
    Collector *collector = g_new(Collector, 1);
    *collector = (Collector){
        .input = input,
        .sink = sink,
        .run_number = 1,
        .slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .gathered = g_hash_table_new_full(series_hash, series_equal, NULL, gathered_free),
        .apart = g_ptr_array_new_with_free_func(gathered_free),
        .expected = g_ptr_array_new(),
        .conditions = conditions_new(),
        .work = conditions_new(),
        .taken_under = g_hash_table_new(NULL, NULL),
        .causes = g_hash_table_new_full(NULL, NULL, NULL, g_free),
        .foreseen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .key = g_string_new(NULL),
    };
    return collector;
}

void collector_free(Collector *collector) {
    run_free(collector->run);
    g_hash_table_unref(collector->slots);
    g_hash_table_unref(collector->gathered);
    g_ptr_array_unref(collector->apart);
    g_ptr_array_unref(collector->expected);
    conditions_free(collector->conditions);
    conditions_free(collector->work);
    g_hash_table_unref(collector->taken_under);
    g_hash_table_unref(collector->causes);
    g_hash_table_unref(collector->foreseen);
    g_string_free(collector->key, TRUE);
    g_free(collector->first_missing);
    g_free(collector);
}

static guint line_or_current(const Collector *collector, guint line) {
    return line != 0 ? line : MAX(text_input_line_number(collector->input), 1);
}

void collector_warn(Collector *collector, guint line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(collector->sink->warnings,
                    g_strdup_printf("%s:%u: %s", text_input_name(collector->input),
                                    line_or_current(collector, line), message));
}

void collector_doubt_end(Collector *collector, guint line) {
    const TextInput *input = collector->input;
    if (text_input_ended_in_line(input) && line == text_input_line_number(input)) {
        collector_warn(
            collector, line,
            "the file ends in a number, with no line end; check that it was not cut off");
    }
}

Run *collector_run(Collector *collector) {
    if (collector->run == NULL) {
        collector->run = import_sink_new_run(collector->sink, NULL);
    }
    return collector->run;
}

Conditions *collector_conditions(Collector *collector) {
    return collector->conditions;
}

const char *const *collector_conditions_of(const Collector *collector,
                                           const Measurement *measurement) {
    return conditions_pairs(g_hash_table_lookup(collector->taken_under, measurement));
}

void collector_set_work(Collector *collector, const char *key, const char *value) {
    bool is_defined = g_strcmp0(collector->sink->benchmark, HARNESS_UNNAMED) == 0;
    conditions_set(is_defined ? collector->conditions : collector->work, key, value);
}

void collector_clear_conditions(Collector *collector) {
    conditions_clear(collector->conditions);
    conditions_clear(collector->work);
}

// Only now is it known which conditions differ.
static void settle_names(const Collector *collector, Run *run) {
    guint count = g_hash_table_size(collector->taken_under) + g_hash_table_size(collector->causes);
    for (guint i = 0; run != NULL && count > 0 && i < run->measurements->len; i++) {
        Measurement *measurement = run->measurements->pdata[i];
        const ConditionSet *set = g_hash_table_lookup(collector->taken_under, measurement);
        const char *cause = g_hash_table_lookup(collector->causes, measurement);
        ConditionSurvey *survey = collector->sink->survey;
        if (set != NULL && survey != NULL) {
            condition_survey_note(survey, run, &measurement->series, set);
        }
        if (set != NULL) {
            conditions_name(collector->conditions, survey, set, &measurement->series);
        }
        if (cause != NULL) {
            series_failure_set(run, &measurement->series, cause);
        }
    }
    g_hash_table_remove_all(collector->causes);
}

bool collector_end_run(Collector *collector, GError **error) {
    g_autoptr(Run) run = g_steal_pointer(&collector->run);
    collector->run_number++;
    settle_names(collector, run);
    if (run == NULL || run->measurements->len == 0) {
        return true;
    }
    while (collector->expected->len > 0) {
        Measurement *expected = g_ptr_array_remove_index_fast(collector->expected, 0);
        if (expected->status == STATUS_OK && expected->samples->len == 0) {
            expected->status = STATUS_NO_VALUE;
        }
    }
    collector->gave_a_run = true;
    collector->sink->collector = collector;
    bool taken = collector->sink->take(collector->sink, run, error);
    collector->sink->collector = NULL;
    g_hash_table_remove_all(collector->taken_under);
    return taken;
}

bool collector_finish(Collector *collector, GError **error) {
    if (!collector_end_run(collector, error)) {
        return false;
    }
    if (!collector->gave_a_run) {
        return input_fail(error, text_input_name(collector->input),
                          line_or_current(collector, collector->first_missing_line),
                          "there are no results in the file; check that the program which wrote "
                          "it ran to its end");
    }
    if (collector->first_missing != NULL) {
        g_autofree char *others = g_strdup_printf(" (%u values in all)", collector->missing_count);
        collector_warn(collector, collector->first_missing_line,
                       "a value of %s is missing, and is left out%s", collector->first_missing,
                       collector->missing_count > 1 ? others : "");
    }
    return true;
}

// Each part follows its length, so that no text can pass for two parts.
static void append_key_part(GString *key, const char *part) {
    size_t length = part != NULL ? strlen(part) : 0;
    size_t rest = length;
    do {
        g_string_append_c(key, (char)('0' + rest % 10));
        rest /= 10;
    } while (rest > 0);
    g_string_append_c(key, ':');
    g_string_append_len(key, part != NULL ? part : "", (gssize)length);
}

static void write_key(GString *key, const Label *label, const ConditionSet *work) {
    const char *parts[] = {label->benchmark, label->variant, label->metric, label->index,
                           label->unit};
    g_string_truncate(key, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        append_key_part(key, parts[i]);
    }
    for (const char *const *param = label->params; param != NULL && *param != NULL; param++) {
        append_key_part(key, *param);
    }
    if (work != NULL) {
        g_string_append_printf(key, "work%p,", (const void *)work);
    }
    if (label->as_stored) {
        g_string_append_printf(key, "stored%d%d,", (int)label->better, (int)label->gates);
    }
    for (int rest = label->threads; rest > 0; rest /= 10) {
        g_string_append_c(key, (char)('0' + rest % 10));
    }
}

// What comes from a store keeps the name that it has there.
static char *name_part(const Label *label, const char *text) {
    return text == NULL || label->as_stored ? g_strdup(text) : visible_text(text);
}

static void init_series(Series *series, const Label *label, const Collector *collector) {
    const ImportSink *sink = collector->sink;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const char *const *pair = conditions_pairs(conditions_current(collector->work));
         pair != NULL && *pair != NULL; pair++) {
        g_strv_builder_add(builder, *pair);
    }
    for (const char *const *param = label->params; param != NULL && *param != NULL; param++) {
        if (label->threads <= 0 || !g_str_has_prefix(*param, "threads=")) {
            g_autofree char *plain = name_part(label, *param);
            g_strv_builder_add(builder, plain);
        }
    }
    if (label->threads > 0) {
        g_autofree char *threads = g_strdup_printf("threads=%d", label->threads);
        g_strv_builder_add(builder, threads);
    }
    g_auto(GStrv) params = g_strv_builder_end(builder);
    const char *unnamed = sink->benchmark != NULL ? sink->benchmark : "imported";
    g_autofree char *benchmark = name_part(label, label->benchmark);
    g_autofree char *variant = name_part(label, label->variant);
    g_autofree char *metric = name_part(label, label->metric);
    g_autofree char *index = name_part(label, label->index);
    series_init(series, benchmark != NULL && *benchmark != '\0' ? benchmark : unnamed, variant,
                (const char *const *)params, metric, index);
}

static Gathered *gather(Collector *collector, const Label *label) {
    g_auto(Series) series = {0};
    init_series(&series, label, collector);
    Gathered *gathered =
        label->as_stored ? NULL : g_hash_table_lookup(collector->gathered, &series);
    bool is_new = gathered == NULL;
    if (is_new) {
        gathered = g_new(Gathered, 1);
        *gathered = (Gathered){.series = series, .gates = label->gates};
        series = (Series){0};
    }
    if (is_new && label->as_stored) {
        g_ptr_array_add(collector->apart, gathered);
    } else if (is_new) {
        g_hash_table_insert(collector->gathered, &gathered->series, gathered);
    }
    const char *unit = label->unit != NULL ? label->unit : "";
    if (is_new || !gathered->has_value) {
        record_set_text(&gathered->unit, label->as_stored ? unit : stored_unit_for(unit).name);
        gathered->better =
            label->infers_better ? stored_unit_better(unit, label->metric) : label->better;
        gathered->first_line = line_or_current(collector, label->line);
    }
    return gathered;
}

static bool find_conversion(const Collector *collector, const Label *label, Gathered *gathered,
                            StoredUnit *conversion, GError **error) {
    const char *unit = label->unit != NULL ? label->unit : "";
    *conversion = label->as_stored ? (StoredUnit){unit, 1, 1} : stored_unit_for(unit);
    if (gathered->has_value && strcmp(conversion->name, gathered->unit) != 0 &&
        !stored_unit_between(unit, gathered->unit, conversion)) {
        g_autofree char *name = series_name(&gathered->series);
        return input_fail(error, text_input_name(collector->input),
                          line_or_current(collector, label->line),
                          "%s is in '%s' here but in '%s' on line %u; give the two different names",
                          name, unit, gathered->unit, gathered->first_line);
    }
    if (!gathered->has_value && gathered->run_number == collector->run_number) {
        record_set_text(&gathered->measurement->unit, gathered->unit);
        gathered->measurement->better = gathered->better;
    }
    gathered->has_value = true;
    conversion->name = gathered->unit;
    return true;
}

CollectorSlot *collector_slot(Collector *collector, const Label *label, GError **error) {
    write_key(collector->key, label, conditions_current(collector->work));
    CollectorSlot *slot = g_hash_table_lookup(collector->slots, collector->key->str);
    if (slot == NULL) {
        CollectorSlot found = {.gathered = gather(collector, label)};
        if (!find_conversion(collector, label, found.gathered, &found.conversion, error)) {
            return NULL;
        }
        slot = g_memdup2(&found, sizeof found);
        g_hash_table_insert(collector->slots, g_strdup(collector->key->str), slot);
    }
    slot->line = label->line;
    return slot;
}

guint collector_line_of(const Collector *collector, const Series *series) {
    const Gathered *gathered = g_hash_table_lookup(collector->gathered, series);
    return gathered != NULL ? gathered->first_line : 0;
}

void collector_foresee(Collector *collector, const char *place, const Label *label) {
    const ConditionSet *set = conditions_current(collector->conditions);
    g_auto(Series) series = {0};
    init_series(&series, label, collector);
    g_autofree char *key = series_machine_key(place, series.benchmark, &series);
    gpointer first = NULL;
    if (!g_hash_table_lookup_extended(collector->foreseen, key, NULL, &first)) {
        g_hash_table_insert(collector->foreseen, g_steal_pointer(&key), (gpointer)set);
    } else if (first != set) {
        conditions_tell_apart(collector->conditions, series.benchmark, first, set);
    }
}

// Puts the series' measurement aside, and takes up the one under `set`, if the run has that.
static void change_conditions(const Collector *collector, Gathered *gathered,
                              const ConditionSet *set) {
    conditions_tell_apart(collector->conditions, gathered->series.benchmark, gathered->conditions,
                          set);
    if (gathered->measurements == NULL) {
        gathered->measurements = g_hash_table_new(NULL, NULL);
    }
    g_hash_table_insert(gathered->measurements, (gpointer)gathered->conditions,
                        gathered->measurement);
    gathered->measurement = g_hash_table_lookup(gathered->measurements, set);
}

static Measurement *measurement_of(Collector *collector, Gathered *gathered) {
    const ConditionSet *set = conditions_current(collector->conditions);
    if (gathered->run_number != collector->run_number) {
        gathered->run_number = collector->run_number;
        gathered->measurement = NULL;
        g_clear_pointer(&gathered->measurements, g_hash_table_unref);
    } else if (set != gathered->conditions) {
        change_conditions(collector, gathered, set);
    }
    gathered->conditions = set;
    if (gathered->measurement == NULL) {
        gathered->measurement = run_add_measurement(collector_run(collector), &gathered->series,
                                                    gathered->unit, gathered->better);
        gathered->measurement->gates = gathered->gates;
        if (set != NULL) {
            g_hash_table_insert(collector->taken_under, gathered->measurement, (gpointer)set);
        }
    }
    return gathered->measurement;
}

static void count_missing(Collector *collector, const Series *series, guint line) {
    if (collector->missing_count++ == 0) {
        collector->first_missing = series_name(series);
        collector->first_missing_line = line_or_current(collector, line);
    }
}

void collector_miss(Collector *collector, const Label *label, guint line) {
    g_auto(Series) series = {0};
    if (collector->missing_count == 0) {
        init_series(&series, label, collector);
    }
    count_missing(collector, &series, line);
}

void collector_skip(Collector *collector, const Label *label) {
    GPtrArray *skipped = collector->sink->skipped;
    collector_miss(collector, label, label->line);
    if (skipped != NULL &&
        (skipped->len == 0 || !g_str_equal(skipped->pdata[skipped->len - 1], label->benchmark))) {
        g_ptr_array_add(skipped, g_strdup(label->benchmark));
    }
}

void collector_expect(Collector *collector, const Label *label) {
    g_ptr_array_add(collector->expected, measurement_of(collector, gather(collector, label)));
}

Measurement *collector_add_to(Collector *collector, CollectorSlot *slot, double value) {
    double stored = stored_unit_convert(&slot->conversion, value);
    if (!isfinite(stored)) {
        count_missing(collector, &slot->gathered->series, slot->line);
        return NULL;
    }
    Measurement *measurement = measurement_of(collector, slot->gathered);
    if (measurement->status != STATUS_OK) {
        return NULL;
    }
    g_array_append_val(measurement->samples, stored);
    return measurement;
}

Measurement *collector_add_at(Collector *collector, CollectorSlot *slot, double value,
                              const int64_t *time_us) {
    Measurement *measurement = collector_add_to(collector, slot, value);
    if (measurement != NULL && time_us != NULL && measurement->samples->len == 1) {
        measurement->times_us = g_array_new(FALSE, FALSE, sizeof(int64_t));
    }
    if (measurement != NULL && measurement->times_us != NULL && time_us != NULL) {
        g_array_append_val(measurement->times_us, *time_us);
    } else if (measurement != NULL) {
        g_clear_pointer(&measurement->times_us, g_array_unref);
    }
    return measurement;
}

bool collector_add(Collector *collector, const Label *label, double value, GError **error) {
    // What is missing has no unit to clash with another.
    if (!isfinite(value)) {
        collector_miss(collector, label, label->line);
        return true;
    }
    CollectorSlot *slot = collector_slot(collector, label, error);
    if (slot != NULL) {
        collector_add_at(collector, slot, value, label->time_us);
    }
    return slot != NULL;
}

bool collector_fail(Collector *collector, const Label *label, Status status, const char *cause,
                    GError **error) {
    // A failure from elsewhere may not know the unit, which a slot would hold it to.
    const CollectorSlot *slot = label->as_stored ? collector_slot(collector, label, error) : NULL;
    if (label->as_stored && slot == NULL) {
        return false;
    }
    Measurement *measurement =
        measurement_of(collector, slot != NULL ? slot->gathered : gather(collector, label));
    measurement->status = measurement->status == STATUS_WRONG ? STATUS_WRONG : status;
    g_array_set_size(measurement->samples, 0);
    g_clear_pointer(&measurement->times_us, g_array_unref);
    if (cause != NULL) {
        g_hash_table_insert(collector->causes, measurement, g_strdup(cause));
    }
    return true;
}
