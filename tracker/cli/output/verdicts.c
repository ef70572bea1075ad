#include "tracker/cli/output/verdicts.h"

#include "tracker/cli/output/messages.h"
#include "tracker/report/summary/verdicts.h"

const Option verdicts_options[] = {
    {"all", NULL, "Show every row, with none folded or left out", NULL},
    {0},
};

ExitCode verdicts_print(const Summary *summary, const Arguments *arguments) {
    bool strict = arguments_has(arguments, "strict");
    for (guint i = 0; strict && i < summary->warnings->len; i++) {
        print_error(summary->warnings->pdata[i]);
    }
    if (!strict) {
        print_warnings(summary->warnings);
    }
    if (arguments_has(arguments, "json")) {
        g_autoptr(json_object) object = verdicts_to_json(summary);
        print_json(object);
    } else {
        Terminal terminal = terminal_detect(stdout);
        g_autoptr(GString) out = g_string_new(NULL);
        verdicts_render(summary, arguments_has(arguments, "all"), &terminal, out);
        print_rendered(out);
    }
    return summary_exit_code(summary, strict);
}
