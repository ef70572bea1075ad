#include "variants/init/build_files.h"

#include "base/files/limited_file.h"

#include <string.h>

enum {
    FILE_LIMIT_MIB = 1,
    FOLDER_LIMIT = 200,
    PROGRAM_LIMIT = 200,
    EXPANSION_ROUNDS = 8,
    EXPANSION_LIMIT_BYTES = 16384,
};

static char *replace_all(const char *pattern, const char *text, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    return g_regex_replace_literal(regex, text, -1, 0, replacement, 0, NULL);
}

char *build_files_read(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GString) bytes = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                                   ? limited_file_read(path, FILE_LIMIT_MIB, NULL)
                                   : NULL;
    if (bytes == NULL) {
        return NULL;
    }
    g_autofree char *text = g_utf8_make_valid(bytes->str, (gssize)bytes->len);
    g_autofree char *joined = replace_all("\\\\\\r?\\n", text, " ");
    return replace_all("^\\x{feff}|\\r|#[^\\n]*", joined, "");
}

GStrv build_files_words(const char *text) {
    GStrv words = g_strsplit_set(text, " \t\n", -1);
    char **kept = words;
    for (char **word = words; *word != NULL; word++) {
        if (**word == '\0') {
            g_free(*word);
        } else {
            *kept++ = *word;
        }
    }
    *kept = NULL;
    return words;
}

static void append_expanded(GString *out, const char *text, GHashTable *variables, int rounds,
                            int *budget) {
    while (*text != '\0' && (*budget)-- > 0) {
        size_t length =
            text[0] == '$' && (text[1] == '(' || text[1] == '{') ? strcspn(text + 2, ")}$ ") : 0;
        g_autofree char *name = length > 0 ? g_strndup(text + 2, length) : NULL;
        const char *value = name != NULL ? g_hash_table_lookup(variables, name) : NULL;
        if (value != NULL && rounds > 0 && (text[2 + length] == ')' || text[2 + length] == '}')) {
            append_expanded(out, value, variables, rounds - 1, budget);
            text += length + strlen("$()");
        } else {
            g_string_append_c(out, *text++);
        }
    }
}

char *build_files_expand(const char *text, GHashTable *variables) {
    g_autoptr(GString) out = g_string_new(NULL);
    int budget = EXPANSION_LIMIT_BYTES;
    append_expanded(out, text, variables, EXPANSION_ROUNDS, &budget);
    return g_utf8_make_valid(out->str, -1);
}

void build_files_add_program(GPtrArray *programs, const char *prefix, const char *name) {
    g_autofree char *joined = g_build_filename(prefix, name, NULL);
    g_autofree char *tidy = g_canonicalize_filename(joined, "/");
    g_autofree char *path = g_strconcat(".", tidy, NULL);
    if (*name != '\0' && !g_path_is_absolute(name) && !g_path_is_absolute(joined) &&
        !g_str_has_prefix(joined, "./..") && strpbrk(joined, "$%@*()") == NULL &&
        programs->len < PROGRAM_LIMIT &&
        !g_ptr_array_find_with_equal_func(programs, path, g_str_equal, NULL)) {
        g_ptr_array_add(programs, g_steal_pointer(&path));
    }
}

// A walk through the folders that build files name.
typedef struct Walk Walk;
struct Walk {
    const char *top;
    const char *output;
    const char *file_name;
    GRegex *statement; // its groups are the verb and the rest
    void (*visit)(Walk *walk, const char *folder, const char *verb, const char *rest);
    GHashTable *variables;
    GPtrArray *programs;
    GPtrArray *harnesses;
    int folders;
};

static void walk_folder(Walk *walk, const char *parent, const char *name) {
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    g_autofree char *path = g_build_filename(walk->top, folder, NULL);
    g_autofree char *text =
        walk->folders++ < FOLDER_LIMIT ? build_files_read(path, walk->file_name) : NULL;
    if (text == NULL) {
        return;
    }
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(walk->statement, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *verb = g_match_info_fetch(match, 1);
        g_autofree char *rest = g_match_info_fetch(match, 2);
        walk->visit(walk, folder, verb, rest);
    }
}

static void walk_project(Walk walk, const char *statement_pattern) {
    g_autoptr(GRegex) statement =
        g_regex_new(statement_pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) variables =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    walk.statement = statement;
    walk.variables = variables;
    walk_folder(&walk, "", ".");
}

static void set_variable(Walk *walk, const char *name, const char *value) {
    g_hash_table_insert(walk->variables, g_strdup(name), g_strdup(value));
}

static void add_cmake_program(Walk *walk, const char *folder, const char *const *words) {
    if (g_strv_contains(words, "IMPORTED") || g_strv_contains(words, "ALIAS") ||
        g_strv_contains(words, "EXCLUDE_FROM_ALL")) {
        return;
    }
    const char *chosen = g_hash_table_lookup(walk->variables, "CMAKE_RUNTIME_OUTPUT_DIRECTORY");
    chosen =
        chosen != NULL ? chosen : g_hash_table_lookup(walk->variables, "EXECUTABLE_OUTPUT_PATH");
    // The source and binary folders start with "./"; any other path is from the binary folder.
    g_autofree char *prefix = chosen != NULL && g_str_has_prefix(chosen, "./")
                                  ? g_strdup(chosen)
                                  : g_build_filename(walk->output, folder, chosen, NULL);
    build_files_add_program(walk->programs, prefix, words[0]);
}

