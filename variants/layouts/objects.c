#include "variants/layouts/objects.h"

#include <string.h>

#include "variants/layouts/object_layout.h"

// A listing is some thirty times as long as its code, and a program's output has a limit.
enum {
    CODE_BYTES_AT_ONCE = 1 << 20,
    FILES_AT_ONCE = 500
};

typedef struct {
    GBytes *content; // or what it was compiled to again
    GPtrArray *map;
} Object;

struct Objects {
    Replay *replay;
    GHashTable *known;   // the builder's, since most objects of a commit are those of the last
    GPtrArray *unlisted; // of those
};

static void object_free(gpointer data) {
    Object *object = data;
    g_bytes_unref(object->content);
    g_ptr_array_unref(object->map);
    g_free(object);
}

Objects *objects_new(Replay *replay) {
    enum {
        MOST_KNOWN = 5000
    };
    Builder *builder = replay->builder;
    if (builder->objects == NULL || g_hash_table_size(builder->objects) > MOST_KNOWN) {
        g_clear_pointer(&builder->objects, g_hash_table_unref);
        builder->objects = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                 (GDestroyNotify)g_bytes_unref, object_free);
    }
    Objects objects = {replay, builder->objects, g_ptr_array_new()};
    return g_memdup2(&objects, sizeof objects);
}

static gboolean is_unlisted(G_GNUC_UNUSED gpointer content, gpointer object, gpointer unlisted) {
    return g_ptr_array_find(unlisted, object, NULL);
}

void objects_free(Objects *objects) {
    g_hash_table_foreach_remove(objects->known, is_unlisted, objects->unlisted);
    g_ptr_array_unref(objects->unlisted);
    g_free(objects);
}

bool object_is_intermediate(GBytes *content) {
    static const char bitcode[] = "BC\xc0\xde";
    g_autoptr(ElfFile) file = elf_file_new(content);
    return file ? elf_has_section(file, ".gnu.lto_")
                : g_bytes_get_size(content) > strlen(bitcode) &&
                      memcmp(g_bytes_get_data(content, NULL), bitcode, strlen(bitcode)) == 0;
}

static bool wrote(const Replay *replay, const BuildStep *step, GBytes *content) {
    bool found = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, step->writes);
    for (gpointer path; !found && g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *absolute = g_build_filename(replay->build->path, path, NULL);
        g_autoptr(GBytes) written = replay_read(absolute);
        found = written != NULL && g_bytes_equal(written, content);
    }
    return found;
}

static GBytes *compile_with_sections(Replay *replay, GBytes *content) {
    const GPtrArray *steps = build_record(replay->build)->steps;
    for (guint i = steps->len; i-- > 0;) {
        const BuildStep *step = steps->pdata[i];
        if (step->compiles && wrote(replay, step, content)) {
            g_autofree char *path = replay_with_sections(replay, step, NULL);
            return path ? replay_read(path) : NULL;
        }
    }
    return NULL;
}

static ElfFile *open_object(GBytes *content) {
    g_autoptr(ElfFile) file = content ? elf_file_new(content) : NULL;
    guint machine = file ? file->header.e_machine : EM_NONE;
    bool is_known = machine == EM_X86_64 || machine == EM_AARCH64 || machine == EM_PPC64;
    return is_known && file->header.e_type == ET_REL ? g_steal_pointer(&file) : NULL;
}

bool objects_add(Objects *objects, GBytes *content) {
    g_autoptr(ElfFile) file =
        g_hash_table_contains(objects->known, content) ? NULL : open_object(content);
    if (file == NULL) {
        return true;
    }
    Object *object = g_new(Object, 1);
    *object = (Object){g_bytes_ref(content), code_map_new(file)};
    CodeNeed need = code_map_need(object->map, file);
    g_autoptr(GBytes) again =
        need == CODE_NEEDS_SECTIONS ? compile_with_sections(objects->replay, content) : NULL;
    g_autoptr(ElfFile) in_sections = open_object(again);
    if (in_sections != NULL) {
        object_free(object);
        object = g_new(Object, 1);
        *object = (Object){g_bytes_ref(again), code_map_new(in_sections)};
        need = MIN(code_map_need(object->map, in_sections), CODE_NEEDS_LISTING);
    }
    g_hash_table_insert(objects->known, g_bytes_ref(content), object);
    if (need != CODE_IS_MAPPED) {
        g_ptr_array_add(objects->unlisted, object);
    }
    return need != CODE_NEEDS_SECTIONS;
}

static size_t code_bytes(const ElfFile *file) {
    size_t bytes = 0;
    for (size_t i = 0; i < file->header.e_shnum; i++) {
        bytes += elf_section_is_text(file, i) ? file->sections[i].sh_size : 0;
    }
    return bytes;
}

// An object that is not listed is still moved, as a whole.
static void list_some(Objects *objects) {
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)elf_file_free);
    g_ptr_array_add(words, g_strdup("env"));
    g_ptr_array_add(words, g_strdup("LC_ALL=C"));
    for (const char *const *word = code_map_lister; *word != NULL; word++) {
        g_ptr_array_add(words, g_strdup(*word));
    }
    guint first = words->len;
    for (size_t bytes = 0;
         files->len < MIN(objects->unlisted->len, FILES_AT_ONCE) && bytes < CODE_BYTES_AT_ONCE;) {
        const Object *object = objects->unlisted->pdata[files->len];
        g_ptr_array_add(files, elf_file_new(object->content));
        g_ptr_array_add(words, replay_write(objects->replay, object->content, ".o"));
        bytes += code_bytes(files->pdata[files->len - 1]);
    }
    LaunchResult result;
    const char *at = replay_run(objects->replay, objects->replay->folder, words, &result)
                         ? result.out->str
                         : NULL;
    for (guint i = 0; at != NULL && i < files->len; i++) {
        const char *next_path = words->pdata[first + i + 1];
        const char *end = next_path ? strstr(at, next_path) : result.out->str + result.out->len;
        if (end != NULL) {
            code_map_read_listing(((Object *)objects->unlisted->pdata[i])->map, files->pdata[i], at,
                                  end);
        }
        at = end;
    }
    g_ptr_array_remove_range(objects->unlisted, 0, files->len);
}

void objects_map(Objects *objects) {
    while (objects->unlisted->len > 0 && objects->replay->stop == NULL) {
        list_some(objects);
    }
}

GBytes *objects_lay_out(const Objects *objects, GBytes *content, int layout) {
    const Object *object = g_hash_table_lookup(objects->known, content);
    return object ? object_layout_apply(object->content, object->map, layout)
                  : g_bytes_ref(content);
}
