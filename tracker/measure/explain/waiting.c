#include "tracker/measure/explain/waiting.h"

#include <math.h>
#include <string.h>

#define TIME_SLICE_S 0.004
// How many others may want a CPU. The load average lags behind a burst, so it is overstated.
#define LOAD_ALLOWANCE 2
#define FEWEST_RIVALS 4

static double busy_s(const LaunchResult *run) {
    return run->elapsed_s - run->queued_s;
}

static double preemptions(const LaunchResult *run) {
    return (double)run->involuntary_switches;
}

// Time in the run queue is known only for the first thread. On a busy machine the others' looks
// like a wait, and grows with their work; this bounds how much it can differ between the sides.
static double unseen_queueing_s(const ProfiledCase *profiled_case, TrimmedShift cpu) {
    int cpus = profiled_case->pairs->sides[HEAD]->session->host->cpu_count;
    double rivals = fmax(LOAD_ALLOWANCE * host_load() / cpus, FEWEST_RIVALS);
    TrimmedShift turns = profiled_case_shift(profiled_case, preemptions);
    return rivals * fmin(fabs(cpu.head - cpu.base), fabs(turns.head - turns.base) * TIME_SLICE_S);
}

// A side is expected to keep as many CPUs busy as the better side does, if both were given as many.
TrimmedShift waiting_shift(const ProfiledCase *profiled_case) {
    Target *const *sides = profiled_case->pairs->sides;
    TrimmedShift cpu = profiled_case_shift(profiled_case, run_cpu_s);
    TrimmedShift busy = profiled_case_shift(profiled_case, busy_s);
    double widths[SIDE_COUNT] = {fmax(cpu.base / busy.base, 1), fmax(cpu.head / busy.head, 1)};
    if (strcmp(sides[BASE]->item->variant, sides[HEAD]->item->variant) == 0) {
        widths[BASE] = widths[HEAD] = fmax(widths[BASE], widths[HEAD]);
    }
    guint count = profiled_case->pairs->runs[HEAD]->len;
    g_autofree double *waits = g_new(double, (gsize)SIDE_COUNT *count);
    for (guint i = 0; i < SIDE_COUNT * count; i++) {
        const LaunchResult *run =
            &g_array_index(profiled_case->pairs->runs[i / count], LaunchResult, i % count);
        waits[i] = fmax(busy_s(run) - run_cpu_s(run) / widths[i / count], 0);
    }
    TrimmedShift shift = trimmed_shift(
        &(Paired){waits, waits + count, count, pair_driver_layouts(profiled_case->timing)},
        EXPLAIN_ALPHA);
    shift.margin += unseen_queueing_s(profiled_case, cpu);
    return shift;
}
