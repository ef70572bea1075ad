// The text that `perf stat` prints, in any locale. Reports of one command are its samples.
#include "tracker/formats/import/command_names.h"
#include "tracker/formats/import/text_document.h"
#include "tracker/formats/text/perf_metric.h"
#include "tracker/formats/text/stored_unit.h"

#include <math.h>
#include <string.h>

#define OPENING "Performance counter stats for "
// Thousands are set off by a mark, an apostrophe or a space, which need not be ASCII.
#define NUMBER "-?\\d++(?:[.,]\\d++|(?:[ ']|[\\x80-\\xff]{1,3})\\d{3}(?!\\d))*+"
// What -A, --per-core and their like put first. The latter add a count of CPUs.
#define PLACE "(?:(CPU\\d++)\\s++|([SN]\\d[-\\w]*+)\\s++\\d++\\s++|(\\S+-\\d++)\\s\\s++)?"
// An event's unit stands one space from its count.
#define UNIT "msec|[num]s|Joules|[KMG]i?B|Bytes|bytes|C|(?<=\\d )[A-Za-z]{1,5}+"
// With -I, a table under this heading stands in place of a report.
#define INTERVALS "^#[ \t]++time[ \t][ \t\\w-]*?counts +(?:unit +)?events"

enum {
    NO_DECIMALS = '\n' // as a decimal mark
};

typedef struct {
    const TextDocument *document;
    GRegex *counter;
    GRegex *derived;
    GRegex *timer;
    GRegex *tabled;
    GRegex *quality;
    Label label; // with the report's benchmark and the current line
    char decimal_mark;
    char *event; // the latest, which the comments on the next lines belong to
    char *place;
} Reader;

static bool detect(const char *head) {
    return text_has(head, "^[ \t]*+" OPENING) || text_has(head, INTERVALS);
}

static double read_number(const Reader *reader, const char *text) {
    g_autoptr(GString) plain = g_string_new(NULL);
    for (; *text != '\0'; text++) {
        if (g_ascii_isdigit(*text) || *text == '-' || *text == reader->decimal_mark) {
            g_string_append_c(plain, *text == reader->decimal_mark ? '.' : *text);
        }
    }
    return text_number(plain->str);
}

static bool add(const Reader *reader, const char *metric, const char *unit, double value,
                GError **error) {
    Label label = reader->label;
    label.metric = metric;
    label.index = reader->place;
    label.unit = unit;
    label.better = stored_unit_better(unit, metric);
    label.gates = strcmp(metric, "elapsed") == 0;
    return collector_add(reader->document->collector, &label, value, error);
}

// How much the count differed between the runs of -r, and for how much of the time it was taken.
static bool read_quality(const Reader *reader, const char *line, GError **error) {
    g_auto(GStrv) found = text_match(reader->quality, line);
    static const char *const suffixes[] = {PERF_SPREAD, PERF_COUNTED};
    bool read = true;
    for (size_t i = 0; read && found != NULL && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *metric = g_strconcat(reader->event, suffixes[i], NULL);
        read = *found[i + 1] == '\0' ||
               add(reader, metric, "%", read_number(reader, found[i + 1]), error);
    }
    return read;
}

static bool read_counter(Reader *reader, GStrv row, GError **error) {
    g_free(reader->place);
    reader->place = g_strconcat(row[1], row[2], row[3], NULL);
    record_set_text(&reader->event, row[6]);
    const char *unit = perf_count_unit(row[6], *row[5] != '\0' ? row[5] : row[7],
                                       strchr(row[4], reader->decimal_mark) != NULL);
    double count = read_number(reader, row[4]);
    return add(reader, row[6], unit, count, error) &&
           (isnan(count) || read_quality(reader, row[0], error));
}

// What perf works out, after the `#`.
static bool read_derived(const Reader *reader, GStrv comment, GError **error) {
    double value = read_number(reader, comment[1]);
    const char *unit = comment[2];
    g_autofree char *metric = perf_derived_metric(reader->event, comment[3], &value, &unit);
    return add(reader, metric, unit, value, error);
}

