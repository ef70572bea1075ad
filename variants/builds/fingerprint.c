#include "variants/builds/fingerprint.h"

#include <string.h>
#include <sys/stat.h>

#include "base/files/file_tree.h"
#include "base/text/text_order.h"
#include "variants/builds/builder_private.h"

// These differ between any two sides, and matter only to a program that asks for them.
static const char *const side_variables[] = {"PACELINE_COMMIT", "PACELINE_VARIANT"};

typedef struct {
    const RunFacts *facts;
    GPtrArray *lines;
    bool names[G_N_ELEMENTS(side_variables)];
    bool is_whole;
} Print;

static void add_line(Print *print, const char *label, const char *text) {
    GString *line = g_string_new(NULL);
    g_string_printf(line, "%s %s", label, text);
    g_string_replace(line, print->facts->build->path, RECORD_ROOT, 0);
    g_ptr_array_add(print->lines, g_string_free(line, FALSE));
}

static void look_for_names(Print *print, const char *bytes, size_t size) {
    for (size_t i = 0; bytes != NULL && i < G_N_ELEMENTS(side_variables); i++) {
        print->names[i] |=
            memmem(bytes, size, side_variables[i], strlen(side_variables[i])) != NULL;
    }
}

static void look_in_file(Print *print, const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file != NULL) {
        look_for_names(print, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    }
}

static bool add_name(const FileVisit *file, void *names) {
    g_string_append_printf(names, "%s/", file->relative);
    return *file->relative == '\0';
}

// What a file was before the run changed it.
static char *earlier_state(Print *print, const char *path) {
    const BuiltTree *built = print->facts->build->built;
    print->is_whole &= built != NULL;
    g_autofree char *output =
        built && built->saved ? saved_build_path(built->saved, "outputs", path) : NULL;
    char *hash = output ? build_file_hash(print->facts->build, output) : NULL;
    return hash ? hash : g_strdup(built ? build_tree_source_id(built->tree, path) : "");
}

static char *own_state(Print *print, const char *path, unsigned use) {
    g_autofree char *absolute = g_build_filename(print->facts->build->path, path, NULL);
    struct stat status;
    if (use & (1 << ACCESS_WRITE | 1 << ACCESS_APPEND)) {
        return use & TRACE_WRITTEN_FIRST ? g_strdup("written") : earlier_state(print, path);
    }
    if (stat(absolute, &status) != 0) {
        return g_strdup("absent");
    }
    if (S_ISDIR(status.st_mode)) {
        GString *names = g_string_new("folder ");
        if (use & 1 << ACCESS_READ) {
            file_tree_walk(absolute, add_name, names);
        }
        return g_string_free(names, FALSE);
    }
    print->is_whole &= S_ISREG(status.st_mode);
    if (!S_ISREG(status.st_mode) || !(use & 1 << ACCESS_READ)) {
        return g_strdup_printf("%o %jd", status.st_mode & S_IXUSR, (intmax_t)status.st_size);
    }
    look_in_file(print, absolute);
    char *hash = build_file_hash(print->facts->build, absolute);
    print->is_whole &= hash != NULL;
    return hash ? hash : g_strdup("");
}

// A file outside that the run itself writes may hold what one side left for the other.
static void add_outside_file(Print *print, const char *path, unsigned use) {
    Surroundings around = builder_surroundings(print->facts->builder, print->facts->spec->envp);
    if (g_str_has_prefix(path, "/proc/") || (use & TRACE_WRITTEN_FIRST) ||
        !(use & 1 << ACCESS_READ)) {
        return;
    }
    if (outside_file_may_be_input(path, &around)) {
        look_in_file(print, path);
        print->is_whole &= trace_use_is_input(use);
    }
    add_line(print, "outside", path);
}

static void add_trace(Print *print, const Trace *trace) {
    print->is_whole &= trace->whole && !trace->network;
    g_autoptr(GHashTable) uses = trace_uses(trace);
    GHashTableIter each;
    g_hash_table_iter_init(&each, uses);
    for (gpointer path, use; print->is_whole && g_hash_table_iter_next(&each, &path, &use);) {
        if (*(char *)path == '/') {
            add_outside_file(print, path, GPOINTER_TO_UINT(use));
        } else if (strstr(path, "__pycache__") == NULL) {
            g_autofree char *state = own_state(print, path, GPOINTER_TO_UINT(use));
            add_line(print, path, state);
        }
    }
    if (trace->invocations->len > 0) {
        g_autofree char *command =
            g_strjoinv("\n", ((const Invocation *)trace->invocations->pdata[0])->argv);
        add_line(print, "command", command);
    }
}

static void add_start(Print *print, const LaunchSpec *spec) {
    look_for_names(print, print->facts->commands, strlen(print->facts->commands));
    for (const char *const *variable = spec->envp; *variable != NULL; variable++) {
        bool counts = !g_str_has_prefix(*variable, "PACELINE_PADDING=");
        for (size_t i = 0; i < G_N_ELEMENTS(side_variables); i++) {
            counts &= print->names[i] || !g_str_has_prefix(*variable, side_variables[i]);
        }
        if (counts) {
            add_line(print, "variable", *variable);
        }
    }
    g_autofree char *limits = g_base64_encode((const guchar *)&print->facts->build->shell->limits,
                                              sizeof(ResourceLimits));
    g_autofree char *cpus =
        g_base64_encode((const guchar *)spec->cpus, spec->cpus ? sizeof *spec->cpus : 0);
    add_line(print, limits, cpus);
    add_line(print, "directory", spec->directory);
}

char *fingerprint_of_run(const RunFacts *facts) {
    if (facts->trace == NULL) {
        return NULL;
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    Print print = {.facts = facts, .lines = lines, .is_whole = true};
    if (facts->preparation != NULL) {
        add_trace(&print, facts->preparation);
    }
    add_trace(&print, facts->trace);
    add_start(&print, facts->spec);
    g_ptr_array_sort(lines, text_order);
    g_ptr_array_add(lines, NULL);
    g_autofree char *all = g_strjoinv("\n", (GStrv)lines->pdata);
    return print.is_whole ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1) : NULL;
}
