#include "tracker/measure/target/target.h"

#include "tracker/measure/target/answer.h"
#include "tracker/measure/target/cpus.h"
#include "tracker/measure/target/format_readings.h"
#include "tracker/measure/target/harness.h"
#include "tracker/measure/target/mpi.h"
#include "tracker/measure/target/mpi_ranks.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/measure/target/samples.h"
#include "variants/layouts/layouts.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/statvfs.h>

#define PADDING_PREFIX "PACELINE_PADDING="
// A run hangs if it takes this many times as long as it should, and so long besides.
#define HANG_RATIO 20
#define HANG_GRACE_S 10.0
enum {
    MOST_PADDING = 4096,
    FULL_DISK_BYTES = 64 * 1024
};

bool target_ok(const Target *target) {
    return *target->run->failure == '\0';
}

void target_fail(Target *target, Status status, const char *reason, const char *log_tail,
                 const char *log_path) {
    g_ptr_array_set_size(target->run->measurements, 0);
    Reading elapsed = {.metric = METRIC_ELAPSED, .unit = "s", .gates = true};
    samples_add_series(target, &elapsed)->status = status;
    g_autofree char *label = recipe_label(target->session, target->item, target->source);
    g_autofree char *failure =
        target->item->rev ? g_strdup_printf("at %s, %s", label, reason) : g_strdup(reason);
    record_set_text(&target->run->failure, failure);
    record_set_text(&target->run->log_tail, log_tail);
    // A broken build is reported once, not for each of the cases that share it.
    const char *name = status == STATUS_BUILD_FAILED ? target->item->variant : target->name;
    bool named = strcmp(name, DEFAULT_VARIANT) != 0;
    g_autofree char *sentence =
        g_strdup_printf("%s%s%s: %s", named ? name : "", named ? " at " : "", label, reason);
    session_report_failure(target->session, sentence, log_tail, log_path);
}

static void describe_run(Target *target) {
    Run *run = target->run;
    const Host *host = target->session->host;
    run->dirty = target->source->dirty;
    run->load = host_load();
    record_set_text(&run->workload, target->workload->hash);
    record_set_text(&run->host, host->name);
    record_set_text(&run->kernel, host->kernel);
    record_set_text(&run->governor, host->governor);
    record_set_text(&run->tree, target->build->tree);
    record_set_text(&run->compiler, target->build->compiler);
    record_set_text(&run->flags, target->build->flags);
    g_hash_table_insert(run->details, g_strdup("command"),
                        g_utf8_make_valid(target->item->run, -1));
    const char *profile = target->session->setup.config->profile;
    run_take_detail(run, DETAIL_PROFILE, g_strdup(profile ? profile : ""));
    run_take_detail(run, DETAIL_INPUTS, inputs_to_text(target->workload->inputs));
    recipe_describe(target->item, target->build, run);
}

static bool set_up_launch(Target *target, GError **error) {
    const Case *item = target->item;
    GStrv envp = recipe_run_environment(target->session, item,
                                        (const char *const *)target->build->shell->variables);
    target->envp = g_environ_setenv(envp, "PWD", target->build->directory, TRUE);
    target->argv = shell_command_argv(item->run, (const char *const *)target->envp);
    target->reach = mpi_find_reach(target);
    mpi_describe_target(target);
    if (!mpi_ranks_arrange(target, error)) {
        return false;
    }
    target->padding = g_strnfill(strlen(PADDING_PREFIX) + MOST_PADDING, '\0');
    guint count = g_strv_length(target->envp);
    target->envp = g_renew(char *, target->envp, count + 2);
    target->envp[count] = target->padding;
    target->envp[count + 1] = NULL;
    target->stdin_path = item->stdin_path ? target_expand(target, item->stdin_path) : NULL;
    return true;
}

char *target_expand(const Target *target, const char *text) {
    g_autofree char *change = g_strconcat("PACELINE_TEXT=", text, NULL);
    g_auto(GStrv) changed = plan_environment_apply((const char *const *)target->envp,
                                                   (const char *const[]){change, NULL});
    return g_strdup(g_environ_getenv(changed, "PACELINE_TEXT"));
}

