#include "variants/layouts/elf_file.h"

#include <string.h>

enum {
    TABLE_ALIGNMENT = 8
};

static bool fits(const ElfFile *file, guint64 offset, guint64 size) {
    return offset <= file->bytes->len && size <= file->bytes->len - offset;
}

static bool section_is_sound(const ElfFile *file, const Elf64_Shdr *section) {
    bool is_table = section->sh_type == SHT_SYMTAB || section->sh_type == SHT_RELA;
    return section->sh_type == SHT_NOBITS ||
           (fits(file, section->sh_offset, section->sh_size) &&
            section->sh_link < file->header.e_shnum &&
            (!is_table || section->sh_offset % TABLE_ALIGNMENT == 0) &&
            (section->sh_type != SHT_RELA || section->sh_info < file->header.e_shnum));
}

ElfFile *elf_file_new(GBytes *bytes) {
    size_t size = g_bytes_get_size(bytes);
    const guint8 *data = g_bytes_get_data(bytes, NULL);
    if (size < sizeof(Elf64_Ehdr) || size > G_MAXINT32 / 2 || memcmp(data, ELFMAG, SELFMAG) != 0 ||
        data[EI_CLASS] != ELFCLASS64 ||
        data[EI_DATA] != (G_BYTE_ORDER == G_LITTLE_ENDIAN ? ELFDATA2LSB : ELFDATA2MSB)) {
        return NULL;
    }
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    file->bytes = g_byte_array_append(g_byte_array_new(), data, (guint)size);
    memcpy(&file->header, data, sizeof file->header);
    const Elf64_Ehdr *header = &file->header;
    if (header->e_shstrndx >= header->e_shnum || header->e_shoff % TABLE_ALIGNMENT != 0 ||
        !fits(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr))) {
        return NULL;
    }
    file->sections = (Elf64_Shdr *)(void *)(file->bytes->data + header->e_shoff);
    for (size_t i = 0; i < header->e_shnum; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        if (!section_is_sound(file, section)) {
            return NULL;
        }
        if (section->sh_type == SHT_SYMTAB) {
            file->symbols = (Elf64_Sym *)(void *)(file->bytes->data + section->sh_offset);
            file->symbol_count = section->sh_size / sizeof(Elf64_Sym);
            file->symbol_section = i;
        }
    }
    return g_steal_pointer(&file);
}

void elf_file_free(ElfFile *file) {
    g_byte_array_unref(file->bytes);
    g_free(file);
}

static const char *text_at(const ElfFile *file, size_t table, size_t offset) {
    const Elf64_Shdr *section = &file->sections[table];
    if (section->sh_type != SHT_STRTAB || offset >= section->sh_size) {
        return "";
    }
    const char *start = (const char *)file->bytes->data + section->sh_offset;
    return start[section->sh_size - 1] == '\0' ? start + offset : "";
}

const char *elf_section_name(const ElfFile *file, size_t section) {
    return text_at(file, file->header.e_shstrndx, file->sections[section].sh_name);
}

const char *elf_symbol_name(const ElfFile *file, const Elf64_Sym *symbol) {
    return text_at(file, file->sections[file->symbol_section].sh_link, symbol->st_name);
}

bool elf_has_section(const ElfFile *file, const char *prefix) {
    bool found = false;
    for (size_t i = 0; !found && i < file->header.e_shnum; i++) {
        found = g_str_has_prefix(elf_section_name(file, i), prefix);
    }
    return found;
}

const char *elf_dynamic_text(const ElfFile *file, Elf64_Sxword tag) {
    for (size_t i = 0; i < file->header.e_shnum; i++) {
        const Elf64_Shdr *section = &file->sections[i];
        for (size_t j = 0;
             section->sh_type == SHT_DYNAMIC && j < section->sh_size / sizeof(Elf64_Dyn); j++) {
            Elf64_Dyn entry;
            memcpy(&entry, file->bytes->data + section->sh_offset + j * sizeof entry, sizeof entry);
            if (entry.d_tag == tag) {
                return text_at(file, section->sh_link, entry.d_un.d_val);
            }
        }
    }
    return NULL;
}

bool elf_section_is_text(const ElfFile *file, size_t section) {
    return section < file->header.e_shnum && file->sections[section].sh_type == SHT_PROGBITS &&
           (file->sections[section].sh_flags & SHF_EXECINSTR) &&
           g_str_has_prefix(elf_section_name(file, section), ".text");
}

Elf64_Rela *elf_relocations(const ElfFile *file, size_t section, size_t *count) {
    const Elf64_Shdr *header = &file->sections[section];
    *count = header->sh_type == SHT_RELA ? header->sh_size / sizeof(Elf64_Rela) : 0;
    return *count > 0 ? (Elf64_Rela *)(void *)(file->bytes->data + header->sh_offset) : NULL;
}
