#include "tracker/measure/doctor.h"

#include "runners/profiler.h"
#include "runners/system_files.h"
#include "runners/trace.h"
#include "tracker/rules/verdict/evidence.h"
#include "tracker/stats/describe.h"
#include "tracker/stats/distributions.h"

#include <math.h>
#include <string.h>

#define DETECTION_TIME_S 10.0
#define MISS_RATE 0.1
// Of the error rate, about this much is left for a series' last look at one kind of pair.
#define LAST_LOOK_SHARE 0.25
#define NOTABLE_STEAL 0.01
#define BUSY_LOAD_PER_CPU 0.35

static void doctor_check_clear(gpointer data) {
    DoctorCheck *doctor_check = data;
    g_free(doctor_check->name);
    g_free(doctor_check->state);
    g_free(doctor_check->advice);
}

DoctorReport *doctor_report_new(void) {
    DoctorReport *doctor_report = g_new0(DoctorReport, 1);
    doctor_report->doctor_checks = g_array_new(FALSE, FALSE, sizeof(DoctorCheck));
    g_array_set_clear_func(doctor_report->doctor_checks, doctor_check_clear);
    doctor_report->sensitivities = g_array_new(FALSE, FALSE, sizeof(Sensitivity));
    return doctor_report;
}

void doctor_report_free(DoctorReport *doctor_report) {
    g_array_unref(doctor_report->doctor_checks);
    g_array_unref(doctor_report->sensitivities);
    g_free(doctor_report);
}

void doctor_report_add(DoctorReport *doctor_report, const char *name, Health health,
                       const char *state, const char *advice) {
    DoctorCheck doctor_check = {g_strdup(name), health, g_strdup(state),
                                health == HEALTH_OK ? NULL : g_strdup(advice)};
    g_array_append_val(doctor_report->doctor_checks, doctor_check);
}

static void check_tool(DoctorReport *doctor_report, GHashTable *seen, const char *tool,
                       const char *advice) {
    if (g_hash_table_add(seen, g_strdup(tool))) {
        g_autofree char *path = g_find_program_in_path(tool);
        doctor_report_add(doctor_report, tool, path ? HEALTH_OK : HEALTH_WARNING,
                          path ? path : "not found", advice);
    }
}

// The program that a command starts with, unless it is the project's own or the shell's.
static void check_command(DoctorReport *doctor_report, GHashTable *seen, const char *command,
                          bool has_setup) {
    g_autofree char *word = command ? g_strndup(command, strcspn(command, " \t\n;&|")) : NULL;
    if (word != NULL &&
        g_regex_match_simple("^(?!(cd|export|set|for|if)$)\\w[\\w.+-]*$", word, 0, 0)) {
        check_tool(doctor_report, seen, word,
                   has_setup ? "the config runs it; install it, unless `setup` puts it on PATH"
                             : "the config runs it; install it, or load it with `setup`");
    }
}

void doctor_report_tools(DoctorReport *doctor_report, const Config *config, const Plan *plan) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    check_tool(doctor_report, seen, "git",
               "install it for `ci`, `sync`, and shallow or partial clones");
    check_tool(doctor_report, seen, "cc",
               "install a C compiler, or load one with `setup`, to build C");
    for (guint i = 0; plan != NULL && i < plan->cases->len; i++) {
        const Case *item = plan->cases->pdata[i];
        const char *const commands[] = {item->build, item->generate, item->prepare, item->run};
        for (size_t j = 0; j < G_N_ELEMENTS(commands); j++) {
            check_command(doctor_report, seen, commands[j], item->setup != NULL);
        }
        if (item->setup != NULL) {
            check_tool(doctor_report, seen, "bash", "install it; `setup` runs in bash");
        }
    }
    if (config != NULL && config->slurm != NULL) {
        check_tool(doctor_report, seen, "sbatch",
                   "submit from a login node, or load Slurm's module");
    }
    check_tool(doctor_report, seen, "ccache",
               "optional: building through it speeds up a range of commits");
}

