// Scores the detector of `changes` on seeded histories. An argument multiplies the trials.
#include "tests/unit/support/testing.h"
#include "tracker/stats/segmentation/segmentation.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    LONGEST = 1000,
    HIT_MARGIN = 5,
    POINTS_A_ROW = 20000,
    DRIFT_LENGTH = 50,
};
static const double SPREAD = 0.01;

typedef enum {
    NOISE_NORMAL,
    NOISE_HEAVY,      // Student's t on 3 degrees of freedom
    NOISE_SKEWED,     // exponential: a run is only ever delayed
    NOISE_CORRELATED, // by 0.5 with the point before
    NOISE_STICKY,     // by 0.8
    NOISE_TWO_MODES,  // 15% to 50% of the points are 4 to 15 spreads higher
    NOISE_SPIKES,     // one point in fifty is 10% to 100% higher
    NOISE_QUANTISED,  // by a clock that ticks every two spreads
    NOISE_GROWING,    // three times as wide in the last third
    NOISE_AROUND_ZERO,
    NOISE_COUNT,
} Noise;

static const char *const noise_names[] = {"normal",  "heavy",      "skewed", "correlated",
                                          "sticky",  "two modes",  "spikes", "quantised",
                                          "growing", "around zero"};

typedef enum {
    EVENT_NONE,
    EVENT_STEPS,   // up to three, of 3 to 20 spreads, at least 10 points apart
    EVENT_PLATEAU, // 3 to 30 points long and 5 to 20 spreads high, as are the next two
    EVENT_TAIL,    // the last 2 to 5 points
    EVENT_START,   // the first 2 to 5
    EVENT_DRIFT,   // 0.2 spreads a point
} Event;

static const char *const event_names[] = {"nothing", "steps", "plateau", "tail", "start", "drift"};

typedef struct {
    Noise noise;
    Event event;
    int length;
    double limit; // the most false alarms in 1,000 points, or the least F1
} Scenario;

typedef struct {
    double values[LONGEST];
    int marks[3];
    int mark_count;
} Sample;

static double size_between(GRand *random, double least, double most) {
    return least * pow(most / least, g_rand_double(random));
}

static void add_step(Sample *sample, int length, int at, double size) {
    sample->marks[sample->mark_count++] = at;
    for (int i = at; i < length; i++) {
        sample->values[i] += size;
    }
}

static void plant(Sample *sample, Event event, int length, GRand *random) {
    double size = size_between(random, 5, 20);
    int at = g_rand_int_range(random, length / 4, length / 2);
    int count = g_rand_int_range(random, 1, CLAMP(length / 20, 1, 3) + 1);
    for (int i = 0, room = length / count; event == EVENT_STEPS && i < count; i++) {
        add_step(sample, length, i * room + g_rand_int_range(random, 5, room - 4),
                 size_between(random, 3, 20) * (g_rand_boolean(random) ? 1 : -1));
    }
    if (event == EVENT_PLATEAU) {
        add_step(sample, length, at, size);
        add_step(sample, length, at + g_rand_int_range(random, 3, 31), -size);
    } else if (event == EVENT_TAIL || event == EVENT_START) {
        int reach = g_rand_int_range(random, 2, 6);
        add_step(sample, length, event == EVENT_TAIL ? length - reach : reach, size);
    } else if (event == EVENT_DRIFT) {
        sample->marks[sample->mark_count++] = at;
        for (int i = at; i < length; i++) {
            sample->values[i] = 0.2 * MIN(i - at + 1, DRIFT_LENGTH);
        }
    }
}

static void add_noise(Sample *sample, Noise noise, int length, GRand *random) {
    double memory = noise == NOISE_CORRELATED ? 0.5 : noise == NOISE_STICKY ? 0.8 : 0;
    double mode_share = g_rand_double_range(random, 0.15, 0.5);
    double mode_height = size_between(random, 4, 15);
    double tick_phase = 2 * g_rand_double(random);
    double state = testing_normal(random);
    for (int i = 0; i < length; i++) {
        state = memory * state + sqrt(1 - memory * memory) * testing_normal(random);
        double chance = g_rand_double(random);
        double offset = noise == NOISE_SKEWED ? -log(1 - chance) : state;
        if (noise == NOISE_HEAVY) {
            offset /= sqrt((pow(testing_normal(random), 2) - 2 * log(1 - chance)) / 3);
        }
        offset *= noise == NOISE_GROWING && 3 * i > 2 * length ? 3 : 1;
        offset += noise == NOISE_TWO_MODES && chance < mode_share ? mode_height : 0;
        offset += noise == NOISE_SPIKES && chance < 0.02 ? size_between(random, 10, 70) : 0;
        double value = sample->values[i] + offset;
        value = noise == NOISE_QUANTISED ? 2 * floor((value + tick_phase) / 2) : value;
        sample->values[i] = noise == NOISE_AROUND_ZERO ? value : 100 * exp(SPREAD * value);
    }
}

