// Follows a Makefile from its default goal to the programs that it links.
#include "variants/init/build_files.h"

#include <stdbool.h>
#include <string.h>

enum {
    DEPTH_LIMIT = 8,
    TARGET_LIMIT = 2000
};

typedef struct {
    GString *prerequisites;
    GString *recipe;
    bool visited;
} Target;

typedef struct {
    const char *folder;
    GHashTable *variables;
    GHashTable *targets; // from name to Target
    char *goal;
    Target *current;  // that recipe lines belong to
    int conditionals; // how many are open
    GPtrArray *programs;
    GPtrArray *harnesses;

} Makefile;

static void target_free(gpointer data) {
    Target *target = data;
    g_string_free(target->prerequisites, TRUE);
    g_string_free(target->recipe, TRUE);
    g_free(target);
}

static void read_assignment(Makefile *makefile, char *line, char *equals) {
    bool weak = equals > line && (equals[-1] == '?' || equals[-1] == '+');
    bool at_once = equals > line && equals[-1] == ':';
    *equals = '\0';
    g_auto(GStrv) words = build_files_words(g_strdelimit(line, ":?+!", ' '));
    const char *name = words[0] != NULL ? words[g_strv_length(words) - 1] : "";
    // Which branch holds is unknown, so the first value stands.
    if (!(weak || makefile->conditionals > 0) ||
        !g_hash_table_contains(makefile->variables, name)) {
        char *value =
            at_once ? build_files_expand(equals + 1, makefile->variables) : g_strdup(equals + 1);
        g_hash_table_insert(makefile->variables, g_strdup(name), g_strstrip(value));
    }
}

static void read_rule(Makefile *makefile, char *line, char *colon) {
    *colon = '\0';
    g_auto(GStrv) parts = g_strsplit(colon + 1, ";", 2);
    g_autofree char *expanded = build_files_expand(line, makefile->variables);
    g_auto(GStrv) names = build_files_words(expanded);
    makefile->current = NULL;
    if (names[0] == NULL || strchr(names[0], '%') != NULL ||
        (names[0][0] == '.' && strchr(names[0], '/') == NULL) ||
        g_hash_table_size(makefile->targets) >= TARGET_LIMIT) {
        return;
    }
    Target *target = g_hash_table_lookup(makefile->targets, names[0]);
    if (target == NULL) {
        target = g_new0(Target, 1);
        target->prerequisites = g_string_new(NULL);
        target->recipe = g_string_new(NULL);
        g_hash_table_insert(makefile->targets, g_strdup(names[0]), target);
    }
    if (parts[0] != NULL) {
        g_string_append_printf(target->prerequisites, " %s", parts[0]);
        g_string_append(target->recipe, parts[1] != NULL ? parts[1] : "");
    }
    makefile->goal = makefile->goal != NULL ? makefile->goal : g_strdup(names[0]);
    makefile->current = target;
}

static void read_line(Makefile *makefile, char *line) {
    if (line[0] == '\t' && makefile->current != NULL) {
        g_string_append_printf(makefile->current->recipe, "\n%s", line);
        return;
    }
    g_strstrip(line);
    if (g_str_has_prefix(line, "ifeq") || g_str_has_prefix(line, "ifneq") ||
        g_str_has_prefix(line, "ifdef") || g_str_has_prefix(line, "ifndef")) {
        makefile->conditionals++;
        return;
    }
    makefile->conditionals -= g_str_has_prefix(line, "endif");
    char *mark = strpbrk(line, ":=");
    if (mark == NULL || g_str_has_prefix(line, "$(info") || g_str_has_prefix(line, "$(error")) {
        return;
    }
    char *after_colons = mark + strspn(mark, ":");
    if (*after_colons == '=') {
        read_assignment(makefile, line, after_colons);
    } else {
        read_rule(makefile, line, mark);
    }
}

