#include "tracker/measure/checkup.h"

#include "runners/profiler.h"
#include "runners/system_files.h"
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

static void symptom_clear(gpointer data) {
    Symptom *symptom = data;
    g_free(symptom->name);
    g_free(symptom->state);
    g_free(symptom->advice);
}

Checkup *checkup_new(void) {
    Checkup *checkup = g_new0(Checkup, 1);
    checkup->symptoms = g_array_new(FALSE, FALSE, sizeof(Symptom));
    g_array_set_clear_func(checkup->symptoms, symptom_clear);
    checkup->sensitivities = g_array_new(FALSE, FALSE, sizeof(Sensitivity));
    return checkup;
}

void checkup_free(Checkup *checkup) {
    g_array_unref(checkup->symptoms);
    g_array_unref(checkup->sensitivities);
    g_free(checkup);
}

void checkup_add(Checkup *checkup, const char *name, Health health, const char *state,
                 const char *advice) {
    Symptom symptom = {g_strdup(name), health, g_strdup(state),
                       health == HEALTH_OK ? NULL : g_strdup(advice)};
    g_array_append_val(checkup->symptoms, symptom);
}

static void check_tool(Checkup *checkup, GHashTable *seen, const char *tool, const char *advice) {
    if (g_hash_table_add(seen, g_strdup(tool))) {
        g_autofree char *path = g_find_program_in_path(tool);
        checkup_add(checkup, tool, path ? HEALTH_OK : HEALTH_WARNING, path ? path : "not found",
                    advice);
    }
}

// The program that a command starts with, unless it is the project's own or the shell's.
static void check_command(Checkup *checkup, GHashTable *seen, const char *command, bool has_setup) {
    g_autofree char *word = command ? g_strndup(command, strcspn(command, " \t\n;&|")) : NULL;
    if (word != NULL &&
        g_regex_match_simple("^(?!(cd|export|set|for|if)$)\\w[\\w.+-]*$", word, 0, 0)) {
        check_tool(checkup, seen, word,
                   has_setup ? "the config runs it; install it, unless `setup` puts it on PATH"
                             : "the config runs it; install it, or load it with `setup`");
    }
}

void checkup_tools(Checkup *checkup, const Config *config, const Plan *plan) {
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    check_tool(checkup, seen, "git", "install it for `ci`, `sync`, and shallow or partial clones");
    check_tool(checkup, seen, "cc", "install a C compiler, or load one with `setup`, to build C");
    for (guint i = 0; plan != NULL && i < plan->cases->len; i++) {
        const Case *item = plan->cases->pdata[i];
        const char *const commands[] = {item->build, item->generate, item->prepare, item->run};
        for (size_t j = 0; j < G_N_ELEMENTS(commands); j++) {
            check_command(checkup, seen, commands[j], item->setup != NULL);
        }
        if (item->setup != NULL) {
            check_tool(checkup, seen, "bash", "install it; `setup` runs in bash");
        }
    }
    if (config != NULL && config->slurm != NULL) {
        check_tool(checkup, seen, "sbatch", "submit from a login node, or load Slurm's module");
    }
    check_tool(checkup, seen, "ccache",
               "optional: building through it speeds up a range of commits");
}

bool checkup_profilers(Checkup *checkup, GError **error) {
    g_autoptr(Launcher) launcher = launcher_new(error);
    for (const Profiler *const *profiler = profilers_all(); *profiler != NULL; profiler++) {
        g_auto(ProfilerState) state = {0};
        if (launcher == NULL || !profiler_examine(*profiler, launcher, &state, error)) {
            return false;
        }
        g_autofree char *advice =
            g_strconcat("optional: `explain` needs one profiler; ", state.objection, NULL);
        const char *fault = state.tool ? "cannot be used" : "not found";
        checkup_add(checkup, (*profiler)->name, state.objection ? HEALTH_WARNING : HEALTH_OK,
                    state.objection ? fault : state.tool, advice);
    }
    return true;
}

// `on` is what the file holds while the feature is on.
static bool check_switch(Checkup *checkup, const char *name, const char *path, const char *on,
                         const char *advice) {
    g_autofree char *text = system_file_text("%s", path);
    bool active = strcmp(text, on) == 0;
    if (*text != '\0') {
        checkup_add(checkup, name, active ? HEALTH_WARNING : HEALTH_OK, active ? "on" : "off",
                    advice);
    }
    return *text != '\0';
}

