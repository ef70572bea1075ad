#include "tracker/cli/describe/completions.h"
#include "tracker/cli/options/arguments.h"
#include "tracker/cli/output/messages.h"

static ExitCode run_completion(const Arguments *arguments, GError **error) {
    g_autofree char *script = completion_script(arguments_operand(arguments, 0), error);
    if (script == NULL) {
        return EXIT_BAD_INPUT;
    }
    print_document(script, arguments_has(arguments, "json"));
    return EXIT_PASS;
}

const Command completion_command = {
    .name = "completion",
    .operands = "bash|zsh|fish",
    .summary = "Print the script that completes paceline in a shell",
    .description = "An installed paceline has these already. For one that runs in place, put one\n"
                   "of these lines in your shell's start-up file:\n\n"
                   "  source <(paceline completion bash)\n"
                   "  source <(paceline completion zsh)\n"
                   "  paceline completion fish | source",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_completion,
};
