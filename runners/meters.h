// What the kernel can count for a program, beside its times. Each meter is one row of the table.
// The helper shares this file, and has nothing but libc.
#pragma once

#include <linux/perf_event.h>
#include <stdint.h>

typedef struct {
    const char *name; // of its metric, and in the config
    const char *unit;
    uint32_t type; // as perf_event_open has them
    uint64_t config;
} Meter;

// The one that Callgrind can stand in for.
#define METER_INSTRUCTIONS "instructions"

static const Meter meters[] = {
    {METER_INSTRUCTIONS, "instructions", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"cycles", "cycles", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"cache_misses", "misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"branch_misses", "misses", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"page_faults", "faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
};

enum {
    METER_COUNT = sizeof meters / sizeof *meters
};
