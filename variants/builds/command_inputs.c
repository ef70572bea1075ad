#include "variants/builds/command_inputs.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "variants/init/build_files.h"
#include "variants/plan/plan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    VERSION_TIMEOUT_S = 60, // a licence server can be slow
    VERSION_LENGTH = 200,
};

// Rough words: enough to spot names and paths, without knowing the shell's grammar.
static GStrv expanded_words(const char *command, const char *const *envp) {
    g_autofree char *change = g_strconcat("PACELINE_WORDS=", command, NULL);
    g_auto(GStrv) env = plan_environment_apply(envp, (const char *const[]){change, NULL});
    GString *text = g_string_new(g_environ_getenv(env, "PACELINE_WORDS"));
    g_string_replace(text, "\"", "", 0);
    g_string_replace(text, "'", "", 0);
    g_autofree char *unquoted = g_string_free(text, false);
    return g_strsplit_set(unquoted, " \t\n=;&|()<>", -1);
}

static GRegex *compiler_names(void) {
    static const char pattern[] =
        "^(?!-)(.*[/"
        "-])?(cc|CC|c\\+\\+|ftn|gcc|g\\+\\+|gfortran|(amd|arm)?(clang|clang\\+\\+|flang)|"
        "tcc|ic[cx]|icp[cx]|ifort|ifx|nvcc|nvc|nvc\\+\\+|nvfortran|hipcc|xl[cCf]|rustc|"
        "mpii?(cc|cxx|c\\+\\+|cpc|cx|cpx|fort|f77|f90|fx))(-[0-9.]+)?$";
    return g_regex_new(pattern, 0, 0, NULL);
}

static char *find_program(const char *name, const LaunchSpec *spec) {
    const char *search = g_environ_getenv((char **)spec->envp, "PATH");
    g_auto(GStrv) folders = g_strsplit(strchr(name, '/') || !search ? "." : search, ":", -1);
    for (GStrv folder = folders; *folder; folder++) {
        g_autofree char *from = g_canonicalize_filename(*folder, spec->directory);
        g_autofree char *path = g_canonicalize_filename(name, from);
        if (access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            return g_steal_pointer(&path);
        }
    }
    return NULL;
}

// Takes `path`, which may be NULL.
static void add_program(GPtrArray *programs, char *path) {
    if (path != NULL) {
        g_ptr_array_add(programs, path);
    }
}

static void add_compilers(GPtrArray *programs, GStrv words, const LaunchSpec *spec) {
    g_autoptr(GRegex) names = compiler_names();
    for (; *words; words++) {
        bool is_compiler = g_regex_match(names, *words, 0, NULL);
        add_program(programs, is_compiler ? find_program(*words, spec) : NULL);
    }
}

// Not after a step such as ./configure, whose Makefile exists only once the build has run.
static bool is_plain_make(const char *command) {
    return g_regex_match_simple("^\\s*(\\w+=\\S*\\s+)*g?make\\b", command, 0, 0) &&
           !g_regex_match_simple("\\s(-[Cef]|--(directory|environment|file|makefile))", command, 0,
                                 0);
}

static GPtrArray *list_compilers(const char *command, const LaunchSpec *spec) {
    static const char *const variables[] = {"CC", "CXX", "FC"};
    static const char *const defaults[] = {"cc", "gcc", "c++", "g++", "gfortran", "nvcc", "mpicc"};
    GPtrArray *programs = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) words = expanded_words(command, spec->envp);
    add_compilers(programs, words, spec);
    bool makes = is_plain_make(command);
    if (makes) {
        g_auto(GStrv) tools =
            build_files_make_tools(spec->directory, (const char *const *)words, spec->envp);
        add_compilers(programs, tools, spec);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *value = g_environ_getenv((char **)spec->envp, variables[i]);
        g_auto(GStrv) parts = g_strsplit(value ? value : "", " ", -1);
        GStrv name = parts;
        while (*name && (g_str_has_suffix(*name, "ccache") || g_str_has_suffix(*name, "distcc"))) {
            name++;
        }
        add_program(programs, *name ? find_program(*name, spec) : NULL);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++) {
        add_program(programs, find_program(defaults[i], spec));
    }
    if (makes) {
        g_auto(GStrv) mentioned = build_files_make_words(spec->directory);
        add_compilers(programs, mentioned, spec);
    }
    return programs;
}

static char *version_line(const char *output) {
    // nvcc opens with its name and a copyright notice.
    const char *release = strstr(output, "Cuda compilation tools");
    const char *line = release ? release : output + strspn(output, " \r\n");
    return g_utf8_make_valid(line, (gssize)MIN(strcspn(line, "\r\n"), VERSION_LENGTH));
}

bool command_find_compilers(Launcher *launcher, const char *command, const LaunchSpec *spec,
                            Compilers *compilers, GError **error) {
    g_autoptr(GPtrArray) programs = list_compilers(command, spec);
    const char *output = "";
    if (programs->len > 0) {
        LaunchSpec ask = *spec;
        const char *const argv[] = {programs->pdata[0], "--version", NULL};
        ask.argv = argv;
        ask.log_path = NULL;
        ask.timeout_s = VERSION_TIMEOUT_S;
        LaunchResult result;
        if (!launcher_run(launcher, &ask, &result, error)) {
            return false;
        }
        output = launch_succeeded(&result) ? result.out->str : "";
    }
    compilers->version = version_line(output);
    GString *identity = g_string_new(compilers->version);
    for (guint i = 0; i < programs->len; i++) {
        // Not its time, which differs between runners that installed the same package.
        g_autofree char *file = realpath(programs->pdata[i], NULL);
        struct stat status;
        if (file != NULL && stat(file, &status) == 0) {
            g_string_append_printf(identity, "\n%s %jd", file, (intmax_t)status.st_size);
        }
    }
    compilers->identity = g_string_free(identity, false);
    return true;
}

void compilers_clear(Compilers *compilers) {
    g_clear_pointer(&compilers->version, g_free);
    g_clear_pointer(&compilers->identity, g_free);
}

char *command_named_sources(const char *command, const char *const *envp, const char *directory) {
    GString *lines = g_string_new(NULL);
    g_auto(GStrv) words = expanded_words(command, envp);
    for (GStrv word = words; *word; word++) {
        g_autofree char *path = directory != NULL || g_path_is_absolute(*word)
                                    ? g_canonicalize_filename(*word, directory)
                                    : NULL;
        if (path != NULL && (file_kind_is_source(*word) || file_kind_is_script(path))) {
            bool is_file = g_file_test(path, G_FILE_TEST_IS_REGULAR);
            g_autofree char *digest = is_file ? file_tree_digest(path) : NULL;
            g_string_append_printf(lines, "%s\n", digest ? digest : "");
        }
    }
    return g_string_free(lines, false);
}
