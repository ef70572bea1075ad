// Commands of one user on one machine take other CPUs, or take turns.
//
// A claim is the name of an abstract socket, which the kernel frees however its holder ends.
#pragma once

#include <glib.h>
#include <sched.h>
#include <stdbool.h>

typedef struct {
    cpu_set_t cpus; // those that it got; none if the wait was in vain
    GArray *sockets;
    int64_t taken_us; // by g_get_monotonic_time
} CpuClaim;

// Waits until `count` of the `allowed` CPUs are free, for `patience_s` at most. NULL only with the
// error of an interrupt.
CpuClaim *cpu_claim_take(const cpu_set_t *allowed, int count, double patience_s, GError **error);
void cpu_claim_free(CpuClaim *claim);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CpuClaim, cpu_claim_free)
