#include "variants/builds/programs.h"

#include <string.h>

#define LAUNCHERS "s?ccache|distcc|icecc"

// A name may have a target in front and a version behind, as in x86_64-linux-gnu-gcc-12.
static const char pattern[] =
    "^(?:.*-)?(?:"
    "(cc|CC|c\\+\\+|ftn|f77|f95|gcc|g\\+\\+|gfortran|(?:amd|arm)?(?:clang|clang\\+\\+|flang)(?:-"
    "new)?|"
    "tcc|ic[cx]|icp[cx]|ifort|ifx|nvcc|nvc|nvc\\+\\+|nvfortran|hipcc|xl[cCf]|rustc|"
    "mpii?(?:cc|cxx|c\\+\\+|cpc|cx|cpx|fort|f77|f90|fx)(?:\\.\\w+)?|" LAUNCHERS ")|"
    "(ld|ld\\.\\w+|mold)|"
    "(ar|ranlib|as|nasm|strip|objcopy|cp|mv|ln|install)|"
    "(g?make|(?:ba|da|k|z)?sh|libtool)|"
    "(ninja|samu)"
    ")(?:-[0-9.]+)?$";

ProgramKind program_kind(const Invocation *invocation) {
    static GRegex *names;
    if (g_once_init_enter(&names)) {
        g_once_init_leave(&names, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    }
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(names, invocation_name(invocation), 0, &match)) {
        return (ProgramKind)(g_match_info_get_match_count(match) - 1);
    }
    // A script is its interpreter.
    const char *first = invocation->argv[0] != NULL ? invocation->argv[0] : "";
    return g_str_has_suffix(first, "sh") ? PROGRAM_SHELL : PROGRAM_OTHER;
}

bool program_is_launcher(const char *name) {
    return g_regex_match_simple("^(" LAUNCHERS ")$", name, G_REGEX_RAW, 0);
}
