#include "tracker/report/gpu_report.h"

#include "base/text/units.h"
#include "tracker/report/summary/verdicts.h"
#include "tracker/report/text/table.h"
#include "tracker/rules/gpu/gpu_cards.h"

#include <math.h>
#include <string.h>

enum {
    CARDS_IN_TABLE = 8
};

// Counts and return codes stay whole.
static char *format_number(double value) {
    return value == floor(value) ? g_strdup_printf("%.15g", value) : units_format(value, "");
}

static char *format_value(const Measurement *measurement) {
    double value = gpu_value(measurement);
    if (measurement == NULL || measurement->status != STATUS_OK) {
        return g_strdup(measurement == NULL ? "-" : status_class(measurement->status));
    }
    if (strcmp(measurement->series.metric, "gpu_throttle_reasons") == 0 && value >= 0 &&
        value <= G_MAXUINT) {
        return g_strdup_printf("0x%x", (guint)value);
    }
    return format_number(value);
}

// A card that falls behind its siblings is marked at the figure that the fraction comes from.
static bool is_about(const VerdictRow *row, const Series *series) {
    bool of_siblings = strcmp(row->series.benchmark, SIBLINGS_BENCHMARK) == 0;
    const char *suffix = strrchr(series->metric, '_');
    g_autofree char *stem = g_strndup(series->metric, suffix ? suffix - series->metric : 0);
    return of_siblings ? strcmp(row->series.index, series->index) == 0 &&
                             strcmp(row->series.metric, stem) == 0
                       : series_equal(&row->series, series);
}

static Tone tone_of(const Measurement *measurement, const Summary *summary) {
    if (measurement == NULL || measurement->status != STATUS_OK) {
        return measurement == NULL ? TONE_FAINT : TONE_BAD;
    }
    for (guint i = 0; i < summary->rows->len; i++) {
        const VerdictRow *row = summary->rows->pdata[i];
        if (row->verdict == VERDICT_REGRESSED && is_about(row, &measurement->series)) {
            return verdict_row_blocks(row) ? TONE_BAD : TONE_CAUTION;
        }
    }
    return TONE_PLAIN;
}

// One Measurement for each metric that any card has, by benchmark and then in order of arrival.
static GPtrArray *list_metrics(const Run *run) {
    static const char *const benchmarks[] = {"kernel-launch", "mem-bw", "gemm-flops", "monitor"};
    GPtrArray *examples = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(benchmarks); i++) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint j = 0; j < run->measurements->len; j++) {
            Measurement *measurement = run->measurements->pdata[j];
            if (strcmp(measurement->series.benchmark, benchmarks[i]) == 0 &&
                g_hash_table_add(seen, measurement->series.metric)) {
                g_ptr_array_add(examples, measurement);
            }
        }
    }
    return examples;
}

static Table *table_for_cards(int first, int end) {
    g_autoptr(GPtrArray) headings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headings, g_strdup("metric"));
    g_ptr_array_add(headings, g_strdup("unit"));
    for (int card = first; card < end; card++) {
        g_ptr_array_add(headings, g_strdup_printf(">GPU %d", card));
    }
    g_ptr_array_add(headings, NULL);
    return table_new((const char *const *)headings->pdata);
}

static void render_figures(const Run *run, const Summary *summary, int first,
                           const Terminal *terminal, GString *out) {
    int end = MIN(first + CARDS_IN_TABLE, gpu_card_count(run));
    g_autoptr(Table) table = table_for_cards(first, end);
    g_autoptr(GPtrArray) metrics = list_metrics(run);
    for (guint i = 0; i < metrics->len; i++) {
        const Measurement *example = metrics->pdata[i];
        g_autofree char *name =
            g_strconcat(example->series.benchmark, "/", example->series.metric, NULL);
        table_add(table, TONE_PLAIN, name);
        table_add(table, TONE_FAINT, example->unit);
        for (int card = first; card < end; card++) {
            const Measurement *measurement = gpu_card_measurement(run, card, name);
            table_take(table, tone_of(measurement, summary), format_value(measurement));
        }
    }
    g_string_append_c(out, '\n');
    table_render(table, terminal, out);
}

static const char *text_or_nothing(const Run *run, int card, const char *name) {
    const char *text = gpu_card_text(run, card, name);
    return text != NULL ? text : "";
}

static void render_cards(const Run *run, const Terminal *terminal, GString *out) {
    const char *driver = g_hash_table_lookup(run->details, "gpu/driver");
    terminal_appendf(out, terminal, TONE_STRONG, "GPUs of %s", run->host);
    terminal_appendf(out, terminal, TONE_FAINT, "%s%s", driver ? "  driver " : "",
                     driver ? driver : "");
    g_string_append_c(out, '\n');
    g_autoptr(Table) table = table_new((const char *const[]){"", "", "", "", NULL});
    for (int card = 0; card < gpu_card_count(run); card++) {
        table_take(table, TONE_PLAIN, g_strdup_printf("GPU %d", card));
        table_add(table, TONE_PLAIN, text_or_nothing(run, card, "gpu/name"));
        table_add(table, TONE_FAINT, text_or_nothing(run, card, "gpu/pci_bus_id"));
        table_add(table, TONE_FAINT, text_or_nothing(run, card, "gpu/uuid"));
    }
    table_render(table, terminal, out);
}

