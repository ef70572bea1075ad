#include "variants/layouts/link_inputs.h"

#include <string.h>

#include "variants/layouts/archive.h"
#include "variants/layouts/elf_file.h"
#include "variants/layouts/objects.h"

// They load the optimiser, or write further files.
#define LEFT_OUT "^--?(plugin|plugin-opt|Map|dependency-file)(=|$)"

static void link_word_clear(gpointer data) {
    LinkWord *word = data;
    g_free(word->word);
    g_free(word->path);
    g_clear_pointer(&word->content, g_bytes_unref);
}

static char *real_path(const char *path) {
    char *real = realpath(path, NULL);
    return real ? real : g_canonicalize_filename(path, NULL);
}

GBytes *link_inputs_read(const LinkInputs *inputs, const char *path) {
    g_autofree char *real = real_path(path);
    const char *copy = g_hash_table_lookup(inputs->kept, real);
    return replay_read(copy ? copy : real);
}

static bool is_object(GBytes *content) {
    g_autoptr(ElfFile) file = elf_file_new(content);
    return (file != NULL && file->header.e_type == ET_REL) || object_is_intermediate(content);
}

// The kept file that a word stands for, or NULL.
static char *path_of_word(const LinkInputs *inputs, const char *word, const char *directory) {
    if (!g_str_has_prefix(word, "-l")) {
        g_autofree char *named =
            *word == '/' ? g_strdup(word) : g_build_filename(directory, word, NULL);
        g_autofree char *path = real_path(named);
        return g_hash_table_contains(inputs->kept, path) ? g_steal_pointer(&path) : NULL;
    }
    g_autofree char *ending = word[2] == ':' ? g_strconcat("/", word + 3, NULL)
                                             : g_strconcat("/lib", word + 2, ".a", NULL);
    GHashTableIter each;
    g_hash_table_iter_init(&each, inputs->kept);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);) {
        if (g_str_has_suffix(path, ending)) {
            return g_strdup(path);
        }
    }
    return NULL;
}

static void add_words(LinkInputs *inputs, char *const *words, guint count, const char *directory,
                      int depth) {
    for (guint i = 0; i < count; i++) {
        const char *word = words[i];
        if (g_str_equal(word, "-o") || g_regex_match_simple(LEFT_OUT, word, G_REGEX_RAW, 0)) {
            i += strchr(word, '=') == NULL;
            continue;
        }
        g_autofree char *path = path_of_word(inputs, word + (*word == '@'), directory);
        g_autoptr(GBytes) content = path ? link_inputs_read(inputs, path) : NULL;
        g_autofree char *text =
            content && *word == '@' && depth < 2
                ? g_strndup(g_bytes_get_data(content, NULL), g_bytes_get_size(content))
                : NULL;
        g_auto(GStrv) listed = NULL;
        if (text != NULL && g_shell_parse_argv(text, NULL, &listed, NULL)) {
            add_words(inputs, listed, g_strv_length(listed), directory, depth + 1);
        } else if (content != NULL && (archive_is(content) || is_object(content))) {
            g_array_append_vals(
                inputs->words,
                &(LinkWord){g_strdup(word), g_steal_pointer(&path), g_steal_pointer(&content)}, 1);
        } else {
            // Such as a list of symbols, which libtool removes.
            bool is_gone = path != NULL && !g_file_test(path, G_FILE_TEST_EXISTS);
            g_array_append_vals(
                inputs->words,
                &(LinkWord){.word =
                                g_strdup(is_gone ? g_hash_table_lookup(inputs->kept, path) : word)},
                1);
        }
    }
}

static void add_object(GArray *objects, const char *path, GBytes *content) {
    if (content != NULL && is_object(content) && !object_is_intermediate(content)) {
        g_array_append_vals(objects,
                            &(LinkWord){g_strdup(path), g_strdup(path), g_bytes_ref(content)}, 1);
    }
}

// The temporary objects that the linker read, though nothing named them.
static void find_optimised(const LinkInputs *inputs, GArray *objects) {
    g_autoptr(GHashTable) named = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < inputs->words->len; i++) {
        const LinkWord *word = &g_array_index(inputs->words, LinkWord, i);
        g_hash_table_add(named, word->path ? word->path : "");
    }
    g_autoptr(GList) paths = g_list_sort(g_hash_table_get_keys(inputs->kept), (GCompareFunc)strcmp);
    for (GList *path = paths; path != NULL; path = path->next) {
        bool is_temporary = !g_hash_table_contains(named, path->data) &&
                            !g_file_test(path->data, G_FILE_TEST_EXISTS);
        g_autoptr(GBytes) content = is_temporary ? link_inputs_read(inputs, path->data) : NULL;
        add_object(objects, path->data, content);
    }
}

