#include "variants/builds/compile_calls.h"

#include "variants/builds/programs.h"

#include <string.h>

enum {
    VERSION_TIMEOUT_S = 60, // a licence server can be slow
    VERSION_LENGTH = 200,
    MOST_OTHER_FLAGS = 20,
};

// Files, warnings, and macros that hold a text such as a version, which each commit has anew.
#define NO_CODE_FLAG                                                                               \
    "^-([cEISLJvw]|-?help|-?version|o|M|W(?!l,)|l|i(system|quote|nclude)|pipe|fdiag|f.*prefix-"    \
    "map|Wl,-+(rpath|soname|dependency)|[DU].*=(.*[^\\w.].*|\\w{7,}|.*\\..*\\..*)$)|" RECORD_ROOT

static bool is_trial(const BuildStep *step) {
    g_autofree char *words = g_strjoinv(" ", step->argv);
    return strstr(words, "conftest") || strstr(step->directory, "/CMakeFiles/") ||
           strstr(step->directory, "/meson-private");
}

GPtrArray *compile_calls_of(const BuildRecord *record) {
    GPtrArray *calls = g_ptr_array_new();
    for (guint i = 0; i < record->steps->len; i++) {
        BuildStep *step = record->steps->pdata[i];
        bool links_itself =
            g_regex_match_simple("/(.*-)?(ld(\\.\\w+)?|mold)$", step->program, G_REGEX_RAW, 0);

        if (step->compiles && !links_itself && !is_trial(step) &&
            g_hash_table_size(step->reads) + g_hash_table_size(step->writes) > 0) {
            g_ptr_array_add(calls, step);
        }
    }
    return calls;
}

const char *compile_call_compiler(const BuildStep *call) {
    bool has_launcher =
        program_is_launcher(strrchr(call->program, '/') + 1) && call->argv[0] && call->argv[1];
    return has_launcher ? call->argv[1] : call->program;
}

GPtrArray *compile_call_flags(const BuildStep *call) {
    static GRegex *left_out;
    if (g_once_init_enter(&left_out)) {
        g_once_init_leave(&left_out, g_regex_new(NO_CODE_FLAG, G_REGEX_RAW, 0, NULL));
    }
    GPtrArray *flags = g_ptr_array_new();
    for (GStrv word = call->argv; *word != NULL; word++) {
        if (**word == '-' && (*word)[1] != '\0' && !g_regex_match(left_out, *word, 0, NULL)) {
            g_ptr_array_add(flags, *word);
        }
    }
    return flags;
}

static char *flags_text(const BuildStep *call) {
    g_autoptr(GPtrArray) flags = compile_call_flags(call);
    g_ptr_array_add(flags, NULL);
    return g_strjoinv(" ", (GStrv)flags->pdata);
}

static char *compiler_text(const BuildStep *call) {
    return g_strdup(compile_call_compiler(call));
}

// A tie goes to the longer and then to the first in the alphabet, whatever order `make -j` chose.
static char *most_frequent(const GPtrArray *calls, char *(*describe)(const BuildStep *)) {
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GString *best = g_string_new(NULL);
    guint best_count = 0;
    for (guint i = 0; i < calls->len; i++) {
        g_autofree char *text = describe(calls->pdata[i]);
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, text)) + 1;
        g_hash_table_insert(counts, g_strdup(text), GUINT_TO_POINTER(count));
        size_t length = strlen(text);
        if (count > best_count ||
            (count == best_count &&
             (length > best->len || (length == best->len && strcmp(text, best->str) < 0)))) {
            g_string_assign(best, text);
            best_count = count;
        }
    }
    return g_string_free(best, FALSE);
}

char *compile_calls_flags(const GPtrArray *calls) {
    g_autofree char *usual = most_frequent(calls, flags_text);
    g_auto(GStrv) usual_flags = g_strsplit(usual, " ", -1);
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < calls->len; i++) {
        g_autoptr(GPtrArray) flags = compile_call_flags(calls->pdata[i]);
        for (guint j = 0; j < flags->len; j++) {
            if (!g_strv_contains((const char *const *)usual_flags, flags->pdata[j])) {
                g_hash_table_add(others, flags->pdata[j]);
            }
        }
    }
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(others), (GCompareFunc)strcmp);
    GString *text = g_string_new(usual);
    int count = 0;
    for (GList *flag = sorted; flag != NULL && count < MOST_OTHER_FLAGS; flag = flag->next) {
        g_string_append_printf(text, "%s%s", count++ == 0 && *usual ? ", some with " : " ",
                               (char *)flag->data);
    }
    return g_strchug(g_string_free(text, FALSE));
}

static char *version_line(const char *output) {
    // nvcc opens with its name and a copyright notice.
    const char *release = strstr(output, "Cuda compilation tools");
    const char *line = release ? release : output + strspn(output, " \r\n");
    return g_utf8_make_valid(line, (gssize)MIN(strcspn(line, "\r\n"), VERSION_LENGTH));
}

bool compile_calls_version(const GPtrArray *calls, const char *root, Launcher *launcher,
                           LaunchSpec spec, char **version, GError **error) {
    g_autofree char *usual = most_frequent(calls, compiler_text);
    g_autofree char *compiler = build_record_expand(usual, root);
    spec.argv = (const char *const[]){compiler, "--version", NULL};
    spec.log_path = NULL;
    spec.timeout_s = VERSION_TIMEOUT_S;
    LaunchResult result = {.end = LAUNCH_NOT_STARTED};
    if (*compiler != '\0' && !launcher_run(launcher, &spec, &result, error)) {
        return false;
    }
    *version = version_line(*compiler != '\0' && launch_succeeded(&result) ? result.out->str : "");
    return true;
}
