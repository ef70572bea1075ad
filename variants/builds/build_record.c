#include "variants/builds/build_record.h"

#include "base/files/file_tree.h"
#include "variants/builds/programs.h"

#include <string.h>

#define STEP_TYPE "(ayaayaybbaayaay)"
#define LINK_TYPE "(ayaayayaay)"
#define RECORD_TYPE "(a" STEP_TYPE "a" LINK_TYPE ")"

static GHashTable *table_new(GDestroyNotify free_value) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static void step_free(gpointer data) {
    BuildStep *step = data;
    g_free(step->program);
    g_strfreev(step->argv);
    g_free(step->directory);
    g_hash_table_unref(step->reads);
    g_hash_table_unref(step->writes);
    g_free(step);
}

static void link_free(gpointer data) {
    LinkCall *link = data;
    g_free(link->program);
    g_strfreev(link->argv);
    g_free(link->directory);
    g_hash_table_unref(link->kept);
    g_free(link);
}

BuildRecord *build_record_new(void) {
    BuildRecord *record = g_new(BuildRecord, 1);
    *record = (BuildRecord){g_ptr_array_new_with_free_func(step_free),
                            g_ptr_array_new_with_free_func(link_free)};
    return record;
}

void build_record_free(BuildRecord *record) {
    g_ptr_array_unref(record->steps);
    g_ptr_array_unref(record->links);
    g_free(record);
}

static char *replace(const char *text, const char *old, const char *replacement) {
    GString *result = g_string_new(text);
    g_string_replace(result, old, replacement, 0);
    return g_string_free(result, FALSE);
}

char *build_record_expand(const char *text, const char *root) {
    return replace(text, RECORD_ROOT, root);
}

static GStrv portable_words(GStrv words, const char *root) {
    GStrv portable = g_new0(char *, g_strv_length(words) + 1);
    for (size_t i = 0; words[i] != NULL; i++) {
        portable[i] = replace(words[i], root, RECORD_ROOT);
    }
    return portable;
}

// Ninja takes the output of every command through a pipe, only to show it.
static bool feeds_a_program(const Invocation *invocation) {
    bool piped = invocation->piped;
    for (const Invocation *above = invocation->parent; piped && above != NULL;
         above = above->parent) {
        piped = program_kind(above) != PROGRAM_NINJA;
    }
    return piped;
}

static BuildStep *step_of(const Invocation *invocation, ProgramKind kind, const char *root) {
    BuildStep *step = g_new(BuildStep, 1);
    *step = (BuildStep){.program = replace(invocation->program, root, RECORD_ROOT),
                        .argv = portable_words(invocation->argv, root),
                        .directory = replace(invocation->directory, root, RECORD_ROOT),
                        .compiles = kind == PROGRAM_COMPILER || kind == PROGRAM_LINKER,
                        .steers = kind == PROGRAM_SHELL || kind == PROGRAM_NINJA ||
                                  feeds_a_program(invocation),
                        .reads = table_new(NULL),
                        .writes = table_new(NULL)};
    return step;
}

static void add_link(BuildRecord *record, const Invocation *invocation, const char *root) {
    g_autoptr(GHashTable) kept = table_new(g_free);
    for (guint i = 0; i < invocation->accesses->len; i++) {
        const Access *access = &g_array_index(invocation->accesses, Access, i);
        if (access->kind == ACCESS_KEPT) {
            g_hash_table_insert(
                kept, g_strconcat(*access->path == '/' ? "" : RECORD_ROOT "/", access->path, NULL),
                g_strdup(access->kept));
        }
    }
    if (g_hash_table_size(kept) > 0) {
        LinkCall link = {replace(invocation->program, root, RECORD_ROOT),
                         portable_words(invocation->argv, root),
                         replace(invocation->directory, root, RECORD_ROOT), g_steal_pointer(&kept)};
        g_ptr_array_add(record->links, g_memdup2(&link, sizeof link));
    }
}

static void add_accesses(BuildStep *step, const Invocation *invocation) {
    for (guint i = 0; i < invocation->accesses->len; i++) {
        const Access *access = &g_array_index(invocation->accesses, Access, i);
        if (*access->path != '/' && access->kind != ACCESS_LOOK) {
            g_hash_table_add(access->kind == ACCESS_WRITE || access->kind == ACCESS_APPEND
                                 ? step->writes
                                 : step->reads,
                             g_strdup(access->path));
        }
    }
}

BuildRecord *build_record_of_trace(const Trace *trace, const char *root, GHashTable *steps) {
    BuildRecord *record = build_record_new();
    g_autoptr(GHashTable) tool_steps = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < trace->invocations->len; i++) {
        Invocation *invocation = trace->invocations->pdata[i];
        BuildStep *step = g_hash_table_lookup(tool_steps, invocation->parent);
        ProgramKind kind = step == NULL ? program_kind(invocation) : PROGRAM_TOOL;
        if (step == NULL) {
            step = step_of(invocation, kind, root);
            g_ptr_array_add(record->steps, step);
        }
        if (kind == PROGRAM_TOOL || step->compiles) {
            g_hash_table_insert(tool_steps, invocation, step);
        }
        if (steps != NULL) {
            g_hash_table_insert(steps, invocation, step);
        }
        add_accesses(step, invocation);
        add_link(record, invocation, root);
    }
    return record;
}

char *build_step_key(const BuildStep *step) {
    g_autofree char *words = g_strjoinv("\n", step->argv);
    return g_strjoin("\n", step->directory, step->program, words, NULL);
}

