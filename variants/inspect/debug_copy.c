#include "variants/inspect/debug_copy.h"

#include <string.h>

#include "base/files/file_tree.h"
#include "variants/builds/compile_calls.h"
#include "variants/builds/programs.h"
#include "variants/inspect/compile_flags.h"
#include "variants/inspect/remarks.h"
#include "variants/layouts/archive.h"
#include "variants/layouts/objects.h"

// They write further files, or would hide the lines or where the sources are.
#define LEFT_OUT                                                                                   \
    "^-(M|MM|MD|MMD|MP|M[FTQJ].*|Wp,-M.*|s|Wl,-[sS]|Wl,--strip-.*|gsplit-dwarf.*|gz.*|save-temps." \
    "*|"                                                                                           \
    "fopt-info.*|fsave-optimization-record.*|fdebug-(prefix-map|compilation-dir)=.*|Werror)$"
#define LEFT_OUT_WITH_VALUE "^-M[FTQJ]$"
#define FILE_MAP "-ffile-prefix-map="

// Under version 5, the addr2line of binutils 2.40 puts a header's lines into the main file.
static const char *const GCC_WORDS[] = {"-g", "-gdwarf-4",
                                        "-fopt-info-vec-inline-optimized-missed-internals",
                                        "-fdiagnostics-color=never", NULL};
static const char *const CLANG_WORDS[] = {"-Rpass=^(loop-vectorize|inline)$",
                                          "-Rpass-missed=^(loop-vectorize|inline)$",
                                          "-Rpass-analysis=loop-vectorize",
                                          "-fno-caret-diagnostics",
                                          "-fno-color-diagnostics",
                                          "-fdebug-default-version=4",  // for older binutils
                                          "-fdebug-info-for-profiling", // has the mangled names
                                          "-Qunused-arguments",
                                          NULL};
static const char *const OTHER_WORDS[] = {"-g", NULL};

typedef struct {
    Replay *replay;
    GPtrArray *remarks;
    bool has_replaced; // a member of the archive being read
} Copying;

static char *compile(Copying *copying, const BuildStep *call, const char *output);

static const char *const *words_for_compiler(Replay *replay, const BuildStep *call) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(words, build_record_expand(compile_call_compiler(call), replay->build->path));
    g_ptr_array_add(words, g_strdup("--version"));
    LaunchResult result;
    const char *version =
        replay_run(replay, call->directory, words, &result) ? result.out->str : "";
    return strstr(version, "Free Software Foundation") != NULL                   ? GCC_WORDS
           : strstr(version, "clang version") || strstr(version, "oneAPI DPC++") ? CLANG_WORDS
                                                                                 : OTHER_WORDS;
}

static bool asks_for_debugging(const BuildStep *call) {
    bool asks = false;
    for (GStrv word = call->argv; *word != NULL; word++) {
        if (g_regex_match_simple("^-g(gdb|dwarf.*|line-tables-only)?\\d?$", *word, G_REGEX_RAW,
                                 0)) {
            asks = !g_str_has_suffix(*word, "0");
        }
    }
    return asks;
}

static char *stem_of(const char *path) {
    char *name = g_path_get_basename(path);
    char *dot = strrchr(name, '.');
    if (dot != NULL) {
        *dot = '\0';
    }
    return name;
}

// In `cc -c a.c b.c`, each source makes the object of its name.
static bool makes_another_object(const BuildStep *call, const char *word, const char *output) {
    const char *const *argv = (const char *const *)call->argv;
    g_autofree char *source = stem_of(word);
    g_autofree char *object = stem_of(output);
    return g_strv_contains(argv, "-c") && !g_strv_contains(argv, "-o") &&
           compile_word_is_source(word) && !g_str_equal(source, object);
}

static GBytes *copy_intermediate(G_GNUC_UNUSED const char *name, GBytes *content, void *data) {
    Copying *copying = data;
    const Build *build = copying->replay->build;
    const GPtrArray *steps = build_record(build)->steps;
    for (guint i = content && object_is_intermediate(content) ? steps->len : 0; i-- > 0;) {
        const BuildStep *step = steps->pdata[i];
        GHashTableIter each;
        g_hash_table_iter_init(&each, step->writes);
        for (gpointer output; step->compiles && g_hash_table_iter_next(&each, &output, NULL);) {
            g_autofree char *path = g_build_filename(build->path, output, NULL);
            g_autoptr(GBytes) written = replay_read(path);
            g_autofree char *copy =
                written && g_bytes_equal(written, content) ? compile(copying, step, output) : NULL;
            if (copy != NULL) {
                copying->has_replaced = true;
                return replay_read(copy);
            }
        }
    }
    return content ? g_bytes_ref(content) : g_bytes_new_static("", 0);
}