static void rename_cmake_program(Walk *walk, const char *const *words) {
    g_autofree char *ending = g_strconcat("/", words[0], NULL);
    for (; words[1] != NULL && strcmp(words[0], "OUTPUT_NAME") != 0; words++) {
    }
    for (guint i = 0; words[1] != NULL && i < walk->programs->len; i++) {
        if (g_str_has_suffix(walk->programs->pdata[i], ending)) {
            g_autofree char *prefix = g_path_get_dirname(walk->programs->pdata[i]);
            g_ptr_array_remove_index(walk->programs, i);
            build_files_add_program(walk->programs, prefix, words[1]);
            return;
        }
    }
}

static void visit_cmake(Walk *walk, const char *folder, const char *verb, const char *rest) {
    g_autofree char *output = g_strconcat("./", walk->output, NULL);
    g_autofree char *current_output = g_build_filename(output, folder, NULL);
    g_autofree char *current_source = g_strconcat("./", folder, NULL);
    set_variable(walk, "CMAKE_BINARY_DIR", output);
    set_variable(walk, "PROJECT_BINARY_DIR", output);
    set_variable(walk, "CMAKE_CURRENT_BINARY_DIR", current_output);
    set_variable(walk, "CMAKE_SOURCE_DIR", "./");
    set_variable(walk, "PROJECT_SOURCE_DIR", "./");
    set_variable(walk, "CMAKE_CURRENT_SOURCE_DIR", current_source);
    g_autofree char *expanded = build_files_expand(rest, walk->variables);
    g_auto(GStrv) words = build_files_words(g_strdelimit(expanded, "\"", ' '));
    if (words[0] == NULL) {
        return;
    }
    if (g_ascii_strcasecmp(verb, "project") == 0) {
        set_variable(walk, "PROJECT_NAME", words[0]);
        set_variable(walk, "CMAKE_PROJECT_NAME", words[0]);
    } else if (g_ascii_strcasecmp(verb, "set") == 0) {
        set_variable(walk, words[0], words[1]);
    } else if (g_ascii_strcasecmp(verb, "add_subdirectory") == 0) {
        walk_folder(walk, folder, words[0]);
    } else if (g_ascii_strcasecmp(verb, "add_executable") == 0) {
        add_cmake_program(walk, folder, (const char *const *)words);
    } else if (g_ascii_strcasecmp(verb, "set_target_properties") == 0) {
        rename_cmake_program(walk, (const char *const *)words);
    } else if (g_ascii_strcasecmp(verb, "target_link_libraries") == 0 &&
               g_regex_match_simple("\\S\\s+(benchmark::|-l)?benchmark(_main)?(\\s|$)", expanded, 0,
                                    0)) {
        g_ptr_array_add(walk->harnesses, g_strdup(words[0]));
    }
}

void build_files_cmake(const char *folder, const char *output, GPtrArray *programs,
                       GPtrArray *harnesses) {
    Walk walk = {.top = folder,
                 .output = output,
                 .file_name = "CMakeLists.txt",
                 .visit = visit_cmake,
                 .programs = programs,
                 .harnesses = harnesses};
    walk_project(walk, "^[ \\t]*(\\w+)[ \\t]*\\(([^()]*)\\)");
}

static void visit_meson(Walk *walk, const char *folder, const char *verb, const char *rest) {
    g_auto(GStrv) quoted = g_strsplit(rest, "'", 3);
    const char *name = quoted[1] != NULL ? quoted[1] : g_hash_table_lookup(walk->variables, rest);
    if (name == NULL) {
        return;
    }
    if (strcmp(verb, "project") == 0) {
        set_variable(walk, "meson.project_name()", name);
    } else if (strcmp(verb, "subdir") == 0) {
        g_autofree char *subfolder = g_strdup(name);
        walk_folder(walk, folder, subfolder);
    } else {
        g_autofree char *prefix = g_build_filename(walk->output, folder, NULL);
        build_files_add_program(walk->programs, prefix, name);
    }
}

void build_files_meson(const char *folder, const char *output, GPtrArray *programs,
                       GPtrArray *harnesses) {
    Walk walk = {.top = folder,
                 .output = output,
                 .file_name = "meson.build",
                 .visit = visit_meson,
                 .programs = programs,
                 .harnesses = harnesses};
    walk_project(walk, "\\b(project|subdir|executable)\\s*\\(\\s*"
                       "('[^'\\n]*'(?=\\s*[,)])|meson\\.project_name\\(\\))");
}

static void visit_automake(Walk *walk, const char *folder, const char *verb, const char *rest) {
    g_auto(GStrv) words = build_files_words(rest);
    for (char **word = words; *word != NULL; word++) {
        if (strcmp(verb, "SUBDIRS") != 0) {
            build_files_add_program(walk->programs, folder, *word);
        } else if (strcmp(*word, ".") != 0) {
            walk_folder(walk, folder, *word);
        }
    }
}

void build_files_automake(const char *folder, const char *output, GPtrArray *programs,
                          GPtrArray *harnesses) {
    Walk walk = {.top = folder,
                 .output = output,
                 .file_name = "Makefile.am",
                 .visit = visit_automake,
                 .programs = programs,
                 .harnesses = harnesses};
    walk_project(walk, "^(SUBDIRS|(?:bin|sbin|noinst)_PROGRAMS)[ \\t]*\\+?=(.*)");
    if (programs->len == 0) {
        build_files_make(folder, output, programs, harnesses);
    }
}
