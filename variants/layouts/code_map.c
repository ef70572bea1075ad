#include "variants/layouts/code_map.h"

#include <stdlib.h>
#include <string.h>

#define SECTION_TITLE "\nDisassembly of section "

enum {
    LONGEST_INSTRUCTION = 15,
    UNLIKELY_BY_LUCK = 1000
};

const char *const code_map_lister[] = {"objdump", "-d", "-z", "-w", "--insn-width=15", NULL};

static void section_map_free(gpointer data) {
    SectionMap *section = data;
    if (section != NULL) {
        g_array_unref(section->pieces);
        g_array_unref(section->references);
        g_array_unref(section->functions);
        g_free(section);
    }
}

// Of two names for one function, always the same comes first.
static int compare_pieces(const void *left, const void *right) {
    const Piece *one = left;
    const Piece *other = right;
    return one->start != other->start ? (one->start > other->start) - (one->start < other->start)
                                      : (one->hash > other->hash) - (one->hash < other->hash);
}

static void finish_section(SectionMap *section) {
    GArray *functions = section->functions;
    g_array_sort(functions, compare_pieces);
    for (guint i = functions->len; i-- > 1;) {
        if (g_array_index(functions, Piece, i).start ==
            g_array_index(functions, Piece, i - 1).start) {
            g_array_remove_index(functions, i);
        }
    }
    if (functions->len == 0 || g_array_index(functions, Piece, 0).start > 0) {
        g_array_prepend_vals(functions, &(Piece){0, 0}, 1);
    }
    g_array_append_vals(section->pieces, functions->data, 1);
}

// The number in a name such as `solve.constprop.3` changes with the code around it.
static guint name_hash(const char *name) {
    g_autofree char *plain = g_strndup(name, strcspn(name, "."));
    guint hash = g_str_hash(plain) * 0x9e3779b1U;
    return hash ^ (hash >> 15);
}

GPtrArray *code_map_new(const ElfFile *file) {
    GPtrArray *map = g_ptr_array_new_with_free_func(section_map_free);
    g_ptr_array_set_size(map, file->header.e_shnum);
    for (size_t i = 0; i < map->len; i++) {
        if (elf_section_is_text(file, i)) {
            SectionMap section = {g_array_new(FALSE, FALSE, sizeof(Piece)),
                                  g_array_new(FALSE, FALSE, sizeof(Reference)),
                                  g_array_new(FALSE, FALSE, sizeof(Piece))};
            map->pdata[i] = g_memdup2(&section, sizeof section);
        }
    }
    for (size_t i = 0; i < file->symbol_count; i++) {
        const Elf64_Sym *symbol = &file->symbols[i];
        SectionMap *section = symbol->st_shndx < map->len ? map->pdata[symbol->st_shndx] : NULL;
        if (section != NULL && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC &&
            symbol->st_value < file->sections[symbol->st_shndx].sh_size) {
            g_array_append_vals(
                section->functions,
                &(Piece){symbol->st_value, name_hash(elf_symbol_name(file, symbol))}, 1);
        }
    }
    for (size_t i = 0; i < map->len; i++) {
        if (map->pdata[i] != NULL) {
            finish_section(map->pdata[i]);
        }
    }
    return map;
}

// As under -falign-functions=64.
static bool all_ask_for(const SectionMap *section, guint64 alignment) {
    double odds = 1;
    for (guint i = 1; i < section->functions->len; i++) {
        odds *= g_array_index(section->functions, Piece, i).start % alignment == 0
                    ? (double)alignment / USUAL_ALIGNMENT
                    : 0;
        odds = MIN(odds, UNLIKELY_BY_LUCK);
    }
    return odds >= UNLIKELY_BY_LUCK;
}

static CodeNeed section_need(const GPtrArray *map, const ElfFile *file, size_t number) {
    const SectionMap *section = map->pdata[number];
    guint64 alignment = file->sections[number].sh_addralign;
    // Only compilers leave a comment, and other code may measure its own distances.
    if (section == NULL || section->functions->len < 2 || !elf_has_section(file, ".comment")) {
        return CODE_IS_MAPPED;
    }
    return file->header.e_machine == EM_X86_64 &&
                   (alignment <= USUAL_ALIGNMENT || all_ask_for(section, alignment))
               ? CODE_NEEDS_LISTING
               : CODE_NEEDS_SECTIONS;
}

CodeNeed code_map_need(const GPtrArray *map, const ElfFile *file) {
    CodeNeed need = CODE_IS_MAPPED;
    for (size_t i = 0; i < map->len; i++) {
        CodeNeed own = section_need(map, file, i);
        need = MAX(need, own);
    }
    return need;
}

guint pieces_find(const GArray *pieces, gint64 offset) {
    guint low = 0;
    for (guint high = pieces->len; high - low > 1;) {
        guint middle = (low + high) / 2;
        *((gint64)g_array_index(pieces, Piece, middle).start <= offset ? &low : &high) = middle;
    }
    return low;
}

typedef struct {
    SectionMap *section;
    const guint8 *code;
    guint64 size;
    bool *is_relocated; // for each byte
    bool *is_tied;      // for each function: to the one before it
} Scan;

typedef struct {
    guint64 start;
    guint64 end;
    char text[96]; // its start, which is enough for all but the name of a target
} Instruction;

