#include "variants/layouts/object_layout.h"

#include <string.h>

enum {
    LINE_BYTES = 64,
    PAGE_BYTES = 4096,
    TRAP = 0xcc,
    FIELD_BYTES = 4
};

typedef struct {
    ElfFile *file;
    const GPtrArray *map;
    GPtrArray *shifts;        // for each section of text, a gint64 for each piece
    GHashTable *table_starts; // the set of places in data that code refers to
} Move;

static guint64 align_up(guint64 offset, guint64 alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

// Of its source, since the object itself may be a temporary file.
static guint page_hash(const ElfFile *file, int layout) {
    const char *name = "";
    for (size_t i = 0; *name == '\0' && i < file->symbol_count; i++) {
        name = ELF64_ST_TYPE(file->symbols[i].st_info) == STT_FILE
                   ? elf_symbol_name(file, &file->symbols[i])
                   : "";
    }
    const char *slash = strrchr(name, '/');
    guint hash = (g_str_hash(slash ? slash + 1 : name) + (guint)layout * 0x85ebca6bU) * 0x9e3779b1U;
    return (hash ^ (hash >> 13)) * 0xc2b2ae35U >> 16;
}

static gint64 shift_at(const Move *move, size_t section, gint64 offset) {
    const gint64 *shifts = section < move->shifts->len ? move->shifts->pdata[section] : NULL;
    return shifts ? shifts[pieces_find(((const SectionMap *)move->map->pdata[section])->pieces,
                                       offset)]
                  : 0;
}

// A loop that straddles two pages can be a quarter slower, and would do so in one layout of one
// side. So a short piece stays within a page, and a long one gets a place in it that its name
// decides. `start` counts from the start of a page.
static guint64 place_in_page(guint64 start, guint64 size, guint64 line, guint key) {
    guint64 in_line = start % line;
    if (size > PAGE_BYTES / 2) {
        guint64 place = (key * 0x9e3779b1U >> 16) % (PAGE_BYTES / line) * line + in_line;
        return start + (place - start) % PAGE_BYTES;
    }
    return start % PAGE_BYTES + size > PAGE_BYTES ? align_up(start, PAGE_BYTES) + in_line : start;
}

// What keeps a short section within a page, wherever the linker puts it.
static guint64 alignment_within_page(guint64 size) {
    return size <= PAGE_BYTES / 4 ? 1U << g_bit_storage(size - 1) : 1;
}

// Appends the section's new content to `added`, which will follow the file's old bytes.
static void place_section(const Move *move, size_t number, int layout, GByteArray *added) {
    const SectionMap *section = move->map->pdata[number];
    Elf64_Shdr *header = &move->file->sections[number];
    guint64 step = MAX(header->sh_addralign, USUAL_ALIGNMENT);
    guint64 line = MAX(step, LINE_BYTES);
    bool starts_object = g_str_equal(elf_section_name(move->file, number), ".text") &&
                         !(header->sh_flags & SHF_GROUP);
    bool has_pages = starts_object || section->pieces->len > 1;
    guint64 end =
        starts_object ? page_hash(move->file, layout) % (PAGE_BYTES / LINE_BYTES) * LINE_BYTES : 0;
    gint64 *shifts = move->shifts->pdata[number] = g_new(gint64, section->pieces->len);
    guint base = added->len;
    for (guint i = 0; i < section->pieces->len; i++) {
        const Piece *piece = &g_array_index(section->pieces, Piece, i);
        guint64 size =
            (i + 1 < section->pieces->len ? piece[1].start : header->sh_size) - piece->start;
        guint64 start =
            align_up(end, line) + step * ((piece->hash + (guint)layout) % (line / step));
        start = has_pages ? place_in_page(start, size, line, piece->hash + (guint)layout) : start;
        guint filled = added->len;
        g_byte_array_set_size(added, base + (guint)start);
        if (added->len > filled) {
            memset(added->data + filled, TRAP, added->len - filled);
        }
        g_byte_array_append(added, move->file->bytes->data + header->sh_offset + piece->start,
                            (guint)size);
        shifts[i] = (gint64)(start - piece->start);
        end = start + size;
    }
    for (guint i = 0; i < section->references->len; i++) {
        const Reference *reference = &g_array_index(section->references, Reference, i);
        gint64 own = shift_at(move, number, (gint64)reference->field);
        guint8 *field = added->data + base + reference->field + own;
        gint32 distance = 0;
        memcpy(&distance, field, sizeof distance);
        distance += (gint32)(shift_at(move, number, (gint64)reference->target) - own);
        memcpy(field, &distance, sizeof distance);
    }
    header->sh_offset = move->file->bytes->len + base;
    header->sh_size = end;
    header->sh_addralign = MAX(line, has_pages ? PAGE_BYTES : alignment_within_page(end));
}

static bool is_relative(const ElfFile *file, const Elf64_Rela *relocation) {
    guint64 type = ELF64_R_TYPE(relocation->r_info);
    return file->header.e_machine == EM_X86_64 &&
           (type == R_X86_64_PC32 || type == R_X86_64_PLT32 || type == R_X86_64_PC64);
}

static const Elf64_Sym *symbol_of(const ElfFile *file, const Elf64_Rela *relocation) {
    return &file->symbols[MIN(ELF64_R_SYM(relocation->r_info), file->symbol_count - 1)];
}

static gpointer place_key(size_t section, gint64 offset) {
    return GSIZE_TO_POINTER(section << 32 | (guint32)offset);
}

static void find_table_starts(const Move *move) {
    const ElfFile *file = move->file;
    for (size_t i = 0, count = 0; i < file->header.e_shnum; i++) {
        const Elf64_Rela *relocations = elf_relocations(file, i, &count);
        for (size_t j = 0;
             j < count && (file->sections[file->sections[i].sh_info].sh_flags & SHF_EXECINSTR);
             j++) {
            const Elf64_Sym *symbol = symbol_of(file, &relocations[j]);
            gint64 offset = (gint64)symbol->st_value + relocations[j].r_addend +
                            (is_relative(file, &relocations[j]) ? FIELD_BYTES : 0);
            g_hash_table_add(move->table_starts, place_key(symbol->st_shndx, offset));
        }
    }
}

// An addend is not quite the place that is meant. In code a distance counts from the end of its
// field, and in a table of jumps from the start of that table.
static void move_relocations(const Move *move, size_t number) {
    const ElfFile *file = move->file;
    size_t count = 0;
    Elf64_Rela *relocations = elf_relocations(file, number, &count);
    size_t section = file->sections[number].sh_info;
    guint64 table = 0;
    for (size_t i = 0; i < count; i++) {
        Elf64_Rela *relocation = &relocations[i];
        bool goes_on = i > 0 && table != G_MAXUINT64 &&
                       relocation->r_offset - relocation[-1].r_offset <= 2 * (guint64)FIELD_BYTES;
        table = g_hash_table_contains(move->table_starts,
                                      place_key(section, (gint64)relocation->r_offset))
                    ? relocation->r_offset
                : goes_on ? table
                          : G_MAXUINT64;
        gint64 bias = (file->sections[section].sh_flags & SHF_EXECINSTR) ? FIELD_BYTES
                      : table != G_MAXUINT64 ? (gint64)(table - relocation->r_offset)
                                             : 0;
        const Elf64_Sym *symbol = symbol_of(file, relocation);
        if (ELF64_ST_TYPE(symbol->st_info) == STT_SECTION) {
            relocation->r_addend +=
                shift_at(move, symbol->st_shndx,
                         relocation->r_addend + (is_relative(file, relocation) ? bias : 0));
        }
    }
    for (size_t i = 0; i < count; i++) {
        relocations[i].r_offset += shift_at(move, section, (gint64)relocations[i].r_offset);
    }
}

GBytes *object_layout_apply(GBytes *object, const GPtrArray *map, int layout) {
    g_autoptr(ElfFile) file = elf_file_new(object);
    if (file == NULL || file->symbol_count == 0) {
        return g_bytes_ref(object);
    }
    g_autoptr(GPtrArray) shifts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) table_starts = g_hash_table_new(NULL, NULL);
    g_autoptr(GByteArray) added = g_byte_array_new();
    g_ptr_array_set_size(shifts, (gint)map->len);
    Move move = {file, map, shifts, table_starts};
    find_table_starts(&move);
    for (size_t i = 0; i < map->len; i++) {
        if (map->pdata[i] != NULL && file->sections[i].sh_size > 0 &&
            file->sections[i].sh_addralign <= PAGE_BYTES) {
            place_section(&move, i, layout, added);
        }
    }
    for (size_t i = 0; i < map->len; i++) {
        move_relocations(&move, i);
    }
    for (size_t i = 0; i < file->symbol_count; i++) {
        Elf64_Sym *symbol = &file->symbols[i];
        symbol->st_value += ELF64_ST_TYPE(symbol->st_info) != STT_SECTION
                                ? shift_at(&move, symbol->st_shndx, (gint64)symbol->st_value)
                                : 0;
    }
    g_byte_array_append(file->bytes, added->data, added->len);
    return g_bytes_new(file->bytes->data, file->bytes->len);
}