static bool read_timer(Reader *reader, GStrv row, bool has_table, GError **error) {
    g_clear_pointer(&reader->place, g_free);
    bool is_elapsed = strcmp(row[3], "time elapsed") == 0;
    const char *metric = is_elapsed ? "elapsed" : strcmp(row[3], "sys") == 0 ? "system" : "user";
    return add(reader, is_elapsed && has_table ? "elapsed_mean" : metric, "s",
               read_number(reader, row[1]), error) &&
           (*row[2] == '\0' ||
            add(reader, "elapsed_error", "s", read_number(reader, row[2]), error));
}

static bool read_counts(Reader *reader, const char *line, GError **error) {
    g_auto(GStrv) counter = text_match(reader->counter, line);
    g_auto(GStrv) derived = text_match(reader->derived, line);
    if (counter != NULL && !read_counter(reader, counter, error)) {
        return false;
    }
    // A group of metrics such as TopdownL1 has a name and no count, and its first may be `nan`.
    const char *start = line + strspn(line, " \t");
    if (reader->place != NULL && *reader->place != '\0' && g_str_has_prefix(start, reader->place)) {
        start += strlen(reader->place);
        start += strspn(start, " 0123456789");
    }
    g_autofree char *group = g_strstrip(g_strndup(start, strcspn(start, "#")));
    if (counter == NULL && strchr(line, '#') != NULL && *group != '\0') {
        record_set_text(&reader->event, group);
    }
    return derived == NULL || reader->event == NULL || read_derived(reader, derived, error);
}

// The line of the elapsed time ends the counters, and alone settles what `2.909` means.
static bool find_elapsed(Reader *reader, guint first, guint *found, GError **error) {
    const TextDocument *document = reader->document;
    for (*found = first + 1; *found < document->count && !strstr(document->lines[*found], OPENING);
         ++*found) {
        g_auto(GStrv) timer = text_match(reader->timer, document->lines[*found]);
        if (timer != NULL) {
            const char *comma = strrchr(timer[1], ',');
            reader->decimal_mark = comma != NULL && strchr(comma, '.') == NULL ? ',' : '.';
            return true;
        }
    }
    return input_fail(error, document->name, first + 1,
                      "this report has no \"seconds time elapsed\"; check that it was not cut off");
}

static bool read_report(Reader *reader, guint first, GError **error) {
    const TextDocument *document = reader->document;
    guint elapsed = 0;
    bool read = find_elapsed(reader, first, &elapsed, error);
    bool has_table = false;
    g_clear_pointer(&reader->event, g_free);
    for (guint i = first + 1; read && i < document->count; i++) {
        const char *line = document->lines[i];
        reader->label.line = i + 1;
        g_auto(GStrv) timer = text_match(reader->timer, line);
        g_auto(GStrv) tabled = i < elapsed ? text_match(reader->tabled, line) : NULL;
        if (timer != NULL) {
            read = read_timer(reader, timer, has_table, error);
        } else if (tabled != NULL) {
            has_table = true;
            g_clear_pointer(&reader->place, g_free);
            read = add(reader, "elapsed", "s", read_number(reader, tabled[1]), error);
        } else if (i < elapsed) {
            read = read_counts(reader, line, error);
        } else if (*line != '\0') {
            break;
        }
    }
    return read;
}

