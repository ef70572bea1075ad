#include "base/files/file_kind.h"

#include <fcntl.h>
#include <glib.h>
#include <string.h>
#include <unistd.h>

// Names and extensions are in lower case, with a space on both sides. The first match counts.
static const struct {
    FileKind kind;
    const char *names;
    const char *extensions;
} kinds[] = {
    {FILE_KIND_MAKEFILE, " makefile gnumakefile make.inc makefile.inc ", " mk mak make "},
    {FILE_KIND_BUILD_SCRIPT,
     " cmakelists.txt cmakepresets.json meson.build meson.options meson_options.txt configure "
     "cargo.toml fpm.toml go.mod sconstruct sconscript ",
     " cmake ac am m4 ninja bazel bzl "},
    {FILE_KIND_HEADER, "", " h hh hpp hxx h++ cuh inc inl ipp tpp tcc "},
    {FILE_KIND_CODE, "",
     " c cc cpp cxx c++ cppm ixx cu cuf hip cl ispc f for ftn f77 f90 f95 f03 f08 fpp fypp s asm "
     "rs go zig chpl java jl py pyx sh bash "},
    {FILE_KIND_REPORT, " paceline.yaml paceline.yml ",
     " log out err csv tsv json jsonl xml html md svg png pdf xlsx db db-wal db-shm swp "},
};

static bool is_listed(const char *list, const char *word) {
    g_autofree char *spaced = g_strconcat(" ", word, " ", NULL);
    return strchr(word, ' ') == NULL && strstr(list, spaced) != NULL;
}

FileKind file_kind_of(const char *path) {
    const char *slash = strrchr(path, '/');
    g_autofree char *name = g_ascii_strdown(slash ? slash + 1 : path, -1);
    const char *dot = strrchr(name, '.');
    // Editors' lock files, such as .#main.c, are hidden.
    for (size_t i = 0; name[0] != '.' && i < G_N_ELEMENTS(kinds); i++) {
        if (is_listed(kinds[i].names, name) || (dot && is_listed(kinds[i].extensions, dot + 1))) {
            return kinds[i].kind;
        }
    }
    // One for a platform, such as Makefile.intel or Make.Linux, but not a backup.
    bool is_makefile = (g_str_has_prefix(name, "makefile.") || g_str_has_prefix(name, "make.")) &&
                       dot != NULL && !is_listed(" bak old orig rej txt ", dot + 1) &&
                       !g_str_has_suffix(name, "~");
    return is_makefile ? FILE_KIND_MAKEFILE : FILE_KIND_OTHER;
}

bool file_kind_is_source(const char *path) {
    FileKind kind = file_kind_of(path);
    return kind != FILE_KIND_REPORT && kind != FILE_KIND_OTHER;
}

static bool starts_with(const char *path, const char *magic) {
    char start[32] = {0};
    size_t length = MIN(strlen(magic), sizeof start);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0) {
        return false;
    }
    bool whole = read(file, start, length) == (ssize_t)length;
    close(file);
    return whole && memcmp(start, magic, length) == 0;
}

bool file_kind_is_script(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && starts_with(path, "#!");
}

bool file_kind_is_compiled(const char *path) {
    if (file_kind_is_source(path)) {
        return false;
    }
    // By name too, since they may come from another system.
    const char *dot = strrchr(path, '.');
    if (dot != NULL && is_listed(" o a so lo la mod smod gch pch exe ", dot + 1)) {
        return true;
    }
    return starts_with(path, "\177ELF") || starts_with(path, "\xcf\xfa\xed\xfe"); // or Mach-O
}

bool file_kind_is_bookkeeping(const char *path) {
    static const char *const patterns[] = {"*.d",
                                           "*.Po",
                                           "*.Plo",
                                           "*.Tpo",
                                           "*.dep",
                                           "*.log",
                                           ".dep*",
                                           ".ninja_*",
                                           "*depend*.make",
                                           "*depend*.internal",
                                           "Makefile.cmake",
                                           "Makefile2",
                                           "CMakeCache.txt",
                                           "progress.*",
                                           "count.txt",
                                           "config.status"};
    const char *slash = strrchr(path, '/');
    bool found = false;
    for (size_t i = 0; !found && i < G_N_ELEMENTS(patterns); i++) {
        found = g_pattern_match_simple(patterns[i], slash ? slash + 1 : path);
    }
    return found;
}

bool file_kind_is_lfs_pointer(const char *path) {
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
           starts_with(path, "version https://git-lfs.");
}