static void check_turbo(Checkup *checkup, const char *cpu_folder) {
    const char *const files[][3] = {{"intel_pstate/no_turbo", "0", "1"},
                                    {"cpufreq/boost", "1", "0"}};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_build_filename(cpu_folder, files[i][0], NULL);
        g_autofree char *advice = g_strdup_printf(
            "the clock follows heat and load; use `compare`, or as root: echo %s > %s", files[i][2],
            path);
        if (check_switch(checkup, "turbo", path, files[i][1], advice)) {
            return;
        }
    }
    checkup_add(checkup, "turbo", HEALTH_UNKNOWN, "not shown here",
                "take it that the clock varies, and judge by `compare`");
}

static void check_load(Checkup *checkup, const Host *host) {
    double load = host_load();
    g_autofree char *state =
        g_strdup_printf("%.2f on %d CPU%s", load, host->cpu_count, host->cpu_count == 1 ? "" : "s");
    checkup_add(checkup, "load",
                load > BUSY_LOAD_PER_CPU * host->cpu_count + 0.3 ? HEALTH_WARNING : HEALTH_OK,
                state, "other work is running; wait for it, or `pin` to CPUs that it does not use");
}

static void check_quota(Checkup *checkup, const Host *host) {
    double quota = host_cpu_quota();
    g_autofree char *state = isinf(quota)
                                 ? g_strdup("none")
                                 : g_strdup_printf("%.3g of %d CPUs", quota, host->cpu_count);
    checkup_add(checkup, "CPU quota", quota < host->cpu_count ? HEALTH_WARNING : HEALTH_OK, state,
                "runs are paused when they exceed it; use no more threads, or limit the container "
                "by --cpuset-cpus instead of --cpus");
}

void checkup_machine(Checkup *checkup, const Host *host, const char *cpu_folder) {
    if (*host->governor == '\0') {
        checkup_add(checkup, "governor", HEALTH_UNKNOWN, "not shown here",
                    "the host sets the clock; keep a warm-up, and judge by `compare`");
    } else {
        checkup_add(checkup, "governor",
                    strcmp(host->governor, "performance") == 0 ? HEALTH_OK : HEALTH_WARNING,
                    host->governor,
                    "the clock drops when idle; raise `warmup`, or as root: cpupower frequency-set "
                    "-g performance");
    }
    check_turbo(checkup, cpu_folder);
    g_autofree char *smt = g_build_filename(cpu_folder, "smt/active", NULL);
    if (!check_switch(
            checkup, "SMT", smt, "1",
            "two CPUs share each core; set `pin: cores`, and use no more threads than cores")) {
        checkup_add(checkup, "SMT", HEALTH_UNKNOWN, "not shown here",
                    "set `pin: cores` to be safe");
    }
    check_load(checkup, host);
    check_quota(checkup, host);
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

static void check_steal(Checkup *checkup, Ticks before, Ticks after) {
    double share = (after.stolen - before.stolen) / fmax(after.wanted - before.wanted, 1);
    g_autofree char *state = g_strdup_printf("%.1f%% while measuring", 100 * share);
    checkup_add(checkup, "steal time", share > NOTABLE_STEAL ? HEALTH_WARNING : HEALTH_OK, state,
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

static void add_sensitivity(Checkup *checkup, const Noise *noise, NoiseMethod method) {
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
    g_array_append_val(checkup->sensitivities, row);
}

bool checkup_noise(Checkup *checkup, const Host *host, double budget_s, GError **error) {
    Ticks before = read_ticks();
    g_autoptr(Noise) noise = noise_measure(&host->cpus, budget_s, error);
    if (noise == NULL) {
        return false;
    }
    check_steal(checkup, before, read_ticks());
    const double *times_s = (const double *)(void *)noise->solo_times_s->data;
    checkup->run_s = stats_median(times_s, noise->solo_times_s->len);
    checkup->run_spread =
        stats_robust_deviation(times_s, noise->solo_times_s->len) / checkup->run_s;
    for (NoiseMethod method = 0; method < NOISE_METHOD_COUNT; method++) {
        add_sensitivity(checkup, noise, method);
    }
    return true;
}
