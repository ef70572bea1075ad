#include "variants/init/build_system.h"

#include "base/text/variable_text.h"
#include "variants/init/build_files.h"

#include <string.h>

typedef struct {
    const char *name;
    const char *files[4]; // any one of them marks it
    const char *command;  // {} stands for the folder that is built into
    ProgramFinder *find_programs;
    const char *advice;
    const char *heeded; // a pattern for a build file that needs no such advice
} BuildTool;

// A Makefile comes last, since the others leave one behind.
static const BuildTool tools[] = {
    {"CMake",
     {"CMakeLists.txt"},
     "cmake -S . -B {} && cmake --build {}",
     build_files_cmake,
     "CMake does not optimise unless the project or you set -DCMAKE_BUILD_TYPE=Release",
     "(?i)set\\s*\\(\\s*CMAKE_BUILD_TYPE|-O[23]"},
    {"Meson",
     {"meson.build"},
     "meson setup {} && meson compile -C {}",
     build_files_meson,
     "Meson does not optimise unless the project or you set --buildtype=release",
     "buildtype|optimization"},
    {"autotools",
     {"configure.ac", "configure.in"},
     "(test -f configure || autoreconf -i) && ./configure && make",
     build_files_automake,
     NULL,
     NULL},
    {"a configure script", {"configure"}, "./configure && make", build_files_automake, NULL, NULL},
    {"Make", {"GNUmakefile", "makefile", "Makefile"}, "make", build_files_make, NULL, NULL},
};

static bool has_file(const char *folder, const char *name, GFileTest kind) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, kind);
}

static char *choose_output(const char *folder, const char *program) {
    g_auto(GStrv) parts = g_strsplit(program != NULL ? program : "", "/", -1);
    for (guint i = 0; parts[i] != NULL && parts[i + 1] != NULL; i++) {
        if (strstr(parts[i], "build") != NULL) {
            return g_strdup(parts[i]);
        }
        if (strcmp(parts[i], ".") != 0) {
            break;
        }
    }
    // One that is there already may be tracked, or configured for another path.
    return g_strdup(has_file(folder, "build", G_FILE_TEST_EXISTS) ? "build-paceline" : "build");
}

static int likelihood(const char *program) {
    g_autofree char *path = g_ascii_strdown(program, -1);
    if (strstr(path, "bench") != NULL || strstr(path, "perf") != NULL) {
        return 1;
    }
    return strstr(path, "test") != NULL || strstr(path, "example") != NULL ? -1 : 0;
}

static int compare_programs(gconstpointer left, gconstpointer right) {
    return likelihood(*(const char *const *)right) - likelihood(*(const char *const *)left);
}

static const char *flags_variable(const char *build_file) {
    static const struct {
        const char *sign;
        const char *variable;
    } languages[] = {
        {"\\bFCFLAGS\\b|AC_PROG_FC", "FCFLAGS"},
        {"\\bF90FLAGS\\b", "F90FLAGS"},
        {"\\bFFLAGS\\b|(?i:fortran|\\.f(90)?\\b)", "FFLAGS"},
        {"CXX|\\.(cpp|cc|cxx)\\b|'cpp'", "CXXFLAGS"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(languages); i++) {
        if (g_regex_match_simple(languages[i].sign, build_file, 0, 0)) {
            return languages[i].variable;
        }
    }
    return "CFLAGS";
}

static BuildSystem *try_tool(const BuildTool *tool, const char *folder, const char *program) {
    const char *const *file = tool->files;
    while (*file != NULL && !has_file(folder, *file, G_FILE_TEST_IS_REGULAR)) {
        file++;
    }
    if (*file == NULL) {
        return NULL;
    }
    g_autofree char *output = choose_output(folder, program);
    const char *const none[] = {NULL};
    g_autofree char *quoted = variable_quote_words((const char *const[]){output, NULL}, none);
    g_auto(GStrv) around_output = g_strsplit(tool->command, "{}", -1);
    BuildSystem *system = g_new0(BuildSystem, 1);
    system->name = tool->name;
    system->command = g_strjoinv(quoted, around_output);
    g_autofree char *text = build_files_read(folder, *file);
    bool heeded = tool->heeded && text && g_regex_match_simple(tool->heeded, text, 0, 0);
    system->advice = heeded ? NULL : tool->advice;
    system->flags = flags_variable(text ? text : "");
    system->harnesses = g_ptr_array_new_with_free_func(g_free);
    system->programs = g_ptr_array_new_with_free_func(g_free);
    tool->find_programs(folder, output, system->programs, system->harnesses);
    g_ptr_array_sort(system->programs, compare_programs);
    return system;
}

static bool builds(const BuildSystem *system, const char *program) {
    if (program == NULL) {
        return system->programs->len > 0;
    }
    g_autofree char *tidy = g_canonicalize_filename(program, "/");
    g_autofree char *path = g_strconcat(".", tidy, NULL);
    return g_ptr_array_find_with_equal_func(system->programs, path, g_str_equal, NULL);
}

// Of several, the first that is seen to build the program wins, and else the first.
static BuildSystem *detect_in(const char *parent, const char *subfolder, const char *program) {
    g_autofree char *folder = g_build_filename(parent, subfolder, NULL);
    BuildSystem *chosen = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(tools); i++) {
        g_autoptr(BuildSystem) system = try_tool(&tools[i], folder, program);
        if (system != NULL &&
            (chosen == NULL || (!builds(chosen, program) && builds(system, program)))) {
            build_system_free(chosen);
            chosen = g_steal_pointer(&system);
            chosen->subfolder = g_strdup(subfolder);
        }
    }
    return chosen;
}

static int compare_names(gconstpointer left, gconstpointer right) {
    const char *one = *(const char *const *)left;
    const char *other = *(const char *const *)right;
    int by_use = (strcmp(other, "src") == 0) - (strcmp(one, "src") == 0);
    return by_use != 0 ? by_use : strcmp(one, other);
}

BuildSystem *build_system_detect(const char *folder, const char *program) {
    BuildSystem *here = detect_in(folder, ".", program);
    g_autoptr(GDir) listing = here == NULL && program == NULL ? g_dir_open(folder, 0, NULL) : NULL;
    if (listing == NULL) {
        return here;
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(listing)) != NULL;) {
        if (name[0] != '.' && g_utf8_validate(name, -1, NULL)) {
            g_ptr_array_add(names, g_strdup(name));
        }
    }
    g_ptr_array_sort(names, compare_names);
    for (guint i = 0; i < names->len; i++) {
        g_autoptr(BuildSystem) system = detect_in(folder, names->pdata[i], NULL);
        if (system != NULL && system->programs->len > 0) {
            return g_steal_pointer(&system);
        }
    }
    return NULL;
}

void build_system_free(BuildSystem *system) {
    if (system != NULL) {
        g_free(system->subfolder);
        g_free(system->command);
        g_ptr_array_unref(system->programs);
        g_ptr_array_unref(system->harnesses);
        g_free(system);
    }
}