Target *target_new(Session *session, const Case *item, const Source *source, GError **error) {
    item = recipe_case_at(session, item, source, error);
    g_autoptr(Workload) workload = item ? recipe_workload(session, item, error) : NULL;
    const Build *build = workload ? recipe_build(session, item, source, error) : NULL;
    bool generates = build != NULL && build->ok && item->generate != NULL;
    const Data *data = generates ? recipe_generate(session, item, build, error) : NULL;
    if (build == NULL || (generates && data == NULL)) {
        return NULL;
    }
    const Build *last_step = data ? data->outcome : build;
    if (data != NULL && data->digest != NULL) {
        // Random data from one generator is the same work, and so is the same data from another.
        inputs_add_either(workload->inputs, "the generated data", data->digest, data->cause);
    }
    Target *target = g_new(Target, 1);
    *target = (Target){.session = session,
                       .item = item,
                       .source = source,
                       .build = build,
                       .workload = g_steal_pointer(&workload),
                       .run = run_new(ORIGIN_MEASURED, source->commit, session->machine),
                       .name = case_name(item)};
    describe_run(target);
    if (!last_step->ok) {
        target_fail(target, STATUS_BUILD_FAILED, last_step->reason, last_step->log_tail,
                    last_step->log_path);
    } else if (!set_up_launch(target, error)) {
        g_clear_pointer(&target, target_free);
    }
    return target;
}

void target_free(Target *target) {
    layouts_select(target->build, LAYOUT_AS_BUILT, NULL);
    g_clear_pointer(&target->run, run_free);
    g_clear_pointer(&target->binaries, g_hash_table_unref);
    g_clear_pointer(&target->files_before, g_hash_table_unref);
    g_strfreev(target->narrowed_argv);
    g_strfreev(target->narrowed_envp);
    g_free(target->name);
    g_strfreev(target->argv);
    g_strfreev(target->envp);
    g_free(target->stdin_path);
    g_free(target->rank_helper);
    g_free(target->fingerprint);
    g_clear_pointer(&target->readings, g_array_unref);
    workload_free(target->workload);
    g_free(target);
}

int target_random_padding(void) {
    return g_random_int_range(0, MOST_PADDING);
}

// A program that fails on a full disk says nothing about its commit.
bool target_blame(Target *target, Status status, const char *reason, GError **error) {
    struct statvfs disk;
    if (statvfs(target->build->directory, &disk) == 0 && disk.f_blocks > 0 &&
        disk.f_bavail * disk.f_frsize < FULL_DISK_BYTES) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                    "%s failed on a full disk; free some space under %s", target->name,
                    target->build->path);
        return false;
    }
    // A program mistyped after `--` must not stand against the commit for ever.
    target->run->dirty |= target->last.end == LAUNCH_NOT_STARTED &&
                          target->source->built_commit == NULL &&
                          target->session->setup.overrides.program != NULL;
    g_autofree char *tail = launch_output_tail(&target->last);
    target_fail(target, status, reason, tail, NULL);
    return true;
}

static Status status_of_end(const LaunchResult *result) {
    return result->end == LAUNCH_TIMED_OUT ? STATUS_TIMED_OUT : STATUS_CRASHED;
}

Trace *target_watch(Target *target, const LaunchSpec *spec, GError **error) {
    return build_watch(target->session->builder, target->build, spec, NULL, &target->last, error);
}

static bool run_prepare(Target *target, LaunchSpec spec, Trace **trace, GError **error) {
    g_auto(GStrv) argv = shell_command_argv(target->item->prepare, spec.envp);
    spec.argv = (const char *const *)argv;
    if (trace != NULL) {
        *trace = target_watch(target, &spec, error);
        if (*trace == NULL || (*trace)->was_stopped || launch_succeeded(&target->last)) {
            return *trace != NULL;
        }
    }
    if (!launcher_run(target->session->launcher, &spec, &target->last, error)) {
        return false;
    }
    if (launch_succeeded(&target->last)) {
        return true;
    }
    g_autofree char *end = launch_describe_end(&spec, &target->last);
    g_autofree char *reason = g_strconcat("`prepare` ", end, NULL);
    return target_blame(target, status_of_end(&target->last), reason, error);
}

static void note_files(Target *target) {
    const Case *item = target->item;
    g_clear_pointer(&target->files_before, g_hash_table_unref);
    target->files_before = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (item->file != NULL) {
        output_note_file(target->files_before, target->build->directory, item->file);
    }
    if (item->check != NULL && item->check->file != NULL) {
        output_note_file(target->files_before, target->build->directory, item->check->file);
    }
    for (guint i = 0; i < item->metrics->len; i++) {
        const MetricSpec *metric = item->metrics->pdata[i];
        if (metric->file != NULL) {
            output_note_file(target->files_before, target->build->directory, metric->file);
        }
    }
}

