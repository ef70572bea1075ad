#include "runners/cpu_claim.h"

#include <errno.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "runners/interrupt.h"

// Only who holds this takes CPUs, so that a wide claim is not overtaken by narrow ones for ever.
#define QUEUE (-1)

enum {
    POLL_US = 2000
};

static void close_socket(gpointer socket) {
    close(*(int *)socket);
}

static GArray *sockets_new(void) {
    GArray *sockets = g_array_new(FALSE, FALSE, sizeof(int));
    g_array_set_clear_func(sockets, close_socket);
    return sockets;
}

// Where there are no such sockets, nobody else can hold the name either.
static bool hold(GArray *sockets, int cpu) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = g_snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "paceline-%u-cpu-%d",
                            getuid(), cpu);
    int held = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (held < 0) {
        return true;
    }
    socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    if (bind(held, (const struct sockaddr *)&address, size) != 0 && errno == EADDRINUSE) {
        close(held);
        return false;
    }
    g_array_append_val(sockets, held);
    return true;
}

// From a random one on, since any of them may be busy with something else.
static void hold_free_cpus(CpuClaim *claim, const cpu_set_t *allowed, int count) {
    int cpus[CPU_SETSIZE];
    int total = 0;
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, allowed)) {
            cpus[total++] = cpu;
        }
    }
    int first = g_random_int_range(0, MAX(total, 1));
    for (int i = 0; i < total && CPU_COUNT(&claim->cpus) < count; i++) {
        int cpu = cpus[(first + i) % total];
        if (!CPU_ISSET(cpu, &claim->cpus) && hold(claim->sockets, cpu)) {
            CPU_SET(cpu, &claim->cpus);
        }
    }
}

CpuClaim *cpu_claim_take(const cpu_set_t *allowed, int count, double patience_s, GError **error) {
    g_autoptr(CpuClaim) claim = g_new0(CpuClaim, 1);
    claim->sockets = sockets_new();
    g_autoptr(GArray) queue = sockets_new();
    int64_t started_us = g_get_monotonic_time();
    count = MIN(count, CPU_COUNT(allowed));
    for (bool is_next = false; count > 0; g_usleep(POLL_US)) {
        is_next = is_next || hold(queue, QUEUE);
        if (is_next) {
            hold_free_cpus(claim, allowed, count);
        }
        claim->taken_us = g_get_monotonic_time();
        if (CPU_COUNT(&claim->cpus) == count) {
            break;
        }
        if ((double)(claim->taken_us - started_us) > patience_s * G_USEC_PER_SEC) {
            CPU_ZERO(&claim->cpus);
            g_array_set_size(claim->sockets, 0);
            break;
        }
        if (!interrupt_check(error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&claim);
}

void cpu_claim_free(CpuClaim *claim) {
    g_array_unref(claim->sockets);
    g_free(claim);
}