static void add_finding(Table *table, const VerdictRow *row) {
    bool fails = verdict_row_blocks(row) || row->verdict == VERDICT_FAILED;
    const char *violation = fails ? "violated" : "warning";
    table_add(table, fails ? TONE_BAD : TONE_CAUTION,
              row->verdict == VERDICT_REGRESSED ? violation : verdict_name(row->verdict));
    table_add(table, TONE_PLAIN, row->name);
    table_take(table, TONE_PLAIN, format_number(row->head));
    table_take(table, TONE_PLAIN, units_format_change(row->change));
    table_add(table, TONE_FAINT, strcmp(row->rule, THRESHOLD_RULE) != 0 ? row->rule : "");
    g_autoptr(GPtrArray) remarks = verdicts_remarks(row);
    if (row->verdict == VERDICT_REGRESSED &&
        strcmp(row->series.benchmark, SIBLINGS_BENCHMARK) == 0) {
        g_ptr_array_add(remarks, g_strdup_printf("GPU %s has %.0f%% of the speed of its siblings",
                                                 row->series.index, 100 * row->head));
    }
    for (guint i = 0; i < remarks->len; i++) {
        table_add_note(table, TONE_FAINT, remarks->pdata[i]);
    }
}

static void render_verdicts(const Summary *summary, const Terminal *terminal, GString *out) {
    guint passed = summary_count(summary, VERDICT_UNCHANGED);
    g_autoptr(Table) table =
        table_new((const char *const[]){"verdict", "series", ">value", ">change", "rule", NULL});
    for (guint i = 0; i < summary->rows->len; i++) {
        const VerdictRow *row = summary->rows->pdata[i];
        if (row->verdict != VERDICT_UNCHANGED) {
            add_finding(table, row);
        }
    }
    if (passed < summary->rows->len) {
        g_string_append_c(out, '\n');
        table_render(table, terminal, out);
    }
    g_string_append_c(out, '\n');
    g_autofree char *commit = verdicts_describe_commit(summary->head, summary->head_dirty);
    terminal_appendf(out, terminal,
                     summary_exit_code(summary, false) == EXIT_PASS ? TONE_GOOD : TONE_BAD,
                     "%u of %u checks passed", passed, summary->rows->len);
    terminal_appendf(out, terminal, TONE_FAINT, "  (%s)", commit);
    g_string_append_c(out, '\n');
}

void gpu_report_render(const Run *run, const Summary *summary, const Terminal *terminal,
                       GString *out) {
    render_cards(run, terminal, out);
    for (int first = 0; first < gpu_card_count(run); first += CARDS_IN_TABLE) {
        render_figures(run, summary, first, terminal, out);
    }
    render_verdicts(summary, terminal, out);
}

char *gpu_report_describe_card(const Run *run, int card) {
    static const struct {
        const char *name;
        const char *label;
    } highlights[] = {
        {"mem-bw/h2d_bw", "from the host"},
        {"mem-bw/d2d_bw", "on the card"},
        {"gemm-flops/fp16_tc_flops", "in fp16"},
        {"monitor/gpu_sm_clock", "under load"},
        {"monitor/gpu_temperature", "core"},
        {"monitor/gpu_uncorrected_ecc", "uncorrected ECC errors"},
    };
    GString *text = g_string_new(NULL);
    const char *model = gpu_card_text(run, card, "gpu/name");
    g_string_printf(text, "GPU %d%s%s", card, model ? ", " : "", model ? model : "");
    const char *separator = ":";
    for (size_t i = 0; i < G_N_ELEMENTS(highlights); i++) {
        const Measurement *measurement = gpu_card_measurement(run, card, highlights[i].name);
        if (!isnan(gpu_value(measurement))) {
            g_autofree char *value = format_value(measurement);
            g_string_append_printf(text, "%s %s%s%s %s", separator, value,
                                   *measurement->unit != '\0' ? " " : "", measurement->unit,
                                   highlights[i].label);
            separator = ",";
        }
    }
    return g_string_free(text, FALSE);
}

void gpu_report_add_json(const Run *run, json_object *object) {
    json_put_text(object, "machine", run->machine->name);
    json_put_text(object, "host", run->host);
    json_put_text(object, "driver", g_hash_table_lookup(run->details, "gpu/driver"));
    json_put_text(object, "run", run->id);
    json_object *cards = json_put_array(object, "cards");
    for (int card = 0; card < gpu_card_count(run); card++) {
        json_object *row = json_add_row(cards);
        json_put_integer(row, "index", card);
        json_put_text(row, "name", gpu_card_text(run, card, "gpu/name"));
        json_put_text(row, "uuid", gpu_card_text(run, card, "gpu/uuid"));
        json_put_text(row, "pci_bus_id", gpu_card_text(run, card, "gpu/pci_bus_id"));
    }
    json_object *results = json_put_array(object, "results");
    for (guint i = 0; i < run->measurements->len; i++) {
        const Measurement *measurement = run->measurements->pdata[i];
        json_object *row = json_add_row(results);
        json_put_series(row, &measurement->series);
        json_put_text(row, "unit", measurement->unit);
        json_put_text(row, "commit", run->commit->id);
        json_put_text(row, "status", status_class(measurement->status));
        json_put_integer(row, "n", measurement->samples->len);
        json_put_number(row, "median", gpu_value(measurement));
    }
}

char *gpu_report_raw_line(const Run *run) {
    g_autoptr(json_object) object = json_object_new_object();
    json_put_text(object, "node", run->host);
    for (guint i = 0; i < run->measurements->len; i++) {
        const Measurement *measurement = run->measurements->pdata[i];
        g_autofree char *name = series_name(&measurement->series);
        json_put_number(object, name, gpu_value(measurement));
    }
    int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
    return g_strconcat(json_object_to_json_string_ext(object, flags), "\n", NULL);
}
