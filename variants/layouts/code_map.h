// Where the code of an object file can be taken apart: its functions, and what ties them together.
#pragma once

#include "variants/layouts/elf_file.h"

// What a function gets unless its source or the flags ask for more.
#define USUAL_ALIGNMENT 16

// One function, or several that must stay together, up to the start of the next piece.
typedef struct {
    guint64 start;
    guint hash; // of the first function's name
} Piece;

// A distance of 32 bits that the assembler worked out, so that no relocation shows it.
typedef struct {
    guint64 field;
    guint64 target;
} Reference;

typedef struct {
    GArray *pieces; // in order, from 0; never empty
    GArray *references;
    GArray *functions; // a Piece for each; more than one means that it is worth taking apart
} SectionMap;

// A SectionMap for each section, or NULL where that is no text. Each is one piece at first.
GPtrArray *code_map_new(const ElfFile *file);

typedef enum {
    CODE_IS_MAPPED,
    CODE_NEEDS_LISTING,
    // It does not show which function asked for its alignment, or is not of x86-64.
    CODE_NEEDS_SECTIONS,
} CodeNeed;

CodeNeed code_map_need(const GPtrArray *map, const ElfFile *file);

// The words of a command that lists the object files whose paths are put behind them.
extern const char *const code_map_lister[];
// Takes the sections apart, as far as this part of that command's output shows it to be safe.
void code_map_read_listing(GPtrArray *map, const ElfFile *file, const char *listing,
                           const char *end);

// The position of the piece that holds an offset.
guint pieces_find(const GArray *pieces, gint64 offset);
