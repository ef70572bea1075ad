#include "variants/builds/outside_files.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "variants/builds/build_record.h"
#include "variants/cache/digests.h"

#include <string.h>
#include <unistd.h>

#define STAMP_FOUND "found:" // followed by a program's name: where PATH leads for it
#define ABSENT "absent"

static bool is_under_any(const char *path, const char *const *folders) {
    bool found = false;
    for (; !found && *folders != NULL; folders++) {
        found = file_tree_relative(*folders, path) != NULL;
    }
    return found;
}

// A package gives its files the same times on every machine, and others whenever they change.
static bool is_packaged(const char *path) {
    static const char *const folders[] = {"/usr",   "/bin",   "/sbin", "/lib",
                                          "/lib32", "/lib64", NULL};
    return is_under_any(path, folders) && file_tree_relative("/usr/local", path) == NULL;
}

// These change from job to job, and say nothing about what is built.
static bool is_ignored(const char *path, const Surroundings *around) {
    static const char *const folders[] = {"/proc",
                                          "/sys",
                                          "/dev",
                                          "/run",
                                          "/var/run",
                                          "/etc/ld.so.cache",
                                          "/etc/passwd",
                                          "/etc/group",
                                          "/etc/hosts",
                                          "/etc/hostname",
                                          "/etc/resolv.conf",
                                          "/etc/machine-id",
                                          "/etc/mtab",
                                          NULL};
    const char *ccache = g_environ_getenv((char **)around->envp, "CCACHE_DIR");
    bool is_memory_disk =
        g_str_has_prefix(path, "/dev/shm/") || g_str_has_prefix(path, "/run/media/");
    return (is_under_any(path, folders) && !is_memory_disk) ||
           file_tree_relative(around->cache, path) ||
           (around->git_directory && file_tree_relative(around->git_directory, path)) ||
           (ccache && *ccache && file_tree_relative(ccache, path)) || strstr(path, "/ccache/") ||
           strstr(path, "/.ccache/") || strstr(path, "/__pycache__") ||
           g_str_equal(path, g_get_tmp_dir());
}

bool outside_file_may_be_input(const char *path, const Surroundings *around) {
    static const char *const folders[] = {"/etc", "/var/lib", "/var/cache", "/var/spool", NULL};
    return !is_ignored(path, around) && !is_packaged(path) && !is_under_any(path, folders) &&
           strrchr(path, '/')[1] != '.' && strstr(path, "/.cache/") == NULL &&
           strstr(path, "/.config/") == NULL && g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static char *listing_state(const char *path) {
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    guint64 sum = 0;
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        guint64 hash = g_str_hash(name);
        sum += g_str_equal(name, "__pycache__") ? 0 : hash * hash + hash;
    }
    return g_strdup_printf("folder %" G_GINT64_MODIFIER "x", sum);
}

// Without reading it.
static char *quick_state(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0) {
        return g_strdup(ABSENT);
    }
    if (!S_ISREG(status.st_mode)) {
        return S_ISDIR(status.st_mode) ? listing_state(path) : g_strdup("special");
    }
    g_autofree char *real = is_packaged(path) ? realpath(path, NULL) : NULL;
    return real && is_packaged(real) ? g_strdup_printf("packaged %jd %jd", (intmax_t)status.st_size,
                                                       (intmax_t)file_tree_time_ns(&status))
                                     : file_tree_signature(&status);
}

// A signature is followed by "=" and a digest, so that a file which was only written again counts
// as it was.
static char *whole_state(const char *cache, const char *path) {
    g_autofree char *state = quick_state(path);
    g_autofree char *digest = g_ascii_isdigit(*state) ? digests_of_file(cache, path) : NULL;
    return g_strconcat(state, digest ? "=" : NULL, digest, NULL);
}

bool outside_file_unchanged(const char *cache, const char *path, const char *state) {
    g_autofree char *now = quick_state(path);
    size_t length = strcspn(state, "=");
    if (strlen(now) == length && strncmp(now, state, length) == 0) {
        return true;
    }
    g_autofree char *digest =
        state[length] != '\0' && g_ascii_isdigit(*now) ? digests_of_file(cache, path) : NULL;
    return digest != NULL && g_str_equal(digest, state + length + 1);
}

// A shell looks for a program without opening anything, so the search is made again.
static char *find_on_path(const char *name, const Surroundings *around) {
    const char *search = g_environ_getenv((char **)around->envp, "PATH");
    g_auto(GStrv) folders = g_strsplit(search ? search : "", ":", -1);
    for (GStrv folder = folders; *folder != NULL; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (**folder == '/' && !file_tree_relative(around->cache, path) &&
            access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            return realpath(path, NULL);
        }
    }
    return g_strdup(ABSENT);
}

