#include "runners/launch/counting.h"

#include <sys/syscall.h>
#include <unistd.h>

// Our own counter never runs. Each child gets a copy, which starts at its exec and is added to ours
// at its end.
Counting counting_start(uint32_t wanted) {
    Counting counting;
    for (int meter = 0; meter < METER_COUNT; meter++) {
        struct perf_event_attr event = {.size = sizeof event,
                                        .type = meters[meter].type,
                                        .config = meters[meter].config,
                                        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                       PERF_FORMAT_TOTAL_TIME_RUNNING,
                                        .disabled = 1,
                                        .inherit = 1,
                                        .enable_on_exec = 1,
                                        .exclude_kernel = 1,
                                        .exclude_hv = 1};
        counting.fds[meter] = wanted & 1U << meter ? (int)syscall(SYS_perf_event_open, &event, 0,
                                                                  -1, -1, PERF_FLAG_FD_CLOEXEC)
                                                   : -1;
    }
    return counting;
}

void counting_finish(const Counting *counting, double counts[METER_COUNT]) {
    for (int meter = 0; meter < METER_COUNT; meter++) {
        struct {
            uint64_t count;
            uint64_t enabled_ns;
            uint64_t running_ns;
        } found = {0};
        if (counting->fds[meter] < 0) {
            continue;
        }
        // Where counters are too few they take turns.
        if (read(counting->fds[meter], &found, sizeof found) == sizeof found &&
            found.running_ns > 0) {
            counts[meter] =
                (double)found.count * ((double)found.enabled_ns / (double)found.running_ns);
        }
        close(counting->fds[meter]);
    }
}
