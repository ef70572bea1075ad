// What a comparison has to find out about one series, and when it knows enough.
#pragma once

#include "tracker/rules/judge/judge.h"
#include "tracker/stats/sequential_test.h"

typedef struct {
    const Judge *judge;
    const Run *run;
    const Measurement *base;
    const Measurement *head;
    double threshold; // the size of change that matters, even where only rules judge the series
    bool urgent;      // measuring goes on for its sake
    bool muted;       // but then only while its estimate is over the threshold
    SequentialTest *sequential_test;
} SeriesTest;

// Everything is borrowed.
SeriesTest *series_test_new(const Judge *judge, const Run *run, const Measurement *base,
                            const Measurement *head, double alpha, bool may_overlap);
void series_test_free(SeriesTest *series_test);

// The series has failed on one side since, as one case of a `format` can while the others go on.
bool series_test_is_void(const SeriesTest *series_test);

// Whether more pairs are to be run for it.
bool series_test_is_open(const SeriesTest *series_test);

// Hands the sequential test the solo pairs that it has not seen yet.
void series_test_catch_up(SeriesTest *series_test);