char *link_call_output(const LinkCall *link) {
    const char *output = "a.out";
    for (GStrv word = link->argv; *word != NULL; word++) {
        output = g_str_equal(*word, "-o") && word[1] != NULL ? word[1] : output;
    }
    return *output == '/' || *output == *RECORD_ROOT
               ? g_strdup(output)
               : g_build_filename(link->directory, output, NULL);
}

static bool has_any(GHashTable *set, GHashTable *others) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, others);
    bool found = false;
    for (gpointer path; !found && g_hash_table_iter_next(&each, &path, NULL);) {
        found = g_hash_table_contains(set, path);
    }
    return found;
}

static void add_copy(gpointer path, G_GNUC_UNUSED gpointer value, gpointer set) {
    g_hash_table_add(set, g_strdup(path));
}

bool build_record_wrote(const BuildRecord *record, const char *path) {
    bool wrote = false;
    for (guint i = 0; !wrote && i < record->steps->len; i++) {
        wrote = g_hash_table_contains(((const BuildStep *)record->steps->pdata[i])->writes, path);
    }
    return wrote;
}

void build_record_add_origins(const BuildRecord *record, GHashTable *paths) {
    for (guint known = 0; known < g_hash_table_size(paths);) {
        known = g_hash_table_size(paths);
        for (guint i = record->steps->len; i-- > 0;) {
            const BuildStep *step = record->steps->pdata[i];
            if (has_any(paths, step->writes)) {
                g_hash_table_foreach(step->reads, add_copy, paths);
            }
        }
    }
}

bool build_record_save(const BuildRecord *record, const char *path, GError **error) {
    GVariantBuilder steps = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" STEP_TYPE));
    for (guint i = 0; i < record->steps->len; i++) {
        const BuildStep *step = record->steps->pdata[i];
        g_autofree gpointer *reads = g_hash_table_get_keys_as_array(step->reads, NULL);
        g_autofree gpointer *writes = g_hash_table_get_keys_as_array(step->writes, NULL);
        g_variant_builder_add(&steps, "(^ay^aay^aybb^aay^aay)", step->program, step->argv,
                              step->directory, step->compiles, step->steers, reads, writes);
    }
    GVariantBuilder links = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a" LINK_TYPE));
    for (guint i = 0; i < record->links->len; i++) {
        const LinkCall *link = record->links->pdata[i];
        g_autofree gpointer *inputs = g_hash_table_get_keys_as_array(link->kept, NULL);
        g_auto(GStrv) kept = g_new0(char *, g_hash_table_size(link->kept) + 1);
        for (size_t j = 0; inputs[j] != NULL; j++) {
            kept[j] = g_strconcat(g_hash_table_lookup(link->kept, inputs[j]), " ", inputs[j], NULL);
        }
        g_variant_builder_add(&links, "(^ay^aay^ay^aay)", link->program, link->argv,
                              link->directory, kept);
    }
    g_autoptr(GVariant) whole = g_variant_ref_sink(g_variant_new(RECORD_TYPE, &steps, &links));
    return g_file_set_contents_full(path, g_variant_get_data(whole),
                                    (gssize)g_variant_get_size(whole), G_FILE_SET_CONTENTS_NONE,
                                    0666, NULL) ||
           file_tree_fail("write", path, error);
}

// Takes over the paths.
static GHashTable *set_of(GStrv paths) {
    GHashTable *set = table_new(NULL);
    for (GStrv path = paths; *path != NULL; path++) {
        g_hash_table_add(set, *path);
    }
    g_free(paths);
    return set;
}

BuildRecord *build_record_load(const char *path) {
    char *content = NULL;
    gsize size = 0;
    if (!g_file_get_contents(path, &content, &size, NULL)) {
        return NULL;
    }
    g_autoptr(GVariant) whole = g_variant_ref_sink(g_variant_new_from_data(
        G_VARIANT_TYPE(RECORD_TYPE), content, size, FALSE, g_free, content));
    g_autoptr(GVariantIter) steps = NULL;
    g_autoptr(GVariantIter) links = NULL;
    g_variant_get(whole, RECORD_TYPE, &steps, &links);
    BuildRecord *record = build_record_new();
    BuildStep step;
    gboolean flags[2];
    GStrv paths[2];
    while (g_variant_iter_next(steps, "(^ay^aay^aybb^aay^aay)", &step.program, &step.argv,
                               &step.directory, &flags[0], &flags[1], &paths[0], &paths[1])) {
        step.compiles = flags[0];
        step.steers = flags[1];
        step.reads = set_of(paths[0]);
        step.writes = set_of(paths[1]);
        g_ptr_array_add(record->steps, g_memdup2(&step, sizeof step));
    }
    for (LinkCall link; g_variant_iter_next(links, "(^ay^aay^ay^aay)", &link.program, &link.argv,
                                            &link.directory, &paths[0]);) {
        link.kept = table_new(g_free);
        for (GStrv kept = paths[0]; *kept != NULL && strchr(*kept, ' ') != NULL; kept++) {
            g_hash_table_insert(link.kept, g_strdup(strchr(*kept, ' ') + 1),
                                g_strndup(*kept, strcspn(*kept, " ")));
        }
        g_strfreev(paths[0]);
        g_ptr_array_add(record->links, g_memdup2(&link, sizeof link));
    }
    return record;
}

GHashTable *build_record_scripts(const BuildRecord *record, GHashTable *sources, const char *root) {
    GHashTable *scripts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < record->steps->len; i++) {
        const BuildStep *step = record->steps->pdata[i];
        GHashTableIter each;
        g_hash_table_iter_init(&each, step->reads);
        for (gpointer path; !step->compiles && g_hash_table_iter_next(&each, &path, NULL);) {
            if (g_hash_table_contains(sources, path)) {
                g_hash_table_add(scripts, g_build_filename(root, path, NULL));
            }
        }
    }
    return scripts;
}
