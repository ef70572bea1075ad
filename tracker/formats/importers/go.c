// The output of `go test -bench`. Each unit of a line is a metric, and repeated lines are samples.
#include "tracker/formats/import/text_document.h"
#include "tracker/formats/text/stored_unit.h"

#include <math.h>
#include <string.h>

#define NAME "Benchmark(?![a-z])\\S*+"

static bool detect(const char *head) {
    return text_has(head, "^(?:" NAME ")?[ \t]++\\d++[ \t]++[.0-9]++ [num]?s/op") ||
           text_has(head, "^" NAME "[ \t]++\\d++[ \t]++[0-9][-+.0-9e]*+ [^\\s/]++/\\S");
}

typedef struct {
    const TextDocument *document;
    char *package; // as a parameter; NULL before the first `pkg:`
    char *name;    // of the latest benchmark, whose numbers may follow its own output
    guint line;
} Reader;

// Cuts `-8`, the value of GOMAXPROCS, off the name. Go leaves it out for one CPU.
static int take_threads(char *name) {
    char *dash = strrchr(name, '-');
    gint64 threads = 0;
    if (dash != NULL && g_ascii_string_to_signed(dash + 1, 10, 1, G_MAXINT16, &threads, NULL)) {
        *dash = '\0';
    }
    return (int)threads;
}

static bool add_value(const Reader *reader, const char *unit, double value, Status status,
                      GError **error) {
    g_autofree char *benchmark = g_strdup(reader->name);
    bool is_time = strcmp(unit, "ns/op") == 0 || strcmp(unit, "sec/op") == 0;
    bool is_count = strcmp(unit, "iterations") == 0;
    Label label = {.threads = take_threads(benchmark),
                   .benchmark = benchmark,
                   .params = (const char *const[]){reader->package, NULL},
                   .metric = is_time ? "time/op" : unit,
                   .unit = is_count ? "" : unit,
                   .better = is_count ? BETTER_HIGHER : stored_unit_better(unit, ""),
                   .gates = !is_count,
                   .line = reader->line};
    Collector *collector = reader->document->collector;
    return status == STATUS_OK ? collector_add(collector, &label, value, error)
                               : collector_fail(collector, &label, status, "it failed", error);
}

// `row` has the count of iterations, and then the pairs of value and unit.
static bool read_values(const Reader *reader, GStrv row, GError **error) {
    g_auto(GStrv) words = g_regex_split_simple("[ \t]+", row[2], G_REGEX_RAW, 0);
    static const char *const units[] = {"ns/op", "MB/s", "B/op", "allocs/op", NULL};
    guint count = g_strv_length(words);
    if (count % 2 != 0 || (reader->line == reader->document->open_line &&
                           text_is_cut_word(words[count - 1], units))) {
        return input_fail(error, reader->document->name, reader->line,
                          "a value of %s has no unit; check that the line was not cut off",
                          reader->name);
    }
    for (GStrv pair = words; *pair != NULL; pair += 2) {
        double value = text_number(pair[0]);
        // Go prints this for a benchmark that stopped its timer and measured nothing.
        value = value == 0 && strcmp(pair[1], "ns/op") == 0 ? NAN : value;
        if (!add_value(reader, pair[1], value, STATUS_OK, error)) {
            return false;
        }
    }
    return add_value(reader, "iterations", text_number(row[1]), STATUS_OK, error);
}

static bool read_lines(Reader *reader, GError **error) {
    // Go prints the name before it runs a benchmark, so a failure may follow on the same line.
    g_autoptr(GRegex) start =
        text_pattern("^(?:(?:" NAME ")?\\s*+--- (FAIL|SKIP): )?(" NAME ")(\\s++panic: )?");
    g_autoptr(GRegex) values =
        text_pattern("^[ \t]++(\\d++)[ \t]++((?:[-+]?(?:[0-9][-+.0-9e]*+|Inf)|NaN)(?:[ \t].*)?)$");
    const TextDocument *document = reader->document;
    bool read = true;
    for (reader->line = 1; read && reader->line <= document->count; reader->line++) {
        const char *text = document->lines[reader->line - 1];
        g_auto(GStrv) named = text_match(start, text);
        g_auto(GStrv) row = text_match(values, text + (named != NULL ? strlen(named[0]) : 0));
        if (named != NULL) {
            record_set_text(&reader->name, named[2]);
        }
        if (g_str_has_prefix(text, "pkg: ")) {
            g_free(reader->package);
            reader->package = g_strconcat("pkg=", text + strlen("pkg: "), NULL);
        } else if (named != NULL && g_str_equal(named[1], "SKIP")) {
            collector_skip(
                document->collector,
                &(Label){.benchmark = reader->name, .metric = "time/op", .line = reader->line});
        } else if (named != NULL && (*named[1] != '\0' || *named[3] != '\0')) {
            collector_warn(document->collector, reader->line, "%s failed", reader->name);
            read = add_value(reader, "ns/op", NAN, STATUS_CRASHED, error);
        } else if (row != NULL && reader->name != NULL &&
                   (named != NULL || strstr(text, "s/op") != NULL)) {
            read = read_values(reader, row, error);
        } else if (named != NULL && reader->line == document->open_line) {
            read =
                input_fail(error, document->name, reader->line,
                           "%s has no values; check that the file was not cut off", reader->name);
        }
    }
    return read;
}

static bool read_document(const TextDocument *document, GError **error) {
    Reader reader = {.document = document};
    bool read = read_lines(&reader, error);
    g_free(reader.package);
    g_free(reader.name);
    return read;
}

static bool read_file(TextInput *input, ImportSink *sink, GError **error) {
    return text_document_import(input, sink, read_document, error);
}

const Importer go_importer = {
    .name = "go",
    .summary = "The output of go test -bench",
    .detect = detect,
    .read = read_file,
    .is_in_logs = true,
};
