// What `paceline doctor` finds: the state of the machine and the tools, and the noise.
#pragma once

#include "runners/host.h"
#include "tracker/measure/noise.h"
#include "variants/plan/plan.h"

#include <stdbool.h>

typedef enum {
    HEALTH_OK,
    HEALTH_UNKNOWN, // the system does not tell, as in most virtual machines
    HEALTH_WARNING,
    HEALTH_ERROR,
} Health;

typedef struct {
    char *name;
    Health health;
    char *state;
    char *advice; // what to do; NULL if nothing
} DoctorCheck;

// What `compare` would catch nine times in ten, in ten seconds.
typedef struct {
    const char *method;
    int cpus;
    int pairs;
    double pair_noise; // the spread of one pair's ratio, as a fraction
    double detectable;
} Sensitivity;

typedef struct {
    GArray *doctor_checks;
    GArray *sensitivities;
    double run_s; // of the program that was timed
    double run_spread;
} DoctorReport;

DoctorReport *doctor_report_new(void);
void doctor_report_free(DoctorReport *doctor_report);
void doctor_report_add(DoctorReport *doctor_report, const char *name, Health health,
                       const char *state, const char *advice);

// git, the compiler, and the programs that the plan names. `config` and `plan` may be NULL.
void doctor_report_tools(DoctorReport *doctor_report, const Config *config, const Plan *plan);
// Whether commands can be watched here, and whether each of the profilers works.
bool doctor_report_profilers(DoctorReport *doctor_report, GError **error);
// Governor, turbo, SMT, load and CPU quota. `cpu_folder` is /sys/devices/system/cpu.
void doctor_report_machine(DoctorReport *doctor_report, const Host *host, const char *cpu_folder);
// Times a program against itself for about `budget_s`, and watches steal time meanwhile.
bool doctor_report_noise(DoctorReport *doctor_report, const Host *host, double budget_s,
                         GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DoctorReport, doctor_report_free)
