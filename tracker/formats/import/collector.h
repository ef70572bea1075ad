// Gathers the values that an importer reads into runs, and hands each to the sink.
//
// Values with one label, under the same conditions, are the samples of one series. Times become s
// and sizes B, and rates the unit that their series met first. A series that meets unlike
// dimensions in the file is refused.
#pragma once

#include "tracker/formats/import/conditions.h"
#include "tracker/formats/import/importer.h"

// What a value is. Everything is borrowed, and only `metric` must be set.
typedef struct {
    const char *benchmark;     // NULL for the sink's, which a file that names none goes under
    const char *variant;       // NULL for the default
    const char *const *params; // "key=value", NULL-terminated, in any order
    int threads;               // becomes a parameter; 0 for none
    const char *metric;
    const char *index;
    const char *unit; // as the file spells it
    Better better;
    bool gates;
    guint line;             // for messages; 0 for the line that was read last
    bool infers_better;     // from the unit and the metric, in place of `better`
    bool as_stored;         // it comes from a store, and keeps its unit whatever the series' others
    const int64_t *time_us; // when the sample was taken, or NULL
} Label;

typedef struct Collector Collector;
// A label that was looked up, for a reader with many values a series. It lasts as the collector.
typedef struct CollectorSlot CollectorSlot;

// Both are borrowed.
Collector *collector_new(const TextInput *input, ImportSink *sink);
void collector_free(Collector *collector);

// The run being filled, at the sink's commit on the machine "imported". The caller may replace its
// commit, and set its machine, host, time and details.
Run *collector_run(Collector *collector);
// Hands the run to the sink, unless it is empty. The next value starts another.
bool collector_end_run(Collector *collector, GError **error);
// Ends the last run and warns of missing values. A file that gave no series at all is refused.
bool collector_finish(Collector *collector, GError **error);

// Those under which the next values were taken. The importer sets them.
Conditions *collector_conditions(Collector *collector);
// As conditions_pairs, for a measurement of the run that the sink is taking.
const char *const *collector_conditions_of(const Collector *collector,
                                           const Measurement *measurement);
// Sets a condition that says what work was done, such as the size of an array. It is a parameter
// even where the file has one value of it, unless a benchmark of the config defines the work.
void collector_set_work(Collector *collector, const char *key, const char *value);
// Ends all of both kinds.
void collector_clear_conditions(Collector *collector);
// For a file that gives a commit several runs: before the first of them ends, tells of a value that
// will come under the current conditions. `place` stands for its commit and its machine.
void collector_foresee(Collector *collector, const char *place, const Label *label);

// Adds a sample. A value that is not finite is missing: it is left out, and counted for a warning.
bool collector_add(Collector *collector, const Label *label, double value, GError **error);
// In this run the series has `status` and no samples, whatever is added before or after.
// `cause` is one line, or NULL.
bool collector_fail(Collector *collector, const Label *label, Status status, const char *cause,
                    GError **error);

CollectorSlot *collector_slot(Collector *collector, const Label *label, GError **error);
// As collector_add. Gives the series' measurement in this run, or NULL if the value was left out.
Measurement *collector_add_to(Collector *collector, CollectorSlot *slot, double value);
// The same with a time, or NULL. A measurement keeps its times only if every sample has one.
Measurement *collector_add_at(Collector *collector, CollectorSlot *slot, double value,
                              const int64_t *time_us);

// Counts a missing value for the warning.
void collector_miss(Collector *collector, const Label *label, guint line);
// The harness did not run this case.
void collector_skip(Collector *collector, const Label *label);

// If the series has no sample when this run ends, it has STATUS_NO_VALUE.
void collector_expect(Collector *collector, const Label *label);
// Where the series was first met, or 0.
guint collector_line_of(const Collector *collector, const Series *series);

// Warns if the file ended in `line`, whose last number may then have lost digits.
void collector_doubt_end(Collector *collector, guint line);

// Adds "FILE:LINE: message" to the sink's warnings; line 0 is the line that was read last.
void collector_warn(Collector *collector, guint line, const char *format, ...) G_GNUC_PRINTF(3, 4);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Collector, collector_free)