bool doctor_report_profilers(DoctorReport *doctor_report, GError **error) {
    g_autoptr(Launcher) launcher = launcher_new(error);
    if (launcher != NULL) {
        bool watches = trace_is_possible(launcher);
        doctor_report_add(doctor_report, "watching", watches ? HEALTH_OK : HEALTH_WARNING,
                          watches ? "builds and runs can be watched" : "ptrace is forbidden here",
                          "no build is reused and no code layout is derived; allow ptrace, as with "
                          "docker run --cap-add=SYS_PTRACE");
    }
    for (const Profiler *const *profiler = profilers_all(); *profiler != NULL; profiler++) {
        g_auto(ProfilerState) state = {0};
        if (launcher == NULL || !profiler_examine(*profiler, launcher, &state, error)) {
            return false;
        }
        g_autofree char *advice =
            g_strconcat("optional: `explain` needs one profiler; ", state.objection, NULL);
        const char *fault = state.tool ? "cannot be used" : "not found";
        doctor_report_add(doctor_report, (*profiler)->name,
                          state.objection ? HEALTH_WARNING : HEALTH_OK,
                          state.objection ? fault : state.tool, advice);
    }
    return true;
}

// `on` is what the file holds while the feature is on.
static bool check_switch(DoctorReport *doctor_report, const char *name, const char *path,
                         const char *on, const char *advice) {
    g_autofree char *text = system_file_text("%s", path);
    bool active = strcmp(text, on) == 0;
    if (*text != '\0') {
        doctor_report_add(doctor_report, name, active ? HEALTH_WARNING : HEALTH_OK,
                          active ? "on" : "off", advice);
    }
    return *text != '\0';
}

