#include "tests/unit/support/testing.h"
#include "tracker/measure/doctor.h"
#include "tracker/measure/session/machine.h"

#include <string.h>

// Users' histories are stored under these names.
static void machine_names_are_stable(G_GNUC_UNUSED void **state) {
    const char *const cases[][3] = {
        {"Intel(R) Xeon(R) Platinum 8370C CPU @ 2.80GHz", "",
         "x86_64-intel-xeon-platinum-8370c-4cpu"},
        {"AMD EPYC 7763 64-Core Processor", "NVIDIA H100 PCIe",
         "x86_64-amd-epyc-7763-4cpu-nvidia-h100-pcie"},
        {"Intel(R) Core(TM) i7-8700 CPU @ 3.20GHz", "Tesla V100-SXM2-32GB",
         "x86_64-intel-core-i7-8700-4cpu-tesla-v100-sxm2-32gb"},
        {"POWER9 (architected), altivec supported", "",
         "x86_64-power9-architected-altivec-supported-4cpu"},
        {"0xd0c", "", "x86_64-0xd0c-4cpu"},
        {"", "", "x86_64-4cpu"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Host host = {.architecture = "x86_64",
                     .cpu_model = (char *)cases[i][0],
                     .gpu_model = (char *)cases[i][1],
                     .cpu_count = 4};
        g_autoptr(Machine) machine = machine_of_host(&host, NULL);
        assert_string_equal(machine->name, cases[i][2]);
    }
}

static void write_setting(const char *root, const char *folder, const char *name,
                          const char *text) {
    g_autofree char *parent = g_build_filename(root, folder, NULL);
    g_autofree char *path = g_build_filename(parent, name, NULL);
    assert_int_equal(g_mkdir_with_parents(parent, 0700), 0);
    assert_true(g_file_set_contents(path, text, -1, NULL));
}

static void assert_doctor_check(const DoctorReport *doctor_report, const char *name, Health health,
                                const char *advice) {
    for (guint i = 0; i < doctor_report->doctor_checks->len; i++) {
        const DoctorCheck *doctor_check =
            &g_array_index(doctor_report->doctor_checks, DoctorCheck, i);
        if (strcmp(doctor_check->name, name) == 0) {
            assert_int_equal(doctor_check->health, health);
            assert_string_equal(
                doctor_check->advice && strstr(doctor_check->advice, advice) ? advice : "", advice);
            return;
        }
    }
    fail_msg("nothing is said of %s", name);
}

static void a_desktop_gets_advice(void **folder) {
    write_setting(*folder, "intel_pstate", "no_turbo", "0\n");
    write_setting(*folder, "smt", "active", "1\n");
    g_autoptr(DoctorReport) doctor_report = doctor_report_new();
    doctor_report_machine(doctor_report, &(Host){.governor = "powersave", .cpu_count = 8}, *folder);
    assert_doctor_check(doctor_report, "governor", HEALTH_WARNING, "-g performance");
    assert_doctor_check(doctor_report, "turbo", HEALTH_WARNING, "echo 1 >");
    assert_doctor_check(doctor_report, "SMT", HEALTH_WARNING, "pin: cores");
}

static void a_tuned_node_gets_none(void **folder) {
    write_setting(*folder, "cpufreq", "boost", "0\n");
    write_setting(*folder, "smt", "active", "0\n");
    g_autoptr(DoctorReport) doctor_report = doctor_report_new();
    doctor_report_machine(doctor_report, &(Host){.governor = "performance", .cpu_count = 8},
                          *folder);
    assert_doctor_check(doctor_report, "governor", HEALTH_OK, "");
    assert_doctor_check(doctor_report, "turbo", HEALTH_OK, "");
    assert_doctor_check(doctor_report, "SMT", HEALTH_OK, "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(machine_names_are_stable),
        cmocka_unit_test_setup_teardown(a_desktop_gets_advice, scratch_setup, scratch_teardown),
        cmocka_unit_test_setup_teardown(a_tuned_node_gets_none, scratch_setup, scratch_teardown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