static void narrow(Target *target, const RunSetting *setting, LaunchSpec *spec) {
    g_strfreev(target->narrowed_argv);
    g_strfreev(target->narrowed_envp);
    target->narrowed_envp = g_strdupv(target->envp);
    g_autofree char *command =
        harness_narrow(target->item, setting->metrics, setting->is_brief, &target->narrowed_envp);
    spec->envp = (const char *const *)target->narrowed_envp;
    target->narrowed_argv = mpi_ranks_argv(target, command, spec->envp);
    spec->argv = (const char *const *)target->narrowed_argv;
}

double target_hang_limit_s(double usual_s) {
    return ceil(HANG_GRACE_S + HANG_RATIO * usual_s);
}

static double timeout_of(const Target *target) {
    if (target->item->timeout_s > 0) {
        return target->item->timeout_s;
    }
    bool may_be_broken = target->layout != LAYOUT_AS_BUILT && target->longest_s > 0;
    return target->limit_s == 0 && may_be_broken ? target_hang_limit_s(target->longest_s)
                                                 : target->limit_s;
}

bool target_prepare(Target *target, const RunSetting *setting, LaunchSpec *spec, Trace **trace,
                    GError **error) {
    if (!target_ok(target)) {
        return true;
    }
    char *filling = g_stpcpy(target->padding, PADDING_PREFIX);
    memset(filling, 'x', (size_t)setting->padding);
    filling[setting->padding] = '\0';
    *spec = (LaunchSpec){
        .argv = (const char *const *)target->argv,
        .envp = (const char *const *)target->envp,
        .directory = target->build->directory,
        .limits = target->item->setup ? &target->build->shell->limits : NULL,
        .timeout_s = target->item->timeout_s,
    };
    target->layout = setting->layout;
    if (!layouts_select(target->build, setting->layout, error) ||
        (target->item->prepare != NULL && !run_prepare(target, *spec, trace, error))) {
        return false;
    }
    if (setting->metrics != NULL) {
        narrow(target, setting, spec);
    }
    spec->timeout_s = timeout_of(target);
    spec->end_gently = target->reach != MPI_NONE;
    spec->stdin_path = target->stdin_path;
    spec->cpus = target->item->cpus ? target_allowed_cpus(target) : NULL;
    spec->measure_queueing = true;
    spec->meters = target->item->counters;
    note_files(target);
    return true;
}

Status target_inspect(const Target *target, const LaunchSpec *spec, const LaunchResult *result,
                      char **reason) {
    Output output = {result, target->build->directory, target->files_before, NULL};
    if (!recipe_ended_well(target->item, result)) {
        *reason =
            result->end == LAUNCH_EXITED ? format_readings_find_wrong(target->item, &output) : NULL;
        if (*reason != NULL) {
            return STATUS_WRONG;
        }
        bool wrong = result->end == LAUNCH_EXITED && case_exit_is_wrong(target->item, result->code);
        g_autofree char *end = launch_describe_end(spec, result);
        bool in_shell = strcmp(spec->argv[0], "/bin/sh") == 0;
        bool misplaced =
            result->end == LAUNCH_NOT_STARTED && result->code == ENOENT && spec->argv[0][0] == '.';
        bool hangs = result->end == LAUNCH_TIMED_OUT && target->item->timeout_s == 0;
        *reason = g_strdup_printf(
            "%s%s %s%s", wrong ? "wrong result: " : "", in_shell ? "the command" : spec->argv[0],
            end,
            misplaced ? "; commands start at the top of the checkout, or in `directory`"
            : hangs   ? ", far longer than the other side takes; set `timeout` to allow more"
                      : "");
        return wrong ? STATUS_WRONG : status_of_end(result);
    }
    g_autoptr(GError) fault = NULL;
    if (!answer_check(target->item, &output, target->expected_numbers, &fault)) {
        *reason = g_strconcat("wrong result: ", fault->message, NULL);
        return STATUS_WRONG;
    }
    return STATUS_OK;
}

const GArray *target_samples(const Target *target, const char *metric) {
    const Measurement *measurement = run_find_measurement(target->run, metric);
    return measurement && measurement->samples->len > 0 ? measurement->samples : NULL;
}