static void check_turbo(DoctorReport *doctor_report, const char *cpu_folder) {
    const char *const files[][3] = {{"intel_pstate/no_turbo", "0", "1"},
                                    {"cpufreq/boost", "1", "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(cpu_folder, files[i][0], NULL);
        g_autofree char *advice = g_strdup_printf(
            "the clock follows heat and load; use `compare`, or as root: echo %s > %s", files[i][2],
            path);
        if (check_switch(doctor_report, "turbo", path, files[i][1], advice)) {
            return;
        }
    }
    doctor_report_add(doctor_report, "turbo", HEALTH_UNKNOWN, "not shown here",
                      "take it that the clock varies, and judge by `compare`");
}

static void check_load(DoctorReport *doctor_report, const Host *host) {
    double load = host_load();
    g_autofree char *state =
        g_strdup_printf("%.2f on %d CPU%s", load, host->cpu_count, host->cpu_count == 1 ? "" : "s");
    doctor_report_add(doctor_report, "load",
                      load > BUSY_LOAD_PER_CPU * host->cpu_count + 0.3 ? HEALTH_WARNING : HEALTH_OK,
                      state,
                      "other work is running; wait for it, or `pin` to CPUs that it does not use");
}

static void check_quota(DoctorReport *doctor_report, const Host *host) {
    double quota = host_cpu_quota();
    g_autofree char *state = isinf(quota)
                                 ? g_strdup("none")
                                 : g_strdup_printf("%.3g of %d CPUs", quota, host->cpu_count);
    doctor_report_add(
        doctor_report, "CPU quota", quota < host->cpu_count ? HEALTH_WARNING : HEALTH_OK, state,
        "runs are paused when they exceed it; use no more threads, or limit the container "
        "by --cpuset-cpus instead of --cpus");
}

void doctor_report_machine(DoctorReport *doctor_report, const Host *host, const char *cpu_folder) {
    if (*host->governor == '\0') {
        doctor_report_add(doctor_report, "governor", HEALTH_UNKNOWN, "not shown here",
                          "the host sets the clock; keep a warm-up, and judge by `compare`");
    } else {
        doctor_report_add(
            doctor_report, "governor",
            strcmp(host->governor, "performance") == 0 ? HEALTH_OK : HEALTH_WARNING, host->governor,
            "the clock drops when idle; raise `warmup`, or as root: cpupower frequency-set "
            "-g performance");
    }
    check_turbo(doctor_report, cpu_folder);
    g_autofree char *smt = g_build_filename(cpu_folder, "smt/active", NULL);
    if (!check_switch(
            doctor_report, "SMT", smt, "1",
            "two CPUs share each core; set `pin: cores`, and use no more threads than cores")) {
        doctor_report_add(doctor_report, "SMT", HEALTH_UNKNOWN, "not shown here",
                          "set `pin: cores` to be safe");
    }
    check_load(doctor_report, host);
    check_quota(doctor_report, host);
}

typedef struct {
    double stolen;
    double wanted; // busy or stolen
} Ticks;

// The first line of /proc/stat: user, nice, system, idle, iowait, irq, softirq, steal.
static Ticks read_ticks(void) {
    enum {
        IDLE = 3,
        IOWAIT = 4,
        STEAL = 7
    };
    g_autofree char *text = system_file_text("/proc/stat");
    char *at = text + strcspn(text, " ");
    Ticks ticks = {0};
    for (int field = 0; field <= STEAL; field++) {
        double value = g_ascii_strtod(at, &at);
        ticks.wanted += field == IDLE || field == IOWAIT ? 0 : value;
        ticks.stolen = value;
    }
    return ticks;
}

static void check_steal(DoctorReport *doctor_report, Ticks before, Ticks after) {
    double share = (after.stolen - before.stolen) / fmax(after.wanted - before.wanted, 1);
    g_autofree char *state = g_strdup_printf("%.1f%% while measuring", 100 * share);
    doctor_report_add(
        doctor_report, "steal time", share > NOTABLE_STEAL ? HEALTH_WARNING : HEALTH_OK, state,
        "the host gives these CPUs to other guests; judge by `compare`, or use a dedicated "
        "runner");
}

// Identical programs differ by zero, so the spread is taken about zero. The mean size, scaled as
// for a normal sample, heeds heavy tails about as much as ranks do.
static double pair_noise(const GArray *log_ratios) {
    double sum = 0;
    for (guint i = 0; i < log_ratios->len; i++) {
        sum += fabs(g_array_index(log_ratios, double, i));
    }
    return sum / log_ratios->len * sqrt(G_PI / 2);
}

static void add_sensitivity(DoctorReport *doctor_report, const Noise *noise, NoiseMethod method) {
    static const Sensitivity methods[NOISE_METHOD_COUNT] = {
        [NOISE_SOLO] = {.method = "solo", .cpus = 1},
        [NOISE_ONE_CORE] = {.method = "overlap", .cpus = 1},
        [NOISE_SOLO_TWO_CPUS] = {.method = "solo", .cpus = 2},
        [NOISE_SLICES] = {.method = "slices", .cpus = 2},
    };
    Sensitivity row = methods[method];
    row.pairs = (int)noise->log_ratios[method]->len;
    if (row.pairs == 0) {
        return;
    }
    row.pair_noise = pair_noise(noise->log_ratios[method]);
    double pairs_in_time = DETECTION_TIME_S * row.pairs / noise->spent_s[method];
    double errors = student_critical(FALSE_ALARM_RATE * LAST_LOOK_SHARE, INFINITY) +
                    student_critical(MISS_RATE, INFINITY);
    row.detectable = expm1(errors * row.pair_noise / sqrt(pairs_in_time));
    g_array_append_val(doctor_report->sensitivities, row);
}

bool doctor_report_noise(DoctorReport *doctor_report, const Host *host, double budget_s,
                         GError **error) {
    Ticks before = read_ticks();
    g_autoptr(Noise) noise = noise_measure(&host->cpus, budget_s, error);
    if (noise == NULL) {
        return false;
    }
    check_steal(doctor_report, before, read_ticks());
    const double *times_s = (const double *)(void *)noise->solo_times_s->data;
    doctor_report->run_s = stats_median(times_s, noise->solo_times_s->len);
    doctor_report->run_spread =
        stats_robust_deviation(times_s, noise->solo_times_s->len) / doctor_report->run_s;
    for (NoiseMethod method = 0; method < NOISE_METHOD_COUNT; method++) {
        add_sensitivity(doctor_report, noise, method);
    }
    return true;
}