// LLD writes them only when it is asked to.
static void ask_for_optimised(Replay *replay, const LinkInputs *inputs, GArray *objects) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < inputs->words->len; i++) {
        const LinkWord *word = &g_array_index(inputs->words, LinkWord, i);
        bool is_gone = word->path != NULL && !g_file_test(word->path, G_FILE_TEST_EXISTS);
        g_ptr_array_add(
            words, g_strdup(is_gone ? g_hash_table_lookup(inputs->kept, word->path) : word->word));
    }
    g_autofree char *stem = replay_path(replay, ".lto");
    for (guint i = 0; i < inputs->optimiser_options->len; i++) {
        g_ptr_array_add(words, g_strdup(inputs->optimiser_options->pdata[i]));
    }
    g_ptr_array_add(words, g_strconcat("--lto-obj-path=", stem, NULL));
    g_ptr_array_add(words, g_strdup("-o"));
    g_ptr_array_add(words, replay_path(replay, ""));
    bool found = replay_run(replay, inputs->directory, words, &(LaunchResult){0});
    for (int part = 0; found; part++) {
        g_autofree char *path = g_strdup_printf("%s%.0d", stem, part);
        g_autoptr(GBytes) content = replay_read(path);
        add_object(objects, path, content);
        found = content != NULL || part == 0;
    }
}

static void replace_intermediate(Replay *replay, LinkInputs *inputs) {
    guint first = G_MAXUINT;
    bool has_intermediate = false;
    for (guint i = inputs->words->len; i-- > 0;) {
        const LinkWord *word = &g_array_index(inputs->words, LinkWord, i);
        first = word->content != NULL ? i : first;
        has_intermediate |= word->content != NULL && object_is_intermediate(word->content);
    }
    g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(LinkWord));
    if (first != G_MAXUINT) {
        find_optimised(inputs, objects);
    }
    if (has_intermediate && objects->len == 0) {
        ask_for_optimised(replay, inputs, objects);
    }
    if (objects->len == 0) {
        return;
    }
    for (guint i = inputs->words->len; i-- > first;) {
        const LinkWord *word = &g_array_index(inputs->words, LinkWord, i);
        if (word->content != NULL && object_is_intermediate(word->content)) {
            g_array_remove_index(inputs->words, i);
        }
    }
    g_array_insert_vals(inputs->words, first, objects->data, objects->len);
}

LinkInputs *link_inputs_new(Replay *replay, const LinkCall *link, const char *kept_folder) {
    LinkInputs *inputs = g_new(LinkInputs, 1);
    *inputs = (LinkInputs){g_array_new(FALSE, FALSE, sizeof(LinkWord)),
                           g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                           link->directory, g_ptr_array_new()};
    g_array_set_clear_func(inputs->words, link_word_clear);
    GHashTableIter each;
    g_hash_table_iter_init(&each, link->kept);
    for (gpointer path, name; g_hash_table_iter_next(&each, &path, &name);) {
        g_autofree char *absolute = build_record_expand(path, replay->build->path);
        g_hash_table_insert(inputs->kept, real_path(absolute),
                            g_build_filename(kept_folder, name, NULL));
    }
    for (GStrv word = link->argv; *word != NULL; word++) {
        if (g_str_has_prefix(*word, "-plugin-opt=")) {
            g_ptr_array_add(inputs->optimiser_options, *word);
        }
    }
    g_autoptr(GPtrArray) words = replay_words(replay, link->program, link->argv);
    g_autofree char *directory = build_record_expand(link->directory, replay->build->path);
    add_words(inputs, (char *const *)words->pdata, words->len, directory, 0);
    replace_intermediate(replay, inputs);
    return inputs;
}

void link_inputs_free(LinkInputs *inputs) {
    g_array_unref(inputs->words);
    g_hash_table_unref(inputs->kept);
    g_ptr_array_unref(inputs->optimiser_options);
    g_free(inputs);
}
