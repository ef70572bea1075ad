#include "tracker/measure/target/measurement_warnings.h"

#include "tracker/measure/target/readings.h"
#include "tracker/measure/target/recipe.h"
#include "tracker/rules/sweeps/scaling_sweep.h"

#include <string.h>

// Below this, starting the threads would be all there is to see.
#define SHORTEST_TELLING_RUN_S 0.01
#define SHORTEST_TELLING_MPI_RUN_S 5.0
#define BUILD_VARIABLE "FLAGS|^(CC|CXX|FC|F77|F90|OPT.*)$"

// The compiled files of the checkout that the command names, so also behind `mpirun` or `env`.
static char *hash_programs(const Target *target) {
    g_autofree char *command = g_strjoinv(" ", target->argv);
    g_auto(GStrv) words = g_strsplit_set(command, " ;&|()'\"", -1);
    GString *hashes = g_string_new(NULL);
    for (char **word = words; *word != NULL; word++) {
        g_autofree char *hash =
            strchr(*word, '/') ? build_program_hash(target->build, *word) : NULL;
        g_string_append(hashes, hash ? hash : "");
    }
    return g_string_free(hashes, hashes->len == 0);
}

// The variables that decide a build, without those that only the program reads.
static char *build_settings(const Case *item) {
    GString *settings = g_string_new(item->build);
    for (char **variable = item->build_env; *variable != NULL; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        if (g_regex_match_simple(BUILD_VARIABLE, name, 0, 0) || strstr(item->build, name) != NULL) {
            g_string_append_printf(settings, "\n%s", *variable);
        }
    }
    return g_string_free(settings, FALSE);
}

// The variable whose flags were meant to tell the two apart.
static char *differing_flags(const Case *one, const Case *other) {
    const Case *both[] = {one, other};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        for (char **variable = both[i]->build_env; *variable != NULL; variable++) {
            g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
            if (g_regex_match_simple(BUILD_VARIABLE, name, 0, 0) &&
                !g_strv_contains((const char *const *)both[1 - i]->build_env, *variable)) {
                return g_steal_pointer(&name);
            }
        }
    }
    return g_strdup("CFLAGS");
}

void warn_of_builds(const GPtrArray *targets) {
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) by_program = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; targets->len > 1 && i < targets->len; i++) {
        const Target *target = targets->pdata[i];
        bool fresh = target_ok(target) && target->item->build != NULL &&
                     g_hash_table_add(seen, (gpointer)target->build);
        char *program = fresh ? hash_programs(target) : NULL;
        if (program == NULL) {
            continue;
        }
        const Target *twin = g_hash_table_lookup(by_program, program);
        g_hash_table_insert(by_program, program, (gpointer)(twin ? twin : target));
        if (twin == NULL) {
            continue;
        }
        g_autofree char *settings = build_settings(target->item);
        g_autofree char *twin_settings = build_settings(twin->item);
        if (strcmp(settings, twin_settings) != 0 &&
            strcmp(twin->item->variant, target->item->variant) != 0) {
            g_autofree char *flags = differing_flags(target->item, twin->item);
            session_warn(
                target->session,
                "variants %s and %s gave an identical binary, so their flags had no effect; "
                "if the Makefile sets %s itself, build with make %s=\"$%s\"",
                twin->item->variant, target->item->variant, flags, flags, flags);
        }
    }
}

static double usable_cpus(const Target *target) {
    const cpu_set_t *cpus = target->item->cpus;
    int count = cpus ? CPU_COUNT(cpus) : target->session->host->cpu_count;
    return MIN(count, MAX(host_cpu_quota(), 1));
}

// Slurm lists them node by node, as in "72(x2),36". 0 outside an allocation.
static double allocated_cpus(const Target *target) {
    const char *list = g_environ_getenv(target->envp, "SLURM_JOB_CPUS_PER_NODE");
    g_auto(GStrv) groups = g_strsplit(list ? list : "", ",", -1);
    double total = 0;
    for (char **group = groups; *group != NULL; group++) {
        char *rest = NULL;
        double each = g_ascii_strtod(*group, &rest);
        total += each * (g_str_has_prefix(rest, "(x") ? g_ascii_strtod(rest + 2, NULL) : 1);
    }
    return total;
}

static void warn_if_too_many(const Target *target, double wanted, double usable,
                             const char *where) {
    g_autofree char *limit = g_strdup_printf("this job has only %g %s", usable, where);
    if (usable > 0 && wanted > usable && session_first_mention(target->session, limit)) {
        session_warn(target->session,
                     "%s asks for %.0f CPUs, but %s; the times of this and any other "
                     "oversubscribed case say little about scaling",
                     target->name, wanted, limit);
    }
}

// Of other hosts nothing is known but what Slurm says, so there is no warning without that.
void warn_of_cpus(const Target *target) {
    double wanted = (double)MAX(target->item->threads, 1) * MAX(target->item->ranks, 1);
    if (wanted == 1 || !target_ok(target)) {
        return;
    }
    if (target->reach <= MPI_THIS_HOST) {
        warn_if_too_many(target, wanted, usable_cpus(target), "here");
    } else {
        warn_if_too_many(target, wanted, allocated_cpus(target), "in its allocation");
    }
}

void warn_of_threads(const Target *target) {
    const GArray *elapsed = target_samples(target, METRIC_ELAPSED);
    const GArray *cpu = target_samples(target, METRIC_CPU);
    int ranks = MAX(target->item->ranks, 1);
    // The CPU time of ranks elsewhere is not seen.
    if (cpu == NULL || target->item->threads < 2 || usable_cpus(target) < ranks + 1 ||
        target->reach > MPI_THIS_HOST) {
        return;
    }
    // MPI takes up to a second to start, and is idle for most of that.
    double shortest_s = target->reach != MPI_NONE && target->threads_seen > 0
                            ? SHORTEST_TELLING_MPI_RUN_S
                            : SHORTEST_TELLING_RUN_S;
    for (guint i = 0; i < cpu->len; i++) {
        double elapsed_s = g_array_index(elapsed, double, i);
        if (elapsed_s < shortest_s ||
            g_array_index(cpu, double, i) > ONE_CPU_AT_MOST * ranks * elapsed_s) {
            return;
        }
    }
    bool busy = target->run->load >= target->session->host->cpu_count;
    session_warn(target->session,
                 "%s used only one CPU%s with %d threads; %s that it is built with OpenMP and "
                 "obeys OMP_NUM_THREADS, or pass it $THREADS",
                 target->name, ranks > 1 ? " a rank" : "", target->item->threads,
                 busy ? "the machine is busy, which may be why; if not, check" : "check");
}

void warn_of_scaling(const Target *target) {
    const Case *item = target->item;
    const char *metric = item->scaling.metric;
    if (metric == NULL || (item->threads == 0 && item->ranks == 0) || !target_ok(target) ||
        target->run->measurements->len == 0 || run_find_measurement(target->run, metric) != NULL) {
        return;
    }
    session_warn(target->session,
                 "%s gives no metric '%s', so its scaling is not judged; correct `metric` under "
                 "`scaling`",
                 item->benchmark, metric);
}

void warn_of_datasets(const Target *target) {
    const Case *item = target->item;
    g_autoptr(Workload) now = *item->dataset ? recipe_workload(target->session, item, NULL) : NULL;
    if (now != NULL && !g_str_equal(now->hash, target->workload->hash)) {
        session_warn(target->session,
                     "a dataset or source of %s changed while it was timed, so the next command "
                     "sees another workload; have the program write elsewhere",
                     item->benchmark);
    }
}