static int count_hits(const Sample *sample, const Segmentation *segmentation, Event event) {
    int hits = 0;
    guint next = 0;
    for (int m = 0; m < sample->mark_count; m++) {
        for (guint i = next; i < segmentation->moves->len; i++) {
            const Move *move = &g_array_index(segmentation->moves, Move, i);
            int distance = abs((int)move->first - sample->marks[m]);
            if (event == EVENT_DRIFT ? move->kind == MOVE_DRIFT && distance < DRIFT_LENGTH / 2
                                     : move->kind == MOVE_STEP && distance <= HIT_MARGIN) {
                hits++;
                next = i + 1;
                break;
            }
        }
    }
    return hits;
}

// Drifts count as false alarms too, and where a drift was planted, steps do.
static bool is_met(const Scenario *scenario, int effort) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int trials = effort * POINTS_A_ROW / scenario->length;
    double found = 0;
    double marks = 0;
    double hits = 0;
    for (int trial = 0; trial < trials; trial++) {
        Sample sample = {0};
        plant(&sample, scenario->event, scenario->length, random);
        add_noise(&sample, scenario->noise, scenario->length, random);
        g_autoptr(Segmentation) segmentation =
            segmentation_find(sample.values, (size_t)scenario->length);
        found += segmentation->moves->len;
        marks += sample.mark_count;
        hits += count_hits(&sample, segmentation, scenario->event);
    }
    bool quiet = scenario->event == EVENT_NONE;
    double thousands = trials * scenario->length / 1000.0;
    double score = quiet ? found / thousands : 2 * hits / (found + marks);
    double slack = 2.5 * sqrt(quiet ? 2 * scenario->limit / thousands
                                    : scenario->limit * (1 - scenario->limit) / trials);
    bool met = quiet ? score <= scenario->limit + slack : score >= scenario->limit - slack;
    printf("%-11s %-7s %4d points: %s %.3f%s\n", noise_names[scenario->noise],
           event_names[scenario->event], scenario->length, quiet ? "false alarms/1000" : "F1",
           score, met ? "" : " MISSED");
    return met;
}

// Where the goals are out of reach, since such noise itself makes levels that last a few points.
static const Scenario hard_cases[] = {
    {NOISE_SKEWED, EVENT_NONE, 30, 0.5},         {NOISE_CORRELATED, EVENT_NONE, 30, 7},
    {NOISE_STICKY, EVENT_NONE, 30, 27},          {NOISE_STICKY, EVENT_NONE, 200, 3.5},
    {NOISE_TWO_MODES, EVENT_NONE, 30, 1.3},      {NOISE_QUANTISED, EVENT_NONE, 30, 0.5},
    {NOISE_GROWING, EVENT_NONE, 30, 7},          {NOISE_GROWING, EVENT_NONE, 200, 0.7},
    {NOISE_STICKY, EVENT_STEPS, 200, 0.85},      {NOISE_STICKY, EVENT_PLATEAU, 200, 0.85},
    {NOISE_STICKY, EVENT_TAIL, 200, 0.7},        {NOISE_STICKY, EVENT_START, 200, 0.7},
    {NOISE_STICKY, EVENT_DRIFT, 200, 0.6},       {NOISE_TWO_MODES, EVENT_STEPS, 16, 0.7},
    {NOISE_TWO_MODES, EVENT_PLATEAU, 200, 0.85}, {NOISE_TWO_MODES, EVENT_TAIL, 200, 0.7},
    {NOISE_TWO_MODES, EVENT_START, 200, 0.7},    {NOISE_TWO_MODES, EVENT_DRIFT, 200, 0.68},
    {NOISE_GROWING, EVENT_TAIL, 200, 0.75},      {NOISE_GROWING, EVENT_START, 200, 0.85},
};

static bool is_met_or_hard(Scenario scenario, int effort) {
    for (const Scenario *hard = hard_cases; hard < hard_cases + G_N_ELEMENTS(hard_cases); hard++) {
        if (hard->noise == scenario.noise && hard->event == scenario.event &&
            hard->length == scenario.length) {
            scenario.limit = hard->limit;
        }
    }
    return is_met(&scenario, effort);
}

static void simulate(const Scenario *scenarios, size_t count, int effort) {
    bool all_met = true;
    for (size_t i = 0; i < count * NOISE_COUNT; i++) {
        Scenario scenario = scenarios[i % count];
        scenario.noise = (Noise)(i / count);
        all_met &= is_met_or_hard(scenario, effort);
    }
    assert_true(all_met);
}

static void test_noise_alone_raises_few_alarms(void **state) {
    static const Scenario scenarios[] = {
        {.event = EVENT_NONE, 30, 0.2},
        {.event = EVENT_NONE, 200, 0.2},
        {.event = EVENT_NONE, 1000, 0.2},
    };
    simulate(scenarios, G_N_ELEMENTS(scenarios), *(int *)*state);
}

static void test_changes_are_found(void **state) {
    static const Scenario scenarios[] = {
        {.event = EVENT_STEPS, 16, 0.9},    {.event = EVENT_STEPS, 200, 0.9},
        {.event = EVENT_PLATEAU, 200, 0.9}, {.event = EVENT_TAIL, 200, 0.9},
        {.event = EVENT_START, 200, 0.9},   {.event = EVENT_DRIFT, 200, 0.9},
    };
    simulate(scenarios, G_N_ELEMENTS(scenarios), *(int *)*state);
}

int main(int argc, char **argv) {
    int effort = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(test_noise_alone_raises_few_alarms, &effort),
        cmocka_unit_test_prestate(test_changes_are_found, &effort),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