// Each interval is a sample. There is no elapsed time, so other decimals must show the locale.
static bool read_intervals(Reader *reader, GError **error) {
    g_autoptr(GRegex) heading = text_pattern(INTERVALS);
    g_autoptr(GRegex) timed = text_pattern("^\\s*+\\d++\\.\\d{9}(\\s.*)");
    g_autoptr(GRegex) decimals =
        text_pattern("(?|\\d([.,])\\d\\d(?![.,\\d])|#\\s*+\\d++([.,])\\d)");
    const TextDocument *document = reader->document;
    guint first = 0;
    while (first < document->count && !g_regex_match(heading, document->lines[first], 0, NULL)) {
        first++;
    }
    reader->decimal_mark = NO_DECIMALS;
    for (guint i = first; reader->decimal_mark == NO_DECIMALS && i < document->count; i++) {
        g_auto(GStrv) row = text_match(timed, document->lines[i]);
        g_auto(GStrv) mark = row != NULL ? text_match(decimals, row[1]) : NULL;
        reader->decimal_mark = *(mark != NULL ? mark[1] : &reader->decimal_mark);
    }
    reader->label.benchmark = document->benchmark != NULL ? document->benchmark : "perf";
    bool read = true;
    for (guint i = first; read && i < document->count; i++) {
        g_auto(GStrv) row = text_match(timed, document->lines[i]);
        reader->label.line = i + 1;
        read = row == NULL || read_counts(reader, row[1], error);
    }
    return read;
}

// NULL unless the line opens a report.
static char *command_of(const GRegex *opening, const char *line) {
    g_auto(GStrv) match = text_match(opening, line);
    return match != NULL ? g_strconcat(match[1], match[2], NULL) : NULL;
}

static bool read_reports(Reader *reader, GError **error) {
    // A process id is left out of the name, since it is new each time.
    g_autoptr(GRegex) opening =
        text_pattern(OPENING "(?:(process|thread) id .*|'?(.*?)'?(?: \\(\\d+ runs\\))?:?)$");
    const TextDocument *document = reader->document;
    g_autoptr(CommandNames) names = command_names_new(document->benchmark);
    for (guint i = 0; i < document->count; i++) {
        g_autofree char *command = command_of(opening, document->lines[i]);
        if (command != NULL) {
            command_names_add(names, command);
        }
    }
    bool read = true;
    for (guint i = 0; read && i < document->count; i++) {
        g_autofree char *command = command_of(opening, document->lines[i]);
        g_autofree char *benchmark = command != NULL ? command_names_get(names, command) : NULL;
        reader->label.benchmark = benchmark;
        read = command == NULL || read_report(reader, i, error);
    }
    return read;
}

static bool read_document(const TextDocument *document, GError **error) {
    g_autoptr(GRegex) counter =
        text_pattern("^\\s*+" PLACE "(" NUMBER "|<not \\w+>)\\s++(?:(" UNIT ") ++(?=[^\\s#(\\[]))?"
                     "([^\\s#(]++)(?: \\((msec)\\))?(?:\\s++[^\\s#(]++)?\\s*+(?:[#(\\[].*)?$");
    g_autoptr(GRegex) derived =
        text_pattern("#\\s*+(" NUMBER ")\\s*+(%?)\\s*+([^\\s(\\[](?:[^\\s(\\[]| (?![\\s(\\[]))*+"
                     "(?:  [A-Za-z]\\w*+)?)");
    g_autoptr(GRegex) timer = text_pattern("^\\s*+(" NUMBER ")(?:\\s++\\+-\\s++(" NUMBER
                                           "))?\\s++seconds (time elapsed|user|sys)\\b");
    g_autoptr(GRegex) tabled = text_pattern("^\\s*+(" NUMBER ") \\([-+][.,0-9]++\\) #");
    g_autoptr(GRegex) quality = text_pattern(
        "(?=[(\\[])(?:\\( *+\\+- *+([.,\\d]++)% *+\\) *+)?(?:[(\\[] *+([.,\\d]++)%[)\\]])?$");
    Reader reader = {document, counter, derived, timer, tabled, quality, .decimal_mark = '.'};
    bool read = read_reports(&reader, error) && read_intervals(&reader, error);
    g_free(reader.event);
    g_free(reader.place);
    return read;
}

static bool read_file(TextInput *input, ImportSink *sink, GError **error) {
    return text_document_import(input, sink, read_document, error);
}

const Importer perf_stat_importer = {
    .name = "perf-stat",
    .summary = "The text of perf stat, in any locale, anywhere in a log",
    .detect = detect,
    .read = read_file,
    .is_in_logs = true,
};
