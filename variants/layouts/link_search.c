#include "variants/layouts/link_search.h"

#include <string.h>

#include "base/files/file_tree.h"
#include "variants/layouts/elf_file.h"
#include "variants/layouts/relink.h"

static GBytes *code_of(GBytes *content) {
    g_autoptr(ElfFile) file = content ? elf_file_new(content) : NULL;
    GByteArray *code = g_byte_array_new();
    for (size_t i = 0; file != NULL && i < file->header.e_shnum; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        const char *name = elf_section_name(file, i);
        if (section->sh_type == SHT_PROGBITS &&
            (g_str_equal(name, ".text") || g_str_equal(name, ".rodata") ||
             g_str_equal(name, ".data"))) {
            g_byte_array_append(code, file->bytes->data + section->sh_offset,
                                (guint)section->sh_size);
        }
    }
    return g_byte_array_free_to_bytes(code);
}

static GBytes *read_output(const Replay *replay, const char *path) {
    g_autofree char *saved = saved_build_path(replay->build->built->saved, "outputs", path);
    return replay_read(saved);
}

static bool only_linkers_wrote(const BuildRecord *record, const char *path) {
    bool only = true;
    for (guint i = 0; only && i < record->steps->len; i++) {
        const BuildStep *step = record->steps->pdata[i];
        only = step->compiles || !g_hash_table_contains(step->writes, path) ||
               g_str_has_suffix(step->program, "/rm");
    }
    return only;
}

static char *output_of(const Replay *replay, const LinkCall *link) {
    g_autofree char *text = link_call_output(link);
    g_autofree char *named = build_record_expand(text, replay->build->path);
    g_autofree char *output = g_canonicalize_filename(named, NULL);
    return g_strdup(file_tree_relative(replay->build->path, output));
}

const LinkCall *link_search(Replay *replay, const char *path) {
    const BuildRecord *record = build_record(replay->build);
    g_autoptr(GBytes) code = code_of(replay->original);
    g_autoptr(GHashTable) origins = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(origins, g_strdup(path));
    build_record_add_origins(record, origins);
    g_autofree char *name = g_path_get_basename(path);
    // First the link of that very path, then those of that name, then any that went into it.
    for (int nearness = 0; g_bytes_get_size(code) > 0 && nearness < 3; nearness++) {
        for (guint i = record->links->len; i-- > 0;) {
            const LinkCall *link = record->links->pdata[i];
            g_autofree char *output = output_of(replay, link);
            bool is_near =
                output != NULL && (nearness == 0   ? g_str_equal(output, path)
                                   : nearness == 1 ? g_str_has_suffix(output, name)
                                                   : g_hash_table_contains(origins, output));
            if (!is_near || !g_hash_table_add(seen, g_strdup(output))) {
                continue;
            }
            g_autoptr(GBytes) linked =
                only_linkers_wrote(record, output) ? read_output(replay, output) : NULL;
            linked = linked ? linked : relink_as_built(replay, link);
            g_autoptr(GBytes) linked_code = code_of(linked);
            if (g_bytes_equal(code, linked_code)) {
                return link;
            }
        }
    }
    return NULL;
}