// The file that a command links, or NULL if it does something else.
static const char *linked_file(const char *const *words, const char *target) {
    if (g_strv_contains(words, "-c") || g_strv_contains(words, "-shared")) {
        return NULL;
    }
    for (; words[0] != NULL; words++) {
        const char *output = strcmp(words[0], "-o") == 0 ? words[1] : NULL;
        if (g_strcmp0(output, "$@") == 0 || strcmp(words[0], "-o$@") == 0) {
            return target;
        }
        if (output != NULL) {
            return output;
        }
    }
    return NULL;
}

static void add_linked(Makefile *makefile, const char *name, const Target *target) {
    g_autofree char *recipe = build_files_expand(target->recipe->str, makefile->variables);
    g_auto(GStrv) commands = g_strsplit_set(recipe, "\n;&", -1);
    for (char **command = commands; *command != NULL; command++) {
        g_auto(GStrv) words = build_files_words(*command);
        const char *file = linked_file((const char *const *)words, name);
        if (file != NULL && !g_str_has_suffix(file, ".o")) {
            build_files_add_program(makefile->programs, ".", file);
        }
        if (file != NULL && g_strv_contains((const char *const *)words, "-lbenchmark")) {
            g_ptr_array_add(makefile->harnesses, g_path_get_basename(file));
        }
    }
}

// Make's own rules, or a pattern rule, link a program that is named after a source file.
static bool has_source(const Makefile *makefile, const char *name) {
    static const char *const endings[] = {".c", ".cc", ".cpp", ".f", ".f90", ".cu"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *path = g_strconcat(makefile->folder, "/", name, endings[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            return true;
        }
    }
    return false;
}

static void follow(Makefile *makefile, const char *name, int depth) {
    Target *target = g_hash_table_lookup(makefile->targets, name);
    if ((target == NULL || target->recipe->len == 0) && has_source(makefile, name)) {
        build_files_add_program(makefile->programs, ".", name);
    }
    if (target == NULL || target->visited || depth > DEPTH_LIMIT) {
        return;
    }
    target->visited = true;
    add_linked(makefile, name, target);
    g_autofree char *expanded = build_files_expand(target->prerequisites->str, makefile->variables);
    g_auto(GStrv) prerequisites = build_files_words(expanded);
    for (char **prerequisite = prerequisites; *prerequisite != NULL; prerequisite++) {
        follow(makefile, *prerequisite, depth + 1);
    }
}

static Makefile makefile_new(const char *folder, GPtrArray *programs, GPtrArray *harnesses) {
    return (Makefile){.folder = folder,
                      .variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                      .targets =
                          g_hash_table_new_full(g_str_hash, g_str_equal, g_free, target_free),
                      .programs = programs,
                      .harnesses = harnesses};
}

static void makefile_clear(Makefile *makefile) {
    g_hash_table_unref(makefile->variables);
    g_hash_table_unref(makefile->targets);

    g_free(makefile->goal);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Makefile, makefile_clear)

static char *read_text(const char *folder) {
    static const char *const names[] = {"GNUmakefile", "makefile", "Makefile", "Makefile.in"};
    char *text = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(names) && text == NULL; i++) {
        text = build_files_read(folder, names[i]);
    }
    return text != NULL ? text : g_strdup("");
}

static void read_makefile(Makefile *makefile) {
    g_autofree char *text = read_text(makefile->folder);
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        read_line(makefile, *line);
    }
}

static void follow_default_goal(Makefile *makefile) {
    const char *goal = g_hash_table_lookup(makefile->variables, ".DEFAULT_GOAL");
    if (goal != NULL || makefile->goal != NULL) {
        g_autofree char *name =
            build_files_expand(goal != NULL ? goal : makefile->goal, makefile->variables);
        follow(makefile, name, 0);
    }
}

void build_files_make(const char *folder, G_GNUC_UNUSED const char *output, GPtrArray *programs,
                      GPtrArray *harnesses) {
    g_auto(Makefile) makefile = makefile_new(folder, programs, harnesses);
    read_makefile(&makefile);
    follow_default_goal(&makefile);
}
