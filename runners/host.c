#include "runners/host.h"

#include "runners/system_files.h"

#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%d"

static char *detect_cpu_model(void) {
    g_autofree char *cpuinfo = system_file_text("/proc/cpuinfo");
    // x86, POWER and RISC-V each have their own key; Arm gives only a part number.
    static const char *const keys[] = {"model name", "cpu", "uarch", "CPU part"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *model = system_file_field(cpuinfo, keys[i]);
        if (*model != '\0') {
            return g_steal_pointer(&model);
        }
    }
    return g_strdup("");
}

static char *detect_gpu_model(void) {
    const char *folder = "/proc/driver/nvidia/gpus";
    g_autoptr(GDir) cards = g_dir_open(folder, 0, NULL);
    const char *first = cards ? g_dir_read_name(cards) : NULL;
    if (first == NULL) {
        return g_strdup("");
    }
    g_autofree char *information = system_file_text("%s/%s/information", folder, first);
    return system_file_field(information, "Model");
}

static int first_cpu(const cpu_set_t *cpus) {
    int cpu = 0;
    while (cpu < CPU_SETSIZE - 1 && !CPU_ISSET(cpu, cpus)) {
        cpu++;
    }
    return cpu;
}

// Counts the bits of a mask such as "ff,0000000f".
static int count_mask(const char *mask) {
    int count = 0;
    for (; *mask != '\0'; mask++) {
        count += g_ascii_isxdigit(*mask) ? __builtin_popcount(g_ascii_xdigit_value(*mask)) : 0;
    }
    return count;
}

static int detect_socket_size(const Host *host) {
    int cpu = first_cpu(&host->cpus);
    g_autofree char *socket = system_file_text(CPU_FOLDER "/topology/core_siblings", cpu);
    g_autofree char *core = system_file_text(CPU_FOLDER "/topology/thread_siblings", cpu);
    int threads_a_core = count_mask(core);
    int cores = threads_a_core > 0 ? count_mask(socket) / threads_a_core : 0;
    return cores > 0 ? MIN(cores, host->cpu_count) : host->cpu_count;
}

Host *host_detect(void) {
    Host *host = g_new0(Host, 1);
    struct utsname system = {0};
    uname(&system);
    host->name = g_utf8_make_valid(system.nodename, -1);
    host->kernel = g_strconcat(system.sysname, " ", system.release, NULL);
    host->architecture = g_strdup(system.machine);
    host->cpu_model = detect_cpu_model();
    host->gpu_model = detect_gpu_model();
    sched_getaffinity(0, sizeof host->cpus, &host->cpus);
    host->cpu_count = MAX(CPU_COUNT(&host->cpus), 1);
    host->socket_size = detect_socket_size(host);
    host->governor =
        system_file_text(CPU_FOLDER "/cpufreq/scaling_governor", first_cpu(&host->cpus));
    // Package managers run ldconfig after every library.
    struct stat status;
    if (stat("/etc/ld.so.cache", &status) == 0) {
        host->libraries_changed_us = (int64_t)status.st_mtime * G_USEC_PER_SEC;
    }
    return host;
}

void host_free(Host *host) {
    g_free(host->name);
    g_free(host->kernel);
    g_free(host->architecture);
    g_free(host->cpu_model);
    g_free(host->gpu_model);
    g_free(host->governor);
    g_free(host);
}

double host_load(void) {
    double load = -1;
    getloadavg(&load, 1);
    return load;
}

// The file's first number if it is positive; "max", -1 and no file all mean no limit.
static double read_limit(const char *folder, const char *name) {
    g_autofree char *text = system_file_text("%s/%s", folder, name);
    double limit = g_ascii_strtod(text, NULL);
    return limit > 0 ? limit : INFINITY;
}

static double read_memory_limit(const char *folder) {
    return fmin(read_limit(folder, "memory.max"), read_limit(folder, "memory.limit_in_bytes"));
}

int host_runnable_count(void) {
    g_autofree char *text = system_file_text("/proc/loadavg");
    g_auto(GStrv) fields = g_strsplit(text, " ", -1);
    return g_strv_length(fields) > 3 ? (int)g_ascii_strtoll(fields[3], NULL, 10) : 0;
}

int64_t host_available_memory_bytes(void) {
    g_autofree char *meminfo = system_file_text("/proc/meminfo");
    g_autofree char *available_kib = system_file_field(meminfo, "MemAvailable");
    return (int64_t)fmin(g_ascii_strtod(available_kib, NULL) * 1024,
                         system_cgroup_limit("memory", read_memory_limit));
}

static double read_cpu_quota(const char *folder) {
    g_autofree char *quota_and_period = system_file_text("%s/cpu.max", folder);
    char *period = NULL;
    double quota_us = g_ascii_strtod(quota_and_period, &period);
    if (quota_us > 0) {
        return quota_us / g_ascii_strtod(period, NULL);
    }
    quota_us = read_limit(folder, "cpu.cfs_quota_us");
    return isinf(quota_us) ? INFINITY : quota_us / read_limit(folder, "cpu.cfs_period_us");
}

double host_cpu_quota(void) {
    return system_cgroup_limit("cpu", read_cpu_quota);
}
