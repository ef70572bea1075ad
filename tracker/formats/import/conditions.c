#include "tracker/formats/import/conditions.h"

#include "base/text/redaction.h"
#include "base/text/text_list.h"
#include "tracker/formats/csv/csv_row.h"
#include "tracker/formats/text/number_reader.h"
#include "tracker/formats/text/visible_text.h"

#include <string.h>

// Keys whose values differ between repetitions of one thing.
#define INCIDENTAL                                                                                 \
    "run|runid|runno|runnumber|runstamp|iter*|rep|reps|repeat*|repetition*|trial*|round|attempt|"  \
    "sample*|seed|id|uuid|pid|tid|job*|date*|time|timestamp|committime|start*|end|ended|"          \
    "finished|note*|comment*|remark*|url|link|log*|message|error*|warning|panic"
// Headings of columns whose numbers say what was run.
#define SETTINGS                                                                                   \
    "n|np|nb|nx|ny|nz|size|problem*|input*|batch*|block*|grid*|tile*|dim*|length|width|height|"    \
    "elements|order|level|opt*|threads|nthreads|numthreads|omp*|ranks|nranks|procs|nprocs|"        \
    "processes|tasks|ntasks|cores|cpus|gpus|ngpus|workers|node*|host*|device*|gpu|version|"        \
    "release|precision|config*|label*|case"

enum {
    // Each set is a copy, so a log of nothing but `key: value` lines must not grow without end.
    MOST_CONDITIONS = 64,
    LONGEST_VALUE = 200,
};

struct ConditionSet {
    char *text;  // all of them, a line each
    GStrv pairs; // "key=value", sorted by key
};

struct Conditions {
    GTree *values; // by key
    GHashTable *sets;
    const ConditionSet *current;
    bool has_changed;    // since `current` was looked up
    GHashTable *telling; // "BENCHMARK\nKEY"
    GRegex *moment;      // compiled when it is first needed
};

struct ConditionSurvey {
    GHashTable *first;   // a place, a series and a key, to the pair that it had first
    GHashTable *telling; // as that of Conditions
};

static int compare_keys(gconstpointer left, gconstpointer right, G_GNUC_UNUSED gpointer data) {
    return strcmp(left, right);
}

static void set_free(gpointer data) {
    ConditionSet *set = data;
    g_free(set->text);
    g_strfreev(set->pairs);
    g_free(set);
}

Conditions *conditions_new(void) {
    Conditions *conditions = g_new(Conditions, 1);
    *conditions = (Conditions){
        .values = g_tree_new_full(compare_keys, NULL, g_free, g_free),
        .sets = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, set_free),
        .telling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return conditions;
}

void conditions_free(Conditions *conditions) {
    g_tree_unref(conditions->values);
    g_hash_table_unref(conditions->sets);
    g_hash_table_unref(conditions->telling);
    g_clear_pointer(&conditions->moment, g_regex_unref);
    g_free(conditions);
}

// A value that is too long for a name keeps its start, and a digest of the whole.
static char *plain_value(const char *value) {
    char *plain = g_strdelimit(visible_text(value), "\n", ' ');
    if (g_utf8_strlen(plain, -1) > LONGEST_VALUE) {
        redact_in_place(&plain, REDACT_NAME);
        g_autofree char *whole = plain;
        g_autofree char *start =
            g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), LONGEST_VALUE));
        plain = g_strdup_printf("%s…%08x", start, g_str_hash(whole));
    }
    return plain;
}

void conditions_set(Conditions *conditions, const char *key, const char *value) {
    g_autofree char *name = g_strdelimit(plain_value(key), "=", '_');
    g_autofree char *plain = plain_value(value != NULL ? value : "");
    const char *before = g_tree_lookup(conditions->values, name);
    if (g_str_equal(plain, before != NULL ? before : "") ||
        (before == NULL && g_tree_nnodes(conditions->values) >= MOST_CONDITIONS)) {
        return;
    }
    conditions->has_changed = true;
    if (*plain == '\0') {
        g_tree_remove(conditions->values, name);
    } else {
        g_tree_replace(conditions->values, g_steal_pointer(&name), g_steal_pointer(&plain));
    }
}

void conditions_set_label(Conditions *conditions, const char *key, const char *value) {
    if (conditions->moment == NULL) {
        conditions->moment = g_regex_new(
            "(?i)\\d:\\d\\d:\\d\\d|\\b\\d{4}-\\d\\d-\\d\\d[T ]\\d|^\\d{4}-\\d\\d-\\d\\d$|^1\\d{9}$|"
            "^[-+]?[\\d.,]++ ?(?:[mun]?s|\xC2\xB5s|sec\\w*+|%)$|"
            "^(?:run|iter\\w*?|trial|rep|repetition|round|attempt)[\\W_]*+\\d++$",
            G_REGEX_RAW, 0, NULL);
    }
    bool is_label =
        !csv_heading_is(key, INCIDENTAL) && !g_regex_match(conditions->moment, value, 0, NULL);
    conditions_set(conditions, key, is_label ? value : NULL);
}

// A number, perhaps with a unit or in hexadecimal.
static bool is_quantity(const char *cell) {
    const char *rest = cell + number_length(cell);
    return rest > cell && (g_str_has_prefix(cell, "0x") ||
                           rest[strspn(rest, G_CSET_a_2_z G_CSET_A_2_Z " %/")] == '\0');
}