typedef enum {
    USE_READ = 1,
    USE_WRITTEN = 2,
    USE_APPENDED = 4,
    USE_STARTED = 8,
    USE_COMPILED = 16
} Use;

static void add_uses(const Invocation *invocation, const BuildStep *step, GHashTable *uses) {
    for (guint i = 0; i < invocation->accesses->len; i++) {
        const Access *access = &g_array_index(invocation->accesses, Access, i);
        if (*access->path != '/' || access->kind == ACCESS_LOOK) {
            continue;
        }
        unsigned use = access->kind == ACCESS_WRITE    ? USE_WRITTEN
                       : access->kind == ACCESS_APPEND ? USE_APPENDED
                                                       : USE_READ;
        // The first is the program itself.
        use |= step == NULL || !step->compiles ? 0 : i == 0 ? USE_STARTED : USE_COMPILED;
        g_hash_table_insert(
            uses, (char *)access->path,
            GUINT_TO_POINTER(use | GPOINTER_TO_UINT(g_hash_table_lookup(uses, access->path))));
    }
}

static void record_file(const char *path, unsigned use, int64_t started_ns,
                        const Surroundings *around, GHashTable *stamp) {
    if (use & (USE_WRITTEN | USE_APPENDED)) {
        if ((use & USE_WRITTEN) && g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
            g_hash_table_insert(stamp, g_strconcat(STAMP_MADE, path, NULL),
                                whole_state(around->cache, path));
        }
        return;
    }
    char *state = whole_state(around->cache, path);
    const char *digest = strchr(state, '=');
    // A program that is no part of a compiler's call belongs to the machine, as a compiler does.
    if (digest != NULL && !(use & USE_STARTED) && outside_file_may_be_input(path, around) &&
        ((use & USE_COMPILED) || !file_kind_is_compiled(path))) {
        g_hash_table_insert(stamp, g_strconcat(STAMP_INPUT, path, NULL), g_strdup(digest + 1));
    }
    struct stat status;
    if (digest != NULL && stat(path, &status) == 0 &&
        status.st_ctim.tv_sec * INT64_C(1000000000) + status.st_ctim.tv_nsec > started_ns) {
        g_free(state);
        state = g_strdup("changed while it was used");
    }
    g_hash_table_insert(stamp, g_strconcat(STAMP_READ, path, NULL), state);
}

void outside_files_record(const Trace *trace, GHashTable *steps, int64_t started_ns,
                          const Surroundings *around, GHashTable *stamp) {
    g_autoptr(GHashTable) uses = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < trace->invocations->len; i++) {
        const Invocation *invocation = trace->invocations->pdata[i];
        add_uses(invocation, steps ? g_hash_table_lookup(steps, invocation) : NULL, uses);
        g_autofree char *key = g_strconcat(STAMP_FOUND, invocation_name(invocation), NULL);
        if (!g_hash_table_contains(stamp, key) &&
            !file_tree_relative(around->cache, invocation->program)) {
            g_hash_table_insert(stamp, g_steal_pointer(&key),
                                find_on_path(invocation_name(invocation), around));
        }
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, uses);
    for (gpointer path, use; g_hash_table_iter_next(&each, &path, &use);) {
        if (!is_ignored(path, around)) {
            record_file(path, GPOINTER_TO_UINT(use), started_ns, around, stamp);
        }
    }
}

bool outside_files_own_key(const char *key) {
    return g_str_has_prefix(key, STAMP_READ) || g_str_has_prefix(key, STAMP_MADE) ||
           g_str_has_prefix(key, STAMP_INPUT) || g_str_has_prefix(key, STAMP_FOUND);
}

const char *outside_files_changed(GHashTable *stamp, const Surroundings *around) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, stamp);
    for (gpointer key, state; g_hash_table_iter_next(&each, &key, &state);) {
        bool same = true;
        if (g_str_has_prefix(key, STAMP_READ) || g_str_has_prefix(key, STAMP_MADE)) {
            same = outside_file_unchanged(around->cache, strchr(key, ':') + 1, state);
        } else if (g_str_has_prefix(key, STAMP_FOUND)) {
            g_autofree char *found = find_on_path(strchr(key, ':') + 1, around);
            same = g_strcmp0(found, state) == 0;
        }
        if (!same) {
            return strchr(key, ':') + 1;
        }
    }
    return NULL;
}

const char *outside_files_made(GHashTable *stamp, const char *path) {
    g_autofree char *key = g_strconcat(STAMP_MADE, path, NULL);
    const char *state = stamp ? g_hash_table_lookup(stamp, key) : NULL;
    if (state == NULL && stamp != NULL) {
        // As libx.so leads to libx.so.1.
        g_autofree char *real = realpath(path, NULL);
        return real != NULL && !g_str_equal(real, path) ? outside_files_made(stamp, real) : NULL;
    }
    return state;
}
