// One run of a target: watched if it is the first warm-up, and repeated if it was paused.
#include <string.h>

#include "runners/interrupt.h"
#include "tracker/measure/target/binaries.h"
#include "tracker/measure/target/readings.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/measure/target/samples.h"
#include "tracker/measure/target/target.h"
#include "variants/builds/fingerprint.h"
#include "variants/layouts/layouts.h"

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

static void warn_of_absent_file(Target *target, const RunRecord *found) {
    if (found->absent != NULL && !recipe_ended_well(target->item, &target->last) &&
        session_first_mention(target->session, found->absent)) {
        session_warn(target->session,
                     "%s looked for %s, which is in your working tree and not in its checkout; "
                     "commit it, or name it as a `dataset`",
                     target->name, found->absent);
    }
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
                      target->build->overlays,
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
    target->threads_seen = trace != NULL ? trace->threads : 0;
    if (trace != NULL && target->reach <= MPI_THIS_HOST) {
        target->binaries = binaries_of_trace(target->build, trace);
    }
    target->fingerprint = target->reach <= MPI_THIS_HOST ? fingerprint_of_run(&facts) : NULL;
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
    warn_of_absent_file(target, found);
    return true;
}

static void note_skipped(const Target *target, const GPtrArray *skipped) {
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < skipped->len; i++) {
        g_string_append_printf(names, "%s%s/%s", i > 0 ? "\n" : "", target->name,
                               (const char *)skipped->pdata[i]);
    }
    if (skipped->len > 0) {
        run_take_detail(target->run, DETAIL_SKIPPED, g_utf8_make_valid(names->str, -1));
    }
}

// Some programs use their exit code for something else, as XSBench does for a size of your own.
static void suggest_ok_exit(Target *target) {
    const Case *item = target->item;
    if (target->last.end != LAUNCH_EXITED || target->last.code == 0 ||
        (item->metrics->len == 0 && item->format == NULL) || item->ok_exit.count > 0) {
        return;
    }
    g_autoptr(GError) fault = NULL;
    g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
    Output output = {&target->last, target->build->directory, target->files_before, skipped};
    G_GNUC_UNUSED g_autoptr(GArray) readings = readings_take(item, &output, false, &fault);
    if (fault == NULL && session_first_mention(target->session, "ok_exit")) {
        session_warn(target->session,
                     "%s prints its results and then exits with %d; if that is a good run, add "
                     "`ok_exit: [0, %d]`",
                     target->name, target->last.code, target->last.code);
    }
}

