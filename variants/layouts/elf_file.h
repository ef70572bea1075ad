// The sections and symbols of a 64-bit ELF file of this machine's byte order.
#pragma once

#include <elf.h>
#include <glib.h>
#include <stdbool.h>

typedef struct {
    GByteArray *bytes; // a copy, so that the tables below are aligned and may be changed
    Elf64_Ehdr header;
    Elf64_Shdr *sections; // each lies within the bytes
    Elf64_Sym *symbols;
    size_t symbol_count;
    size_t symbol_section;
} ElfFile;

// NULL if it is anything else, or damaged.
ElfFile *elf_file_new(GBytes *bytes);
void elf_file_free(ElfFile *file);

const char *elf_section_name(const ElfFile *file, size_t section);
const char *elf_symbol_name(const ElfFile *file, const Elf64_Sym *symbol);
bool elf_has_section(const ElfFile *file, const char *prefix);
// The text of the first dynamic entry with this tag, such as DT_RUNPATH; or NULL.
const char *elf_dynamic_text(const ElfFile *file, Elf64_Sxword tag);

// Whether the section holds functions that the linker is free to place.
bool elf_section_is_text(const ElfFile *file, size_t section);
// The relocations that a section holds; none unless it is of that type.
Elf64_Rela *elf_relocations(const ElfFile *file, size_t section, size_t *count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)
