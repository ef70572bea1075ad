// What is known about a series at the head: its measurement, and how that compares with the base.
#pragma once

#include "tracker/rules/verdict/summary.h"
#include "tracker/stats/change.h"

// When nothing changed, the chance that one judgement reports any regression.
#define FALSE_ALARM_RATE 0.01

typedef struct {
    double base; // typical values; `base` is NAN if there is no comparison
    double head;
    double change; // as relative_change gives it
    // The interval of `change`. Both NAN: there is none, and the estimate alone decides. To say
    // that the data bound nothing yet, use infinities.
    double low;
    double high;
    int n;                 // pairs, or samples of the head
    const char *method;    // a static word
    double needed_s;       // about how much measuring a verdict would take, or NAN
    int layouts;           // how many the change is the mean over; 1 for the binaries as built
    double as_built;       // the change between those, where layouts were judged; else NAN
    bool as_built_differs; // clearly so, from `change`
    bool
        unproved; // every pair shows a large change for the worse, but they are too few to prove it
    double unseen_share; // if pairs show it unchanged: so many of its runs could be slow unseen;
                         // else 0
} Comparison;

typedef struct {
    const Run *run;          // borrowed: gives the machine, and the reason for a failure
    const Measurement *head; // borrowed
    Comparison comparison;   // with the base
    Comparison *shown;     // if that is only the part of a change that counts: the whole; else NULL
    GPtrArray *notes;      // sentences on that comparison, or on why there is none
    char *accepted;        // why a step from the base is let through, or NULL
    double accepted_up_to; // the largest step that is, as a fraction; INFINITY for any
    bool base_is_broken;   // it does not build
    bool unselected;       // it gets no row, but another variant may be compared with it
} Evidence;

// With no comparison yet. `comparison.head` is the level of the samples, NAN if it failed.
Evidence *evidence_new(const Run *run, const Measurement *head);
Evidence *evidence_copy(const Evidence *evidence);
void evidence_free(Evidence *evidence);
// An empty array that frees its Evidence.
GPtrArray *evidence_array_new(void);
// The series_machine_key of its series.
char *evidence_key(const Evidence *evidence);
void evidence_note(Evidence *evidence, const char *format, ...) G_GNUC_PRINTF(2, 3);

// No comparison: only the level of the samples, and their number.
Comparison comparison_none(const Measurement *head);
Comparison comparison_of(Change change, int n, const char *method);
// By the spread of the samples alone, with `alpha` for each side. Neither may have failed.
Comparison comparison_of_samples(const Measurement *base, const Measurement *head, double alpha);

// The verdict of a threshold, given as a fraction. With a NAN threshold any certain change counts.
Verdict comparison_verdict(const Comparison *comparison, double threshold, Better better);
// Whether a change for the worse is larger than an acceptance of `up_to` lets through.
bool comparison_exceeds(const Comparison *comparison, double up_to, double threshold,
                        Better better);
// Whether the interval excludes zero, or there is none.
bool comparison_is_certain(const Comparison *comparison);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)