// The path of a copy, if the word names an object or an archive for the link-time optimiser.
static char *replace_input(Copying *copying, const BuildStep *call, const char *word) {
    const char *root = copying->replay->build->path;
    g_autofree char *directory = build_record_expand(call->directory, root);
    g_autofree char *library =
        g_str_has_prefix(word, "-l") ? g_strconcat("lib", word + 2, ".a", NULL) : NULL;
    g_autofree char *path = g_canonicalize_filename(word, directory);
    GHashTableIter each;
    g_hash_table_iter_init(&each, call->reads);
    for (gpointer read; library != NULL && g_hash_table_iter_next(&each, &read, NULL);) {
        g_autofree char *name = g_path_get_basename(read);
        g_autofree char *found = g_build_filename(root, read, NULL);
        if (g_str_equal(name, library) && g_file_test(found, G_FILE_TEST_IS_REGULAR)) {
            g_free(path);
            path = g_steal_pointer(&found);
        }
    }
    bool may_be_input = library || g_str_has_suffix(path, ".o") || g_str_has_suffix(path, ".a");
    g_autoptr(GBytes) content =
        may_be_input && file_tree_relative(root, path) ? replay_read(path) : NULL;
    if (content == NULL) {
        return NULL;
    }
    Copying input = {copying->replay, copying->remarks, false};
    bool is_archive = archive_is(content);
    g_autoptr(GBytes) copy = is_archive ? archive_map(content, copy_intermediate, &input)
                                        : copy_intermediate("", content, &input);
    return copy && input.has_replaced ? replay_write(input.replay, copy, is_archive ? ".a" : ".o")
                                      : NULL;
}

static GPtrArray *own_words(Copying *copying, const BuildStep *call, const char *output) {
    g_autoptr(GPtrArray) recorded = replay_words(copying->replay, call->program, call->argv);
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    // A cache of compilations would gain nothing but entries.
    for (guint i = compile_call_compiler(call) != call->program; i < recorded->len; i++) {
        const char *word = recorded->pdata[i];
        if (g_regex_match_simple(LEFT_OUT, word, G_REGEX_RAW, 0)) {
            i += g_regex_match_simple(LEFT_OUT_WITH_VALUE, word, G_REGEX_RAW, 0);
        } else if (g_str_has_prefix(word, FILE_MAP)) {
            g_ptr_array_add(words,
                            g_strconcat("-fmacro-prefix-map=", word + strlen(FILE_MAP), NULL));
        } else if (!makes_another_object(call, word, output)) {
            char *copy = replace_input(copying, call, word);
            g_ptr_array_add(words, copy ? copy : g_strdup(word));
        }
    }
    return words;
}

// Gives the path of its output, or NULL.
static char *run_compiler(Copying *copying, const BuildStep *call, GPtrArray *words) {
    Replay *replay = copying->replay;
    g_autofree char *path = replay_path(replay, ".o");
    g_ptr_array_add(words, g_strdup("-o"));
    g_ptr_array_add(words, g_strdup(path));
    LaunchResult result;
    g_autoptr(Trace) trace = replay_watched(replay, call, words, &result);
    if (trace == NULL) {
        return NULL;
    }
    g_autofree char *directory = build_record_expand(call->directory, replay->build->path);
    remarks_read(copying->remarks, result.err->str, directory, replay->build->path);
    return g_steal_pointer(&path);
}

static char *compile(Copying *copying, const BuildStep *call, const char *output) {
    Replay *replay = copying->replay;
    const char *const *added = words_for_compiler(replay, call);
    g_autoptr(GPtrArray) words = own_words(copying, call, output);
    // With more than line tables, clang makes other functions of its OpenMP regions.
    if (added == CLANG_WORDS && !asks_for_debugging(call)) {
        g_ptr_array_add(words, g_strdup("-gline-tables-only"));
    }
    for (; *added != NULL; added++) {
        g_ptr_array_add(words, g_strdup(*added));
    }
    return run_compiler(copying, call, words);
}

DebugCopy *debug_copy_new(Replay *replay, const BuildStep *call, const char *output) {
    Copying copying = {replay, remarks_new(), false};
    g_autofree char *path = compile(&copying, call, output);
    DebugCopy copy = {path ? symbol_table_open(path) : NULL, copying.remarks};
    return g_memdup2(&copy, sizeof copy);
}

void debug_copy_free(DebugCopy *copy) {
    symbol_table_free(copy->symbols);
    g_ptr_array_unref(copy->remarks);
    g_free(copy);
}

SymbolTable *plain_copy_new(Replay *replay, const BuildStep *call, const char *output) {
    g_autoptr(GPtrArray) remarks = remarks_new();
    Copying copying = {replay, remarks, false};
    g_autoptr(GPtrArray) words = own_words(&copying, call, output);
    g_autofree char *path = run_compiler(&copying, call, words);
    return path ? symbol_table_open(path) : NULL;
}
