// What paceline and its helper, paceline-launch, say to each other over one stream socket.
// Both come from one build, so structs travel as they are. The helper has nothing but libc.
#pragma once

#include "runners/meters.h"
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>

// The helper's end of the socket. Its stdout and stderr are pipes that programs inherit.
#define LAUNCH_SOCKET_FD 3

// `paceline-launch --dump-state FILE` writes its resource limits, then its environment.
#define LAUNCH_DUMP_STATE "--dump-state"

// `paceline-launch --burn SWEEPS WIDTH` is the program that `doctor` times.
#define LAUNCH_BURN "--burn"

typedef enum {
    REQUEST_RUN,
    REQUEST_CANCEL, // ignored if the program has already ended
} RequestKind;

// Followed by NUL-terminated strings: directory, stdin path, arguments, environment.
typedef struct {
    RequestKind kind;
    uint32_t text_bytes;
    uint32_t argument_count;
    uint32_t variable_count;
    uint32_t meters;    // bit N asks for meter N
    int64_t timeout_ns; // 0: none
    bool merge_output;
    bool announce_start; // send a REPLY_STARTED first
    bool end_gently;
    bool measure_queueing;
    bool has_cpus;
    bool has_limits;
    cpu_set_t cpus;
    struct rlimit limits[RLIM_NLIMITS];
} LaunchRequest;

typedef enum {
    REPLY_STARTED,
    REPLY_ENDED,
    REPLY_TIMED_OUT,
    REPLY_CANCELLED,
    REPLY_NO_DIRECTORY, // for these four, `status` is errno
    REPLY_NO_STDIN,
    REPLY_NO_PROGRAM,
    REPLY_NO_RESOURCES,
} ReplyKind;

typedef struct {
    ReplyKind kind;
    int status; // as from wait
    int pid;    // also its process group
    int orphans_finished;
    int orphans_killed;
    int64_t start_ns; // CLOCK_MONOTONIC
    int64_t end_ns;
    int64_t user_us;
    int64_t system_us;
    int64_t queued_ns;
    int64_t max_rss_kib;
    int64_t voluntary_switches;
    int64_t involuntary_switches;
    int64_t minor_faults;
    int64_t major_faults;
    double counts[METER_COUNT];
    bool was_stopped;
} LaunchReply;
