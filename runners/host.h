// Facts about the machine that paceline runs on.
#pragma once

#include <glib.h>
#include <sched.h>
#include <stdint.h>

// Text is "" where the system does not tell.
typedef struct {
    char *name;
    char *kernel;
    char *architecture;
    char *cpu_model;
    char *gpu_model;
    char *governor;
    cpu_set_t cpus;               // those that this job may use
    int cpu_count;                // of `cpus`
    int socket_size;              // physical cores in one socket, at most `cpu_count`
    int64_t libraries_changed_us; // when one was last installed or upgraded; 0 if it is not known
} Host;

Host *host_detect(void);
void host_free(Host *host);

// The one-minute load average, or -1.
double host_load(void);
// How many threads are running or ready to, just now and with the caller; 0 if it is not known.
int host_runnable_count(void);

// Memory that can be had without swapping, within the control group's limit.
int64_t host_available_memory_bytes(void);
// The control group's CPU quota in CPUs, or INFINITY.
double host_cpu_quota(void);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)