void conditions_set_cell(Conditions *conditions, const char *heading, const char *cell) {
    DecimalMark mark = DECIMAL_UNSETTLED;
    double value = 0;
    NumberOutcome outcome = number_read(cell, &mark, &value);
    bool is_text = outcome == NUMBER_INVALID && !is_quantity(cell);
    const char *key = *heading != '\0' ? heading : "label";
    if (is_text || (outcome != NUMBER_MISSING && csv_heading_is(heading, SETTINGS))) {
        conditions_set_label(conditions, key, cell);
    } else if (g_tree_nnodes(conditions->values) > 0) {
        conditions_set(conditions, key, NULL);
    }
}

void conditions_clear(Conditions *conditions) {
    g_tree_unref(conditions->values);
    conditions->values = g_tree_new_full(compare_keys, NULL, g_free, g_free);
    conditions->current = NULL;
    conditions->has_changed = false;
}

static gboolean append_pair(gpointer key, gpointer value, gpointer data) {
    GString *text = data;
    g_string_append_printf(text, "%s%s=%s", text->len > 0 ? "\n" : "", (char *)key, (char *)value);
    return FALSE;
}

const ConditionSet *conditions_current(Conditions *conditions) {
    if (!conditions->has_changed) {
        return conditions->current;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    g_tree_foreach(conditions->values, append_pair, text);
    ConditionSet *set = g_hash_table_lookup(conditions->sets, text->str);
    if (set == NULL && text->len > 0) {
        set = g_new(ConditionSet, 1);
        *set = (ConditionSet){g_strdup(text->str), g_strsplit(text->str, "\n", -1)};
        g_hash_table_insert(conditions->sets, set->text, set);
    }
    conditions->has_changed = false;
    return conditions->current = set;
}

const char *const *conditions_pairs(const ConditionSet *set) {
    return set != NULL ? (const char *const *)set->pairs : NULL;
}

const ConditionSet *conditions_swap(Conditions *conditions, const ConditionSet *set) {
    const ConditionSet *before = conditions_current(conditions);
    conditions->current = set;
    return before;
}

static char *telling_key(const char *benchmark, const char *pair) {
    return g_strdup_printf("%s\n%.*s", benchmark, (int)strcspn(pair, "="), pair);
}

void conditions_tell_apart(Conditions *conditions, const char *benchmark, const ConditionSet *one,
                           const ConditionSet *other) {
    const ConditionSet *sets[] = {one, other};
    for (size_t i = 0; i < G_N_ELEMENTS(sets); i++) {
        const ConditionSet *opposite = sets[1 - i];
        for (GStrv pair = sets[i] != NULL ? sets[i]->pairs : NULL; pair && *pair; pair++) {
            if (opposite == NULL || !g_strv_contains((const char *const *)opposite->pairs, *pair)) {
                g_hash_table_add(conditions->telling, telling_key(benchmark, *pair));
            }
        }
    }
}

ConditionSurvey *condition_survey_new(void) {
    ConditionSurvey *survey = g_new(ConditionSurvey, 1);
    survey->first = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    survey->telling = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return survey;
}

void condition_survey_free(ConditionSurvey *survey) {
    g_hash_table_unref(survey->first);
    g_hash_table_unref(survey->telling);
    g_free(survey);
}

// A file that is silent on a condition differs from no other in it.
void condition_survey_note(ConditionSurvey *survey, const Run *run, const Series *series,
                           const ConditionSet *set) {
    g_autofree char *name = series_machine_key(run->machine->name, series->benchmark, series);
    g_autofree char *place = g_strconcat(run->commit->id, "\n", name, NULL);
    for (GStrv pair = set->pairs; *pair != NULL; pair++) {
        g_autofree char *key = telling_key(place, *pair);
        const char *first = g_hash_table_lookup(survey->first, key);
        if (first == NULL) {
            g_hash_table_insert(survey->first, g_steal_pointer(&key), g_strdup(*pair));
        } else if (!g_str_equal(first, *pair)) {
            g_hash_table_add(survey->telling, telling_key(series->benchmark, *pair));
        }
    }
}

bool conditions_are_in_name(const Series *series, const char *pair) {
    bool found = false;
    for (GStrv param = series->params; !found && *param != NULL; param++) {
        found = g_str_equal(*param, pair) || (**param == '_' && g_str_equal(*param + 1, pair));
    }
    return found;
}

static void add_param(Series *series, const char *pair) {
    g_autofree char *key = g_strndup(pair, strcspn(pair, "="));
    // The series may have a parameter of that name already.
    g_autofree char *param = g_strconcat(series_param(series, key) ? "_" : "", pair, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    text_list_add_all(builder, (const char *const *)series->params);
    g_strv_builder_add(builder, param);
    g_auto(GStrv) params = g_strv_builder_end(builder);
    g_auto(Series) plain = *series;
    series_init(series, plain.benchmark, plain.variant, (const char *const *)params, plain.metric,
                plain.index);
}

void conditions_add_to_name(Series *series, const char *pair) {
    if (!conditions_are_in_name(series, pair)) {
        add_param(series, pair);
    }
}

void conditions_name(const Conditions *conditions, const ConditionSurvey *survey,
                     const ConditionSet *set, Series *series) {
    for (GStrv pair = set != NULL ? set->pairs : NULL; pair != NULL && *pair != NULL; pair++) {
        g_autofree char *telling = telling_key(series->benchmark, *pair);
        if (g_hash_table_contains(conditions->telling, telling) ||
            (survey != NULL && g_hash_table_contains(survey->telling, telling))) {
            add_param(series, *pair);
        }
    }
}
