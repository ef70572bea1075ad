#include "tracker/report/doctor_view.h"

#include "base/text/units.h"
#include "tracker/report/text/table.h"

static const struct {
    const char *name;
    Tone tone;
} healths[] = {
    [HEALTH_OK] = {"ok", TONE_GOOD},
    [HEALTH_UNKNOWN] = {"unknown", TONE_FAINT},
    [HEALTH_WARNING] = {"warning", TONE_CAUTION},
    [HEALTH_ERROR] = {"error", TONE_BAD},
};

static void render_noise(const DoctorReport *doctor_report, const Terminal *terminal,
                         GString *out) {
    g_autofree char *run = units_format(doctor_report->run_s, "s");
    g_autofree char *spread = units_format_percent(doctor_report->run_spread);
    terminal_append(out, terminal, TONE_STRONG, "Noise");
    terminal_appendf(out, terminal, TONE_PLAIN, "  a stencil of %s varies by ±%s from run to run",
                     run, spread);
    g_string_append(out, "\n\n");
    g_autoptr(Table) table = table_new((const char *const[]){
        "method", ">CPUs", ">pairs", ">noise of a pair", ">detectable in 10 s", NULL});
    for (guint i = 0; i < doctor_report->sensitivities->len; i++) {
        const Sensitivity *row = &g_array_index(doctor_report->sensitivities, Sensitivity, i);
        table_add(table, TONE_PLAIN, row->method);
        table_take(table, TONE_PLAIN, g_strdup_printf("%d", row->cpus));
        table_take(table, TONE_FAINT, g_strdup_printf("%d", row->pairs));
        table_take(table, TONE_PLAIN, units_format_percent(row->pair_noise));
        table_take(table, TONE_STRONG, units_format_percent(row->detectable));
    }
    table_render(table, terminal, out);
    g_string_append_c(out, '\n');
    terminal_append_wrapped(out, terminal, TONE_PLAIN, "  ",
                            "`compare` picks the method by itself. To halve what is detectable, "
                            "give it four times the --budget.");
}

void doctor_report_render(const DoctorReport *doctor_report, const char *machine,
                          const Terminal *terminal, GString *out) {
    terminal_append_lines(out, terminal, TONE_STRONG, "", machine);
    g_string_append_c(out, '\n');
    g_autoptr(Table) table = table_new((const char *const[]){"", "", "", NULL});
    for (guint i = 0; i < doctor_report->doctor_checks->len; i++) {
        const DoctorCheck *doctor_check =
            &g_array_index(doctor_report->doctor_checks, DoctorCheck, i);
        table_add(table, healths[doctor_check->health].tone, healths[doctor_check->health].name);
        table_add(table, TONE_STRONG, doctor_check->name);
        table_add(table, TONE_PLAIN, doctor_check->state);
        if (doctor_check->advice != NULL) {
            table_add_note(table, TONE_FAINT, doctor_check->advice);
        }
    }
    table_render(table, terminal, out);
    g_string_append_c(out, '\n');
    render_noise(doctor_report, terminal, out);
}

json_object *doctor_report_to_json(const DoctorReport *doctor_report, const char *machine) {
    json_object *object = json_object_new_object();
    json_put_text(object, "machine", machine);
    json_object *checks = json_put_array(object, "checks");
    for (guint i = 0; i < doctor_report->doctor_checks->len; i++) {
        const DoctorCheck *doctor_check =
            &g_array_index(doctor_report->doctor_checks, DoctorCheck, i);
        json_object *row = json_add_row(checks);
        json_put_text(row, "name", doctor_check->name);
        json_put_text(row, "status", healths[doctor_check->health].name);
        json_put_text(row, "state", doctor_check->state);
        json_put_text(row, "advice", doctor_check->advice);
    }
    json_put_number(object, "spread", doctor_report->run_spread);
    json_object *noise = json_put_array(object, "noise");
    for (guint i = 0; i < doctor_report->sensitivities->len; i++) {
        const Sensitivity *sensitivity =
            &g_array_index(doctor_report->sensitivities, Sensitivity, i);
        json_object *row = json_add_row(noise);
        json_put_text(row, "method", sensitivity->method);
        json_put_integer(row, "cpus", sensitivity->cpus);
        json_put_integer(row, "n", sensitivity->pairs);
        json_put_number(row, "pair_noise", sensitivity->pair_noise);
        json_put_number(row, "detectable", sensitivity->detectable);
    }
    return object;
}