// As in "  1f:\te8 00 00 00 00 \tcall   24 <f+0x24>".
static bool read_instruction(const char *line, const char *line_end, Instruction *instruction) {
    char *rest = NULL;
    instruction->start = instruction->end = g_ascii_strtoull(line, &rest, 16);
    const char *text = rest < line_end && g_str_has_prefix(rest, ":\t")
                           ? memchr(rest + 2, '\t', line_end - rest - 2)
                           : NULL;
    for (const char *byte = rest + 2; text != NULL && byte < text && g_ascii_isxdigit(*byte);
         byte += 3) {
        instruction->end++;
    }
    if (text != NULL) {
        g_snprintf(instruction->text, sizeof instruction->text, "%.*s", (int)(line_end - text - 1),
                   text + 1);
    }
    return text != NULL;
}

static void tie(const Scan *scan, guint64 one, guint64 other) {
    guint last = pieces_find(scan->section->functions, (gint64)MAX(one, other));
    for (guint i = pieces_find(scan->section->functions, (gint64)MIN(one, other)) + 1; i <= last;
         i++) {
        scan->is_tied[i] = true;
    }
}

static void note_target(const Scan *scan, const Instruction *instruction) {
    const char *name = strstr(instruction->text, " <");
    const char *number = name;
    while (number != NULL && number > instruction->text && g_ascii_isxdigit(number[-1])) {
        number--;
    }
    bool is_relocated = memchr(scan->is_relocated + instruction->start, true,
                               instruction->end - instruction->start) != NULL;
    guint64 target = number != name ? g_ascii_strtoull(number, NULL, 16) : instruction->start;
    const GArray *functions = scan->section->functions;
    if (is_relocated || pieces_find(functions, (gint64)target) ==
                            pieces_find(functions, (gint64)instruction->start)) {
        return;
    }
    gint32 distance = (gint32)(target - instruction->end);
    for (guint64 field = instruction->start + 1; field + sizeof distance <= instruction->end;
         field++) {
        if (memcmp(scan->code + field, &distance, sizeof distance) == 0) {
            g_array_append_vals(scan->section->references, &(Reference){field, target}, 1);
            return;
        }
    }
    // A short jump reaches no further than it does.
    tie(scan, instruction->start, target);
}

static bool is_filler(const char *text) {
    return strstr(text, "nop") != NULL || g_str_has_prefix(text, "xchg   %ax,%ax") ||
           g_str_has_prefix(text, "int3");
}

// A call that ends a function is one that does not return.
static bool ends_function(const char *text) {
    return strstr(text, "ret") || strstr(text, "jmp") || strstr(text, "call") ||
           strstr(text, "ud2") || strstr(text, "hlt");
}

// False unless the instructions cover the section, and every function starts with one.
static bool scan_listing(const Scan *scan, const char *line, const char *end) {
    const GArray *functions = scan->section->functions;
    guint64 reached = 0;
    guint next = 1;
    bool runs_on = false;
    for (const char *line_end;
         reached < scan->size && (line_end = memchr(line, '\n', end - line)) != NULL;
         line = line_end + 1) {
        Instruction instruction;
        if (!read_instruction(line, line_end, &instruction)) {
            continue;
        }
        if (instruction.start != reached || instruction.end > scan->size ||
            instruction.end > reached + LONGEST_INSTRUCTION ||
            strstr(instruction.text, "(bad)") != NULL ||
            strstr(instruction.text, ".byte") != NULL) {
            return false;
        }
        if (next < functions->len && g_array_index(functions, Piece, next).start == reached) {
            scan->is_tied[next++] |= runs_on;
            runs_on = false;
        }
        note_target(scan, &instruction);
        instruction.text[strcspn(instruction.text, "<")] = '\0';
        runs_on = is_filler(instruction.text) ? runs_on : !ends_function(instruction.text);
        reached = instruction.end;
    }
    return reached == scan->size && next == functions->len;
}

static void take_apart(SectionMap *section, const ElfFile *file, size_t number, const char *listing,
                       const char *end) {
    const Elf64_Shdr *header = &file->sections[number];
    g_autofree bool *is_relocated = g_new0(bool, header->sh_size);
    g_autofree bool *is_tied = g_new0(bool, section->functions->len);
    for (size_t i = 0, count = 0; i < file->header.e_shnum; i++) {
        const Elf64_Rela *relocations = elf_relocations(file, i, &count);
        for (size_t j = 0; file->sections[i].sh_info == number && j < count; j++) {
            is_relocated[MIN(relocations[j].r_offset, header->sh_size - 1)] = true;
        }
    }
    Scan scan = {section, file->bytes->data + header->sh_offset, header->sh_size, is_relocated,
                 is_tied};
    if (!scan_listing(&scan, listing, end)) {
        g_array_set_size(section->references, 0);
        return;
    }
    for (guint i = 1; i < section->functions->len; i++) {
        const Piece *function = &g_array_index(section->functions, Piece, i);
        if (!is_tied[i] && function->start % MAX(header->sh_addralign, 1) == 0) {
            g_array_append_vals(section->pieces, function, 1);
        }
    }
}

void code_map_read_listing(GPtrArray *map, const ElfFile *file, const char *listing,
                           const char *end) {
    for (size_t i = 0; i < map->len; i++) {
        if (map->pdata[i] == NULL || file->sections[i].sh_size == 0) {
            continue;
        }
        // They are listed in their order, and two may have one name.
        g_autofree char *title = g_strconcat(SECTION_TITLE, elf_section_name(file, i), ":\n", NULL);
        listing = memmem(listing, end - listing, title, strlen(title));
        if (listing == NULL) {
            return;
        }
        listing += strlen(title);
        if (section_need(map, file, i) == CODE_NEEDS_LISTING) {
            take_apart(map->pdata[i], file, i, listing, end);
        }
    }
}
