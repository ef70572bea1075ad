#include "tracker/measure/target/cpus.h"

// The holder may have been stopped, and then never lets go.
#define PATIENCE_S 120.0
// A run is starved with less than this share of its CPUs, if it was in the run queue for the rest.
#define LEAST_SHARE 0.75
// About what it costs to be put off the CPU by other work. A run that needs less waits once at
// most.
#define TURN_S 0.01

const cpu_set_t *target_allowed_cpus(const Target *target) {
    const Case *item = target->item;
    // Without `ranks`, `pin: true` chose enough for one rank, and `mpiexec -n 4` starts more.
    bool are_too_few = item->cpus_are_chosen && item->ranks == 0 && target->reach != MPI_NONE;
    return item->cpus && !are_too_few ? item->cpus : &target->session->host->cpus;
}

int target_wanted_cpus(const Target *target) {
    const Case *item = target->item;
    int wanted = item->threads > 0 || item->ranks > 0 ? MAX(item->threads, 1) * MAX(item->ranks, 1)
                                                      : target->threads_seen + 1;
    return MIN(wanted, CPU_COUNT(target_allowed_cpus(target)));
}

static int cpus_to_claim(const Target *target) {
    if (target == NULL || !target_ok(target) || target->reach > MPI_THIS_HOST) {
        return 0;
    }
    bool only_waits = target->longest_s > 0 && !target->computes && target->item->cpus == NULL;
    return only_waits ? 0 : target_wanted_cpus(target);
}

CpuClaim *target_claim_cpus(const Target *target, const Target *partner, GError **error) {
    Session *session = target->session;
    int count = session->claims_no_cpus ? 0 : MAX(cpus_to_claim(target), cpus_to_claim(partner));
    CpuClaim *claim = cpu_claim_take(target_allowed_cpus(target), count, PATIENCE_S, error);
    if (claim != NULL && count > 0 && CPU_COUNT(&claim->cpus) == 0) {
        session->claims_no_cpus = true;
        session_warn(session,
                     "another paceline has kept the CPUs for %.0f s, so this one no longer waits "
                     "for its turn",
                     PATIENCE_S);
    }
    return claim;
}

static bool still_serves(const CpuClaim *claim, const Target *target) {
    cpu_set_t usable;
    CPU_AND(&usable, &claim->cpus, target_allowed_cpus(target));
    return CPU_COUNT(&usable) == cpus_to_claim(target) && CPU_EQUAL(&usable, &claim->cpus) &&
           (double)(g_get_monotonic_time() - claim->taken_us) < TURN_S * G_USEC_PER_SEC;
}

bool target_renew_claim(const Target *target, CpuClaim **claim, GError **error) {
    if (*claim == NULL || !still_serves(*claim, target)) {
        g_clear_pointer(claim, cpu_claim_free);
        *claim = target_claim_cpus(target, NULL, error);
    }
    return *claim != NULL;
}

// Only the first thread's time in the run queue is known. Behind a script, it shows in how often
// the program was put off its CPU, provided that there is other work.
static bool queued_long(const Target *target) {
    const LaunchResult *last = &target->last;
    double long_s = (1 - LEAST_SHARE) * last->elapsed_s;
    bool was_preempted = TURN_S * (double)last->involuntary_switches >= MAX(long_s, 3 * TURN_S);
    return last->queued_s >= MAX(long_s, TURN_S) ||
           (was_preempted && host_runnable_count() > target->session->host->cpu_count);
}

bool target_was_starved(const Target *target) {
    const LaunchResult *last = &target->last;
    if (last->user_s + last->system_s < TURN_S || !queued_long(target)) {
        return false;
    }
    double quota = host_cpu_quota();
    return last->user_s + last->system_s <
           LEAST_SHARE * MIN(target_wanted_cpus(target), quota) * last->elapsed_s;
}
