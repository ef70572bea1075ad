// Running a base and a head as one pair: one after the other, or overlapped.
#pragma once

#include "tracker/measure/compare/overlap_policy.h"
#include "tracker/measure/target/target.h"
#include "tracker/stats/sequential_test.h"

enum {
    BASE,
    HEAD,
    SIDE_COUNT
};

typedef struct {
    Target *sides[SIDE_COUNT]; // the base may be NULL
    GArray *solo_usages[SIDE_COUNT];
    GArray *overlapped_usages; // of the base
    bool base_went_first[PAIR_KIND_COUNT];
    double solo_pair_s; // how long the latest solo pair took
} Pairs;

// Takes over the targets.
void pairs_init(Pairs *pairs, Target *base, Target *head);
void pairs_clear(Pairs *pairs);
bool pairs_both_ok(const Pairs *pairs);

// Unless `keep`, it is a warm-up. If one side has failed, the other runs alone.
bool pairs_run_solo(Pairs *pairs, bool keep, GError **error);

// Why these two can never be overlapped, as a static phrase, or NULL.
const char *pairs_overlap_objection(const Pairs *pairs);

// Sets `cpu_s`, which are never stored. If a run goes wrong the commit is not blamed: `*trouble`
// is then a static phrase.
bool pairs_run_overlapped(Pairs *pairs, OverlapMethod method, Launcher *second_launcher,
                          double cpu_s[SIDE_COUNT], const char **trouble, GError **error);
