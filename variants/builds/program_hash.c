// A hash by which to tell whether two builds made the same program.
//
// Equal programs from two checkouts are not equal files: debug information, the build id and
// __FILE__ hold the checkout's path. So only what is loaded counts, with that path blanked.
#include "variants/builds/build.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "variants/builds/builder_private.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    GChecksum *sum;
    const char *checkout;
} Hasher;

static void add_bytes(const Hasher *hasher, const char *bytes, size_t size) {
    const char *end = bytes + size;
    size_t length = strlen(hasher->checkout);
    for (const char *at; (at = memmem(bytes, end - bytes, hasher->checkout, length)) != NULL;) {
        g_checksum_update(hasher->sum, (const guchar *)bytes, at - bytes);
        bytes = at + length;
    }
    g_checksum_update(hasher->sum, (const guchar *)bytes, end - bytes);
}

// False unless it is a 64-bit ELF file with a table of sections.
static bool add_loaded_sections(const Hasher *hasher, const char *bytes, size_t size) {
    Elf64_Ehdr header;
    if (size < sizeof header) {
        return false;
    }
    memcpy(&header, bytes, sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_shnum == 0 || header.e_shoff > size ||
        header.e_shnum * sizeof(Elf64_Shdr) > size - header.e_shoff) {
        return false;
    }
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, bytes + header.e_shoff + i * sizeof section, sizeof section);
        if (!(section.sh_flags & SHF_ALLOC) || section.sh_type == SHT_NOTE) {
            continue;
        }
        g_checksum_update(hasher->sum, (const guchar *)&section.sh_size, sizeof section.sh_size);
        if (section.sh_type != SHT_NOBITS && section.sh_offset <= size &&
            section.sh_size <= size - section.sh_offset) {
            add_bytes(hasher, bytes + section.sh_offset, section.sh_size);
        }
    }
    return true;
}

static bool add_file(const Hasher *hasher, const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    const char *bytes = file ? g_mapped_file_get_contents(file) : NULL;
    if (bytes != NULL && !add_loaded_sections(hasher, bytes, g_mapped_file_get_length(file))) {
        add_bytes(hasher, bytes, g_mapped_file_get_length(file));
    }
    return file != NULL;
}

static bool add_if_shared_library(const FileVisit *file, void *hasher) {
    if (S_ISREG(file->status->st_mode) &&
        (g_str_has_suffix(file->relative, ".so") || strstr(file->relative, ".so.") != NULL)) {
        add_file(hasher, file->path);
    }
    return true;
}

// The entry's own name is the part of the path that differs, however the cache is reached.
static char *place_of(const Build *build) {
    g_autofree char *entry_path = g_path_get_dirname(build->path);
    return build->built ? g_path_get_basename(entry_path) : g_strdup(build->path);
}

char *build_file_hash(const Build *build, const char *path) {
    g_autofree char *place = place_of(build);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    return add_file(&(Hasher){sum, place}, path) ? g_strdup(g_checksum_get_string(sum)) : NULL;
}

char *build_program_hash(const Build *build, const char *path) {
    g_autofree char *named = g_canonicalize_filename(path, build->directory);
    g_autofree char *file = realpath(named, NULL);
    g_autofree char *root = realpath(build->path, NULL);
    if (file == NULL || root == NULL || file_tree_relative(root, file) == NULL ||
        !g_file_test(file, G_FILE_TEST_IS_REGULAR) || !file_kind_is_compiled(file)) {
        return NULL;
    }
    g_autofree char *place = place_of(build);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    Hasher hasher = {sum, place};
    if (!add_file(&hasher, file)) {
        return NULL;
    }
    // One small driver may load libraries that do differ.
    if (build->built != NULL) {
        file_tree_walk(root, add_if_shared_library, &hasher);
    }
    return g_strdup(g_checksum_get_string(sum));
}