Status target_read(Target *target, const LaunchSpec *spec, char **reason) {
    g_clear_pointer(&target->readings, g_array_unref);
    Status status = target_inspect(target, spec, &target->last, reason);
    if (status == STATUS_CRASHED) {
        suggest_ok_exit(target);
    }
    if (status != STATUS_OK) {
        return status;
    }
    warn_of_orphans(target);
    target->computes |= target->last.user_s + target->last.system_s + target->last.queued_s >
                        target->last.elapsed_s / 2;
    target->longest_s = MAX(target->longest_s, target->last.elapsed_s);
    g_autoptr(GError) fault = NULL;
    g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
    Output output = {&target->last, target->build->directory, target->files_before, skipped};
    target->readings = readings_take(target->item, &output, target->may_lack_metrics, &fault);
    note_skipped(target, skipped);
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
static bool run_watched(Target *target, const RunSetting *setting, bool *was_stopped,
                        GError **error) {
    g_autoptr(Trace) preparation = NULL;
    LaunchSpec spec = {0};
    if (!target_prepare(target, setting, &spec, &preparation, error)) {
        return false;
    }
    *was_stopped = preparation != NULL && preparation->was_stopped;
    if (!target_ok(target) || *was_stopped) {
        return true;
    }
    int pauses = interrupt_pauses();
    g_autoptr(Trace) trace = target_watch(target, &spec, error);
    *was_stopped = trace != NULL && trace->was_stopped;
    if (trace == NULL || *was_stopped) {
        return *was_stopped;
    }
    g_autofree char *reason = NULL;
    Status status = target_read(target, &spec, &reason);
    // What it would have gone on to read is not known.
    trace->whole &= status == STATUS_OK;
    return record(target, &spec, preparation, trace, error) &&
           (!hung_by_itself(target, trace) || pauses != interrupt_pauses() ||
            target_blame(target, status, reason, error));
}

// `*status` and `*reason` say how it went. A failure of `prepare` has been blamed already.
static bool run_plainly(Target *target, const RunSetting *setting, Status *status, char **reason,
                        GError **error) {
    LaunchSpec spec = {0};
    g_clear_pointer(&target->readings, g_array_unref);
    *status = STATUS_OK;
    for (int pauses = -1; pauses != interrupt_pauses() || target->last.was_stopped;) {
        if (!target_prepare(target, setting, &spec, NULL, error)) {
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
    *status = target_read(target, &spec, reason);
    return true;
}

bool target_warm_up(Target *target, GError **error) {
    RunSetting setting = {.padding = target_random_padding()};
    g_clear_pointer(&target->readings, g_array_unref);
    for (bool is_due = !target->is_recorded && builder_can_watch(target->session->builder);
         is_due;) {
        if (!run_watched(target, &setting, &is_due, error)) {
            return false;
        }
    }
    return target->readings != NULL || target_run(target, &setting, error);
}

// One layout alone would only be another placement to be lucky or unlucky with.
static void set_layouts(Target *target, unsigned layouts) {
    target->layouts = __builtin_popcount(layouts) > 1 ? layouts : 0;
}

bool target_find_layouts(Target *target, GError **error) {
    if (!target_ok(target) || !target->item->layouts) {
        return true;
    }
    if (target->binaries == NULL) {
        target->binaries = binaries_of_command(target->build, target->argv);
    }
    unsigned layouts = 0;
    bool derived =
        layouts_derive(target->session->builder, target->build, target->binaries, &layouts, error);
    set_layouts(target, layouts);
    return derived;
}

// A layout is at fault only if the program works as built and then fails in it again. Otherwise the
// program fails now and then, or always.
static bool blame_layout_or_program(Target *target, const RunSetting *setting, Status status,
                                    const char *reason, GError **error) {
    g_autofree char *tail = launch_output_tail(&target->last);
    Status again = STATUS_OK;
    g_autofree char *as_built_reason = NULL;
    if (!run_plainly(target, &(RunSetting){.padding = setting->padding}, &again, &as_built_reason,
                     error)) {
        return false;
    }
    if (again != STATUS_OK) {
        return target_blame(target, again, as_built_reason, error);
    }
    g_autofree char *second_reason = NULL;
    if (!run_plainly(target, setting, &again, &second_reason, error)) {
        return false;
    }
    if (again != STATUS_OK) {
        set_layouts(target, target->layouts & ~(1U << setting->layout));
        session_warn(target->session,
                     "%s works as built but not with its code moved, so such layouts are "
                     "left out: %s",
                     target->name, reason);
    } else if (target_ok(target)) {
        target_fail(target, status, reason, tail, NULL);
    }
    return true;
}

bool target_run(Target *target, const RunSetting *setting, GError **error) {
    Status status = STATUS_OK;
    g_autofree char *reason = NULL;
    if (!run_plainly(target, setting, &status, &reason, error)) {
        return false;
    }
    if (status == STATUS_OK || setting->metrics != NULL) {
        return true;
    }
    return setting->layout == LAYOUT_AS_BUILT
               ? target_blame(target, status, reason, error)
               : blame_layout_or_program(target, setting, status, reason, error);
}

bool target_keep(Target *target, GError **error) {
    g_autoptr(GError) fault = NULL;
    return !target_ok(target) || samples_keep(target, target->readings, &fault) ||
           target_blame(target, STATUS_NO_VALUE, fault->message, error);
}
