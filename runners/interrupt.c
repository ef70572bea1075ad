#include "runners/interrupt.h"

#include "runners/process_control.h"

#include <math.h>

// Signals and --max-time concern the whole process, so this state is global.
static volatile sig_atomic_t caught_signal;
static volatile sig_atomic_t pauses;
static double deadline_s = INFINITY;

static void note_signal(int signal_number) {
    caught_signal = signal_number;
}

static void note_pause(G_GNUC_UNUSED int signal_number) {
    pauses++;
}

int interrupt_pauses(void) {
    return pauses;
}

void interrupt_catch_signals(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    sigaction(SIGCONT, &(struct sigaction){.sa_handler = note_pause, .sa_flags = SA_RESTART}, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        // Under nohup a signal is meant to be ignored.
        if (action.sa_handler != SIG_IGN) {
            action = (struct sigaction){.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
            sigaction(signals[i], &action, NULL);
        }
    }
}

static void do_nothing(int signal_number G_GNUC_UNUSED) {
}

// Unlike SIG_IGN, a handler is not passed on to the programs that are measured.
void interrupt_survive_size_limit(void) {
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing}, NULL);
}

int interrupt_signal(void) {
    return caught_signal;
}

static double now_s(void) {
    return (double)monotonic_ns() / NS_PER_S;
}

void interrupt_set_deadline(double seconds_from_now) {
    deadline_s = now_s() + seconds_from_now;
}

double interrupt_seconds_left(void) {
    return deadline_s - now_s();
}

bool interrupt_check(GError **error) {
    if (caught_signal != 0) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_INTERRUPTED, "interrupted");
        return false;
    }
    if (interrupt_seconds_left() <= 0) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_DEADLINE, "--max-time ran out");
        return false;
    }
    return true;
}
