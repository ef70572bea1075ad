#include "tracker/measure/session/machine.h"

static void append_model(GString *name, const char *model) {
    g_autoptr(GRegex) filler = g_regex_new(
        "\\((?:r|tm)\\)|@.*|\\b(?:cpu|processor|\\d+-core)\\b|[^a-z0-9]", G_REGEX_RAW, 0, NULL);
    g_autofree char *lower = g_ascii_strdown(model, -1);
    g_auto(GStrv) words = g_regex_split(filler, lower, 0);
    for (char **word = words; *word != NULL; word++) {
        if (**word != '\0') {
            g_string_append_printf(name, "-%s", *word);
        }
    }
}

Machine *machine_of_host(const Host *host, const char *name) {
    g_autoptr(GString) made = g_string_new(host->architecture);
    append_model(made, host->cpu_model);
    g_string_append_printf(made, "-%dcpu", host->cpu_count);
    append_model(made, host->gpu_model);
    Machine *machine = machine_new(name ? name : made->str);
    record_set_text(&machine->architecture, host->architecture);
    record_set_text(&machine->cpu_model, host->cpu_model);
    record_set_text(&machine->gpu_model, host->gpu_model);
    machine->cpu_count = host->cpu_count;
    return machine;
}
