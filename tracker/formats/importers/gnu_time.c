// The reports of GNU `time -v`, anywhere in a log. Reports of one command are its samples.
#include "tracker/formats/import/command_names.h"
#include "tracker/formats/import/text_document.h"

#include <math.h>
#include <string.h>

#define OPENING "Command being timed: "

typedef struct {
    const char *label;
    const char *metric;
    const char *unit;
} Field;

// The first four have the names of paceline's own metrics.
static const Field fields[] = {
    {"Elapsed (wall clock) time (h:mm:ss or m:ss)", "elapsed", "s"},
    {"User time (seconds)", "user", "s"},
    {"System time (seconds)", "system", "s"},
    {"Maximum resident set size (kbytes)", "max_rss", "KiB"},
    {"Percent of CPU this job got", "cpu_utilization", "%"},
    {"Average shared text size (kbytes)", "average_shared_text", "KiB"},
    {"Average unshared data size (kbytes)", "average_unshared_data", "KiB"},
    {"Average stack size (kbytes)", "average_stack", "KiB"},
    {"Average total size (kbytes)", "average_total_size", "KiB"},
    {"Average resident set size (kbytes)", "average_rss", "KiB"},
    {"Major (requiring I/O) page faults", "major_faults", ""},
    {"Minor (reclaiming a frame) page faults", "minor_faults", ""},
    {"Voluntary context switches", "voluntary_switches", ""},
    {"Involuntary context switches", "involuntary_switches", ""},
    {"Swaps", "swaps", ""},
    {"File system inputs", "file_inputs", ""},
    {"File system outputs", "file_outputs", ""},
    {"Socket messages sent", "messages_sent", ""},
    {"Socket messages received", "messages_received", ""},
    {"Signals delivered", "signals", ""},
    {"Page size (bytes)", "page_size", "B"},
};

typedef struct {
    char *command;
    guint line;
    char *failure; // NULL if it exited with 0
    double values[G_N_ELEMENTS(fields)];
} Report;

static bool detect(const char *head) {
    return strstr(head, OPENING "\"") != NULL;
}

static void report_clear(gpointer data) {
    g_free(((Report *)data)->command);
    g_free(((Report *)data)->failure);
}

// "892", "66%", "0:00.03" or "1:02:03".
static double read_value(const char *text) {
    g_autofree char *plain = g_strdelimit(g_strndup(text, strcspn(text, "%")), ",", '.');
    g_auto(GStrv) parts = g_strsplit(plain, ":", 3);
    double value = *parts != NULL ? 0 : NAN;
    for (GStrv part = parts; *part != NULL; part++) {
        value = 60 * value + text_number(*part);
    }
    return value;
}

// What follows `label: `, wherever that stands in the line, as a launcher may put a rank before it.
static const char *after_label(const char *line, const char *label) {
    const char *found = strstr(line, label);
    return found != NULL && strncmp(found + strlen(label), ": ", 2) == 0 ? found + strlen(label) + 2
                                                                         : NULL;
}

// Moves `*position` from the report's first line to its last.
static bool read_report(const TextDocument *document, guint *position, Report *report,
                        GError **error) {
    // After a signal, the report's exit status is 0.
    const char *signal =
        *position > 0 ? strstr(document->lines[*position - 1], "Command terminated by signal")
                      : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        report->values[i] = NAN;
    }
    while (++*position < document->count && strstr(document->lines[*position], OPENING) == NULL) {
        const char *line = document->lines[*position];
        const char *status = after_label(line, "Exit status");
        if (status != NULL) {
            bool failed = signal == NULL && strcmp(status, "0") != 0;
            report->failure =
                failed ? g_strconcat("it exited with ", status, NULL) : g_strdup(signal);
            return true;
        }
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
            const char *text = after_label(line, fields[i].label);
            report->values[i] = text != NULL ? read_value(text) : report->values[i];
        }
    }
    return input_fail(error, document->name, report->line,
                      "this report has no \"Exit status\"; check that it was not cut off, or mixed "
                      "with another");
}

static bool add_report(Collector *collector, const Report *report, const char *benchmark,
                       GError **error) {
    Label label = {.benchmark = benchmark,
                   .metric = "elapsed",
                   .unit = "s",
                   .gates = true,
                   .line = report->line};
    if (report->failure != NULL) {
        collector_warn(collector, report->line, "%s failed: %s", benchmark, report->failure);
        return collector_fail(collector, &label, STATUS_CRASHED, report->failure, error);
    }
    bool added = true;
    for (size_t i = 0; added && i < G_N_ELEMENTS(fields); i++) {
        label.metric = fields[i].metric;
        label.unit = fields[i].unit;
        label.better = *label.unit == '%' ? BETTER_HIGHER : BETTER_LOWER;
        label.gates = i == 0;
        added = collector_add(collector, &label, report->values[i], error);
    }
    return added;
}

// Failures go in a run of their own, so that one crash does not take the other samples with it.
static bool add_reports(Collector *collector, const GArray *reports, const CommandNames *names,
                        bool failed, GError **error) {
    for (guint i = 0; i < reports->len; i++) {
        const Report *report = &g_array_index(reports, Report, i);
        g_autofree char *benchmark = command_names_get(names, report->command);
        if ((report->failure != NULL) == failed &&
            !add_report(collector, report, benchmark, error)) {
            return false;
        }
    }
    return collector_end_run(collector, error);
}

static bool read_document(const TextDocument *document, GError **error) {
    g_autoptr(GArray) reports = g_array_new(FALSE, FALSE, sizeof(Report));
    g_array_set_clear_func(reports, report_clear);
    g_autoptr(CommandNames) names = command_names_new(document->benchmark);
    for (guint i = 0; i < document->count; i++) {
        const char *opening = strstr(document->lines[i], OPENING "\"");
        if (opening == NULL) {
            continue;
        }
        const char *command = opening + strlen(OPENING "\"");
        size_t length = strlen(command) - g_str_has_suffix(command, "\"");
        Report report = {.command = g_strndup(command, length), .line = i + 1};
        bool read = read_report(document, &i, &report, error);
        g_array_append_val(reports, report);
        if (!read) {
            return false;
        }
        command_names_add(names, report.command);
    }
    return add_reports(document->collector, reports, names, false, error) &&
           add_reports(document->collector, reports, names, true, error);
}

static bool read_file(TextInput *input, ImportSink *sink, GError **error) {
    return text_document_import(input, sink, read_document, error);
}

const Importer gnu_time_importer = {
    .name = "gnu-time",
    .summary = "The reports of GNU time -v, anywhere in a log",
    .detect = detect,
    .read = read_file,
    .is_in_logs = true,
};
