#include "tracker/measure/pairs/overlap_policy.h"

#include "tracker/stats/describe.h"

#include <math.h>

// A shorter run would be over in a few turns of the scheduler, and share no noise.
#define SHORTEST_RUN_S 0.015
// CPU time beyond this share of the elapsed time takes a second CPU.
#define ONE_CPU_AT_MOST 1.05
// The share of a run that may be spent waiting. Threads also wait for each other.
#define MOST_WAITING_ALONE 0.05
#define MOST_WAITING_THREADED 0.35
#define MOST_WAITING_SUITE 0.01
// The two sides' waits may differ by this share of the threshold.
#define WAIT_TOLERANCE (1.0 / 3)
#define ERRORS_FOR_PROOF 3

Usage usage_of(const LaunchResult *result) {
    return (Usage){result->elapsed_s, result->user_s + result->system_s, result->queued_s,
                   (double)result->voluntary_switches, (double)result->max_rss_bytes};
}

static double quantile_of(const GArray *usages, double (*read)(const Usage *, double), double cpus,
                          double probability) {
    g_autofree double *values = g_new(double, usages->len);
    for (guint i = 0; i < usages->len; i++) {
        values[i] = read(&g_array_index(usages, Usage, i), cpus);
    }
    return stats_quantile(values, usages->len, probability);
}

static double read_elapsed(const Usage *usage, G_GNUC_UNUSED double cpus) {
    return usage->elapsed_s;
}

static double read_memory(const Usage *usage, G_GNUC_UNUSED double cpus) {
    return usage->max_rss_bytes;
}

static double read_switches(const Usage *usage, G_GNUC_UNUSED double cpus) {
    return usage->voluntary_switches;
}

static double read_width(const Usage *usage, G_GNUC_UNUSED double cpus) {
    return usage->cpu_s / usage->elapsed_s;
}

// Time in the run queue is the machine's doing, not a wait of the program's.
static double read_wait(const Usage *usage, double cpus) {
    return usage->elapsed_s - usage->queued_s - usage->cpu_s / cpus;
}

static double larger_of_sides(const OverlapFacts *facts, double (*read)(const Usage *, double),
                              double probability) {
    return fmax(quantile_of(facts->usages[0], read, 1, probability),
                quantile_of(facts->usages[1], read, 1, probability));
}

static double gap_between_sides(const OverlapFacts *facts, double (*read)(const Usage *, double),
                                double cpus, double probability) {
    return fabs(quantile_of(facts->usages[1], read, cpus, probability) -
                quantile_of(facts->usages[0], read, cpus, probability));
}

// The standard error of the median, from the quartiles as for a normal sample.
static double wait_error_s(const GArray *usages, double cpus) {
    double quartile_range_s =
        quantile_of(usages, read_wait, cpus, 0.75) - quantile_of(usages, read_wait, cpus, 0.25);
    return 0.93 * quartile_range_s / sqrt(usages->len);
}

// A gap that could cross the threshold counts even if it may be noise; a smaller one needs proof.
static bool waits_differ(const OverlapFacts *facts, double cpus, double threshold_s) {
    bool blocks_more = gap_between_sides(facts, read_switches, cpus, 0.5) >= 1;
    double gap_s = gap_between_sides(facts, read_wait, cpus, 0.5);
    // Time that a hypervisor steals looks like a wait, but spares some runs and blocks none.
    if (cpus == 1 && !blocks_more) {
        gap_s = fmin(gap_s, gap_between_sides(facts, read_wait, cpus, 0.25));
    }
    double error_s =
        hypot(wait_error_s(facts->usages[0], cpus), wait_error_s(facts->usages[1], cpus));
    bool proven = gap_s > ERRORS_FOR_PROOF * error_s || (cpus == 1 && blocks_more);
    return gap_s > threshold_s || (gap_s > WAIT_TOLERANCE * threshold_s && proven);
}

// Overlap hides a wait, or a part of it, so it is sound only if the wait did not change.
static const char *object_to_waits(const OverlapFacts *facts, double cpus) {
    double elapsed_s = quantile_of(facts->usages[0], read_elapsed, cpus, 0.5);
    if (waits_differ(facts, cpus, facts->threshold * elapsed_s)) {
        return cpus > 1 ? "the two sides leave their CPUs idle for different times"
                        : "the two sides wait for different times";
    }
    double base_wait_s = quantile_of(facts->usages[0], read_wait, cpus, 0.25);
    double most = cpus > 1 ? MOST_WAITING_THREADED : MOST_WAITING_ALONE;
    return base_wait_s > most * elapsed_s ? "the program spends its time waiting" : NULL;
}

static double count_cpus(const OverlapFacts *facts) {
    return fmax(ceil(larger_of_sides(facts, read_width, 1) / ONE_CPU_AT_MOST), 1);
}

double overlap_policy_idle_s(const OverlapFacts *facts) {
    double cpus = count_cpus(facts);
    return cpus * fmax(quantile_of(facts->usages[0], read_wait, cpus, 0.25), 0);
}

const char *overlap_policy_object_to_size(const OverlapFacts *facts) {
    if (larger_of_sides(facts, read_elapsed, 0.5) < SHORTEST_RUN_S) {
        return "the runs are too short to share their noise";
    }
    return 3 * larger_of_sides(facts, read_memory, 1) > facts->available_bytes
               ? "two copies might not fit in memory"
               : NULL;
}

OverlapMethod overlap_policy_choose(const OverlapFacts *facts, const char **objection) {
    double cpus = count_cpus(facts);
    *objection = overlap_policy_object_to_size(facts);
    *objection = *objection ? *objection : object_to_waits(facts, cpus);
    if (*objection != NULL) {
        return OVERLAP_NONE;
    }
    return cpus > 1 || facts->threads > 1 ? OVERLAP_SLICES : OVERLAP_ONE_CORE;
}

static double read_queueing(const Usage *usage, G_GNUC_UNUSED double cpus) {
    return usage->queued_s / fmax(usage->cpu_s, SHORTEST_RUN_S);
}

double overlap_policy_queueing(const OverlapFacts *facts) {
    double elapsed_s = larger_of_sides(facts, read_elapsed, 0.5);
    bool waits = count_cpus(facts) > 1 ||
                 larger_of_sides(facts, read_wait, 0.25) > MOST_WAITING_SUITE * elapsed_s;
    // It comes in bursts, which hit one part more than the whole.
    return waits ? 0 : 2 * larger_of_sides(facts, read_queueing, 0.5);
}
