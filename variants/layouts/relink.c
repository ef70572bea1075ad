#include "variants/layouts/relink.h"

#include <unistd.h>

#include "base/files/file_tree.h"
#include "variants/layouts/archive.h"
#include "variants/layouts/elf_file.h"
#include "variants/layouts/layouts.h"
#include "variants/layouts/link_inputs.h"
#include "variants/layouts/objects.h"

enum {
    TAKING_NOTE = -1,
    AS_BUILT = 0
};

typedef struct {
    Replay *replay;
    const LinkInputs *inputs;
    Objects *objects;
    int layout;
    const char *archive; // the path of the one being read
    bool is_mapped;      // every object can be taken apart
} Pass;

static GBytes *map_object(const char *name, GBytes *content, void *data) {
    Pass *pass = data;
    g_autofree char *folder = content ? NULL : g_path_get_dirname(pass->archive);
    g_autofree char *path = content ? NULL : g_canonicalize_filename(name, folder);
    g_autoptr(GBytes) object =
        content ? g_bytes_ref(content) : link_inputs_read(pass->inputs, path);
    if (object == NULL) {
        return g_bytes_new_static("", 0);
    }
    if (pass->layout == TAKING_NOTE) {
        pass->is_mapped &= objects_add(pass->objects, object);
    }
    return pass->layout > AS_BUILT ? objects_lay_out(pass->objects, object, pass->layout)
                                   : g_steal_pointer(&object);
}

static void append_word(GString *list, const char *word) {
    g_autoptr(GString) text = g_string_new(word);
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    g_string_append_printf(list, "\"%s\"\n", text->str);
}

// An install step may change where a program looks for its libraries. So the link's own folders
// only serve the link, and the program gets those that the original has.
static char *without_run_path(const char *word) {
    const char *option = word + (g_str_has_prefix(word, "--") ? 1 : 0);
    bool is_run_path = g_str_equal(option, "-rpath") || g_str_has_prefix(option, "-rpath=");
    return is_run_path ? g_strconcat("-rpath-link", option + strlen("-rpath"), NULL)
                       : g_strdup(word);
}

static void append_run_path(GString *list, GBytes *original) {
    g_autoptr(ElfFile) file = original ? elf_file_new(original) : NULL;
    const char *run_path = file ? elf_dynamic_text(file, DT_RUNPATH) : NULL;
    const char *folders = file && run_path == NULL ? elf_dynamic_text(file, DT_RPATH) : run_path;
    if (folders != NULL) {
        append_word(list, run_path ? "--enable-new-dtags" : "--disable-new-dtags");
        append_word(list, "-rpath");
        append_word(list, folders);
    }
}

// The words are in a file, since there may be more than a shell takes.
static char *link_command(Pass *pass, const char *output) {
    g_autoptr(GString) list = g_string_new(NULL);
    for (guint i = 1; i < pass->inputs->words->len; i++) {
        const LinkWord *word = &g_array_index(pass->inputs->words, LinkWord, i);
        bool is_archive = word->content != NULL && archive_is(word->content);
        pass->archive = word->path;
        g_autoptr(GBytes) content = is_archive      ? archive_map(word->content, map_object, pass)
                                    : word->content ? map_object("", word->content, pass)
                                                    : NULL;
        g_autofree char *path = content && pass->layout != TAKING_NOTE
                                    ? replay_write(pass->replay, content, is_archive ? ".a" : ".o")
                                    : NULL;
        g_autofree char *text = without_run_path(path ? path : word->word);
        append_word(list, text);
    }
    append_run_path(list, pass->replay->original);
    g_autoptr(GBytes) bytes = g_bytes_new_static(list->str, list->len);
    g_autofree char *list_path = replay_write(pass->replay, bytes, ".words");
    g_autofree char *listed = g_strconcat("@", list_path, NULL);
    const char *linker = g_array_index(pass->inputs->words, LinkWord, 0).word;
    return shell_join((const char *const[]){linker, listed, "--strip-debug", "-o", output, NULL});
}

static void run_script(Pass *pass, const char *script) {
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "/bin/sh");
    g_ptr_array_add(words, "-c");
    g_ptr_array_add(words, (char *)script);
    replay_run(pass->replay, pass->inputs->directory, words, &(LaunchResult){0});
}

// False, and nothing is linked, if it is `demanding` and an object cannot be taken apart.
static bool link_all(Replay *replay, const LinkCall *link, const char *kept, const char *folder,
                     bool demanding) {
    g_autoptr(LinkInputs) inputs = link_inputs_new(replay, link, kept);
    g_autoptr(Objects) objects = objects_new(replay);
    Pass pass = {replay, inputs, objects, TAKING_NOTE, NULL, true};
    g_free(link_command(&pass, ""));
    if (demanding && !pass.is_mapped) {
        return false;
    }
    objects_map(objects);
    g_autoptr(GString) script = g_string_new(NULL);
    for (pass.layout = 1; pass.layout <= LAYOUT_COUNT; pass.layout++) {
        g_autofree char *output = replay_path(replay, "");
        g_autofree char *command = link_command(&pass, output);
        g_autofree char *result = g_strdup_printf("%s/%d", folder, pass.layout);
        g_autofree char *keeping = shell_join((const char *const[]){"mv", output, result, NULL});
        bool waits = pass.layout == LAYOUT_COUNT || pass.layout % g_get_num_processors() == 0;
        g_string_append_printf(script, "%s && %s &%s\n", command, keeping, waits ? " wait" : "");
    }
    run_script(&pass, script->str);
    return true;
}

// The call of a compiler that compiled and linked at once, or NULL.
static const BuildStep *find_driver(const Replay *replay, const LinkCall *link) {
    g_autofree char *text = link_call_output(link);
    g_autofree char *named = build_record_expand(text, replay->build->path);
    g_autofree char *output = g_canonicalize_filename(named, NULL);
    const char *path = file_tree_relative(replay->build->path, output);
    const GPtrArray *steps = build_record(replay->build)->steps;
    for (guint i = steps->len; path != NULL && i-- > 0;) {
        const BuildStep *step = steps->pdata[i];
        if (step->compiles && g_hash_table_contains(step->writes, path)) {
            return step;
        }
    }
    return NULL;
}

void relink_layouts(Replay *replay, const LinkCall *link, const char *folder) {
    g_autofree char *kept = saved_build_path(replay->build->built->saved, "kept", NULL);
    if (link_all(replay, link, kept, folder, true)) {
        return;
    }
    const BuildStep *driver = find_driver(replay, link);
    g_autoptr(BuildRecord) again = NULL;
    g_free(driver ? replay_with_sections(replay, driver, &again) : NULL);
    if (again != NULL && again->links->len > 0) {
        // With the link-time optimiser, the linker that was started first ends last.
        link_all(replay, again->links->pdata[0], replay->folder, folder, false);
    } else {
        link_all(replay, link, kept, folder, false);
    }
}

GBytes *relink_as_built(Replay *replay, const LinkCall *link) {
    g_autofree char *kept = saved_build_path(replay->build->built->saved, "kept", NULL);
    g_autoptr(LinkInputs) inputs = link_inputs_new(replay, link, kept);
    Pass pass = {replay, inputs, NULL, AS_BUILT, NULL, true};
    g_autofree char *output = replay_path(replay, "");
    g_autofree char *command = link_command(&pass, output);
    run_script(&pass, command);
    return replay_read(output);
}
