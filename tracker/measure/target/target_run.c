// One run of a target: watched if it is the first warm-up, and repeated if it was paused.
#include <string.h>

#include "runners/interrupt.h"
#include "tracker/measure/target/mpi.h"
#include "tracker/measure/target/readings.h"
#include "tracker/measure/target/samples.h"
#include "tracker/measure/target/target.h"
#include "variants/builds/fingerprint.h"

// So many uses of files may make a watched run time out where another would not.
enum {
    MANY_ACCESSES = 2000
};

static void warn_of_orphans(Target *target) {
    if (target->last.orphans_killed > 0) {
        session_warn(target->session,
                     "%s left a process running, which was ended: its CPU time so far is counted, "
                     "but the rest of its work is lost; make the program wait for its children",
                     target->name);
    }
}

static void add_input(gpointer name, gpointer digest, gpointer inputs) {
    inputs_add(inputs, name, digest);
}

static bool record(Target *target, const LaunchSpec *spec, const Trace *preparation,
                   const Trace *trace, GError **error) {
    const Case *item = target->item;
    g_autofree char *commands =
        g_strjoin("\n", item->run, item->build ? item->build : "", item->setup ? item->setup : "",
                  item->prepare ? item->prepare : "", item->stdin_path, NULL);
    for (char **change = item->run_env; *change != NULL; change++) {
        // A search path that leads to the working tree is a mistake, and asks for no driver.
        g_autofree char *earlier = commands;
        commands = g_strjoin("\n", earlier, strstr(*change, "PATH=") ? "" : *change, NULL);
    }
    RunFacts facts = {target->session->builder,
                      target->build,
                      target->workload->datasets,
                      commands,
                      spec,
                      preparation,
                      trace};
    g_autoptr(RunRecord) found = run_record_new(&facts, error);
    if (found == NULL) {
        g_prefix_error(error, "%s: ", target->name);
        return false;
    }
    target->is_recorded = true;
    target->has_threads = trace != NULL && trace->threads > 0;
    target->fingerprint = mpi_reach(target) <= MPI_THIS_HOST ? fingerprint_of_run(&facts) : NULL;
    g_hash_table_foreach(found->inputs, add_input, target->workload->inputs);
    run_take_detail(target->run, DETAIL_INPUTS, inputs_to_text(target->workload->inputs));
    if (found->untracked != NULL && !target->run->dirty) {
        target->run->dirty = true;
        session_warn(target->session,
                     "%s is read but not committed, so the results are the working tree's and "
                     "never a baseline; "
                     "commit it, or name it as a `dataset`",
                     found->untracked);
    }
    return true;
}

// Sets `readings`, or else gives the fault.
static Status read_result(Target *target, const LaunchSpec *spec, char **reason) {
    g_clear_pointer(&target->readings, g_array_unref);
    Status status = target_inspect(target, spec, &target->last, reason);
    if (status != STATUS_OK) {
        return status;
    }
    warn_of_orphans(target);
    g_autoptr(GError) fault = NULL;
    Output output = {&target->last, target->build->directory};
    target->readings = readings_take(target->item, &output, target->may_lack_metrics, &fault);
    *reason = fault ? g_strdup(fault->message) : NULL;
    return fault ? STATUS_NO_VALUE : STATUS_OK;
}

static bool hung_by_itself(const Target *target, const Trace *trace) {
    guint accesses = 0;
    for (guint i = 0; i < trace->invocations->len; i++) {
        accesses += ((const Invocation *)trace->invocations->pdata[i])->accesses->len;
    }
    return target->last.end == LAUNCH_TIMED_OUT && !trace->sensitive && accesses < MANY_ACCESSES;
}

// Leaves it ok and without readings if the run must be made again, since it may have failed only
// for being watched.
static bool run_watched(Target *target, int padding, GError **error) {
    g_autoptr(Trace) preparation = NULL;
    LaunchSpec spec = {0};
    if (!target_prepare(target, padding, &spec, &preparation, error)) {
        return false;
    }
    if (!target_ok(target)) {
        return true;
    }
    int pauses = interrupt_pauses();
    g_autoptr(Trace) trace = target_watch(target, &spec, error);
    if (trace == NULL) {
        return false;
    }
    g_autofree char *reason = NULL;
    Status status = read_result(target, &spec, &reason);
    // What it would have gone on to read is not known.
    trace->whole &= status == STATUS_OK;
    return record(target, &spec, preparation, trace, error) &&
           (!hung_by_itself(target, trace) || pauses != interrupt_pauses() ||
            target_blame(target, status, reason, error));
}

// `*status` and `*reason` say how it went. A failure of `prepare` has been blamed already.
static bool run_plainly(Target *target, int padding, Status *status, char **reason,
                        GError **error) {
    LaunchSpec spec = {0};
    for (int pauses = -1; pauses != interrupt_pauses() || target->last.was_stopped;) {
        if (!target_prepare(target, padding, &spec, NULL, error)) {
            return false;
        }
        if (!target_ok(target)) {
            return true;
        }
        pauses = interrupt_pauses();
        if ((!target->is_recorded && !record(target, &spec, NULL, NULL, error)) ||
            !launcher_run(target->session->launcher, &spec, &target->last, error)) {
            return false;
        }
        // A program that stops itself does so every time.
        target->last.was_stopped &= target->stops++ < 2;
        target->stops = target->last.was_stopped || target->stops > 2 ? target->stops : 0;
    }
    *status = read_result(target, &spec, reason);
    return true;
}

bool target_sample(Target *target, bool keep, int padding, GError **error) {
    g_clear_pointer(&target->readings, g_array_unref);
    if (!keep && !target->is_recorded && builder_can_watch(target->session->builder) &&
        !run_watched(target, padding, error)) {
        return false;
    }
    Status status = STATUS_OK;
    g_autofree char *reason = NULL;
    if (target->readings == NULL && !run_plainly(target, padding, &status, &reason, error)) {
        return false;
    }
    if (status != STATUS_OK) {
        return target_blame(target, status, reason, error);
    }
    g_autoptr(GError) fault = NULL;
    return !keep || !target_ok(target) || samples_keep(target, target->readings, &fault) ||
           target_blame(target, STATUS_NO_VALUE, fault->message, error);
}
