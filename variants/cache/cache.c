#include "variants/cache/cache.h"

#include "base/files/file_tree.h"
#include "runners/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum {
    HASH_LENGTH = 20,
    WRITER_BYTE = 0,
    USERS_BYTE = 1,
    POLL_US = 20000,
    SILENT_POLLS = 25,
    DATA_LIFETIME_S = 30 * 24 * 3600,
};

static const char *const section_names[] = {"builds", "checkouts", "submodules", "sources",
                                            "data",   "digests",   "objects"};
static const char lock_name[] = "paceline.lock";
static const char stamp_name[] = "stamp";
static const char size_name[] = "size";
static const char content_name[] = "files";

struct CacheEntry {
    char *path;
    char *content;
    int lock;
};

char *cache_default_path(void) {
    const char *chosen = g_getenv("PACELINE_CACHE");
    if (chosen != NULL && *chosen != '\0') {
        return g_canonicalize_filename(chosen, NULL);
    }
    g_autofree char *path = g_build_filename(g_get_user_cache_dir(), "paceline", NULL);
    // It holds copies of sources that others may not be allowed to read.
    g_mkdir_with_parents(path, 0700);
    return g_canonicalize_filename(path, NULL);
}

static char *entry_path(const char *cache, CacheSection section, const char *key) {
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    return g_strdup_printf("%s/%s/%.*s", cache, section_names[section], HASH_LENGTH, hash);
}

char *cache_content_path(const char *cache, CacheSection section, const char *key) {
    g_autofree char *path = entry_path(cache, section, key);
    return g_build_filename(path, content_name, NULL);
}

static CacheEntry *entry_new(const char *path) {
    CacheEntry *entry = g_new(CacheEntry, 1);
    *entry = (CacheEntry){g_strdup(path), g_build_filename(path, content_name, NULL), -1};
    return entry;
}

// These locks belong to an open file, not to a process, so they also tell our own users apart.
static bool set_lock(const CacheEntry *entry, short type, int byte) {
    struct flock range = {.l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(entry->lock, F_OFD_SETLK, &range) == 0;
}

static bool wait_for_lock(const CacheEntry *entry, short type, int byte,
                          const CacheWatcher *watcher, GError **error) {
    bool told = false;
    for (int polls = 0; !set_lock(entry, type, byte); polls++) {
        if (errno != EAGAIN && errno != EACCES && errno != EINTR) {
            g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                        "cannot lock %s: %s; set PACELINE_CACHE to a folder on a local disk",
                        entry->path, g_strerror(errno));
            return false;
        }
        if (!interrupt_check(error)) {
            return false;
        }
        told = polls >= SILENT_POLLS && watcher != NULL && watcher->waiting != NULL;
        if (told) {
            watcher->waiting(watcher->data, entry->path);
        }
        g_usleep(POLL_US);
    }
    if (told) {
        watcher->waiting(watcher->data, NULL);
    }
    return true;
}

// False if the entry was evicted between our opening its lock file and locking it.
static bool lock_is_current(const CacheEntry *entry) {
    g_autofree char *path = cache_entry_file(entry, lock_name);
    struct stat held;
    struct stat named;
    return fstat(entry->lock, &held) == 0 && stat(path, &named) == 0 && held.st_ino == named.st_ino;
}

// Keeps backups, and a scan of the working tree that holds the cache, out of the entry.
static void mark_as_cache(const CacheEntry *entry) {
    static const char *const marks[][2] = {
        {"CACHEDIR.TAG", "Signature: 8a477f597d28d172789f06886806bc55\n"},
        {".gitignore", "*\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++) {
        g_autofree char *path = cache_entry_file(entry, marks[i][0]);
        if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
            g_file_set_contents_full(path, marks[i][1], -1, G_FILE_SET_CONTENTS_NONE, 0666, NULL);
        }
    }
}

// Each build in use holds files open, and a matrix may have hundreds.
static void allow_more_files(int descriptor) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && (rlim_t)descriptor > limit.rlim_cur / 2) {
        limit.rlim_cur = MIN(4 * limit.rlim_cur, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static CacheEntry *open_entry(const char *cache, CacheSection section, const char *key, bool waits,
                              const CacheWatcher *watcher, GError **error) {
    g_autofree char *path = entry_path(cache, section, key);
    while (interrupt_check(error)) {
        g_autoptr(CacheEntry) entry = entry_new(path);
        g_autofree char *lock_path = cache_entry_file(entry, lock_name);
        bool made = g_mkdir_with_parents(path, 0777) == 0;
        entry->lock = made ? open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666) : -1;
        if (entry->lock < 0 && made && errno == ENOENT) {
            continue;
        }
        if (entry->lock < 0) {
            g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                        "cannot write to the cache %s: %s; set PACELINE_CACHE to another folder",
                        cache, g_strerror(errno));
            return NULL;
        }
        allow_more_files(entry->lock);
        if (!waits && !set_lock(entry, F_WRLCK, WRITER_BYTE) &&
            (errno == EAGAIN || errno == EACCES)) {
            return NULL;
        }
        if (!wait_for_lock(entry, F_WRLCK, WRITER_BYTE, watcher, error) ||
            !wait_for_lock(entry, F_RDLCK, USERS_BYTE, watcher, error)) {
            return NULL;
        }
        if (lock_is_current(entry)) {
            futimens(entry->lock, NULL);
            mark_as_cache(entry);
            return g_steal_pointer(&entry);
        }
    }
    return NULL;
}

CacheEntry *cache_entry_open(const char *cache, CacheSection section, const char *key,
                             const CacheWatcher *watcher, GError **error) {
    return open_entry(cache, section, key, true, watcher, error);
}

CacheEntry *cache_entry_try_open(const char *cache, CacheSection section, const char *key,
                                 GError **error) {
    return open_entry(cache, section, key, false, NULL, error);
}

int64_t cache_entry_used_ns(const char *cache, CacheSection section, const char *key) {
    g_autofree char *path = entry_path(cache, section, key);
    g_autofree char *lock_path = g_build_filename(path, lock_name, NULL);
    struct stat lock;
    return stat(lock_path, &lock) == 0 ? file_tree_time_ns(&lock) : 0;
}

void cache_entry_end_writing(CacheEntry *entry) {
    set_lock(entry, F_UNLCK, WRITER_BYTE);
}

void cache_entry_free(CacheEntry *entry) {
    if (entry == NULL) {
        return;
    }
    if (entry->lock >= 0) {
        close(entry->lock);
    }
    g_free(entry->path);
    g_free(entry->content);
    g_free(entry);
}

const char *cache_entry_content(const CacheEntry *entry) {
    return entry->content;
}

char *cache_entry_file(const CacheEntry *entry, const char *name) {
    return g_build_filename(entry->path, name, NULL);
}

bool cache_entry_has_other_users(const CacheEntry *entry) {
    struct flock range = {
        .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = USERS_BYTE, .l_len = 1};
    return fcntl(entry->lock, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

GHashTable *cache_stamp_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

// On disk, keys and values in turn, each ended by a NUL.
GHashTable *cache_entry_read_stamp(const CacheEntry *entry) {
    g_autofree char *path = cache_entry_file(entry, stamp_name);
    g_autofree char *text = NULL;
    gsize length = 0;
    if (!g_file_test(entry->content, G_FILE_TEST_IS_DIR) ||
        !g_file_get_contents(path, &text, &length, NULL)) {
        return NULL;
    }
    GHashTable *stamp = cache_stamp_new();
    for (const char *key = text; key + strlen(key) + 1 < text + length;) {
        const char *value = key + strlen(key) + 1;
        g_hash_table_insert(stamp, g_strdup(key), g_strdup(value));
        key = MIN(value + strlen(value) + 1, text + length);
    }
    return stamp;
}

static void append_pair(void *key, void *value, void *text) {
    g_string_append_len(text, key, (gssize)strlen(key) + 1);
    g_string_append_len(text, value, (gssize)strlen(value) + 1);
}

static bool write_file(const CacheEntry *entry, const char *name, const GString *text,
                       GError **error) {
    g_autofree char *path = cache_entry_file(entry, name);
    g_autoptr(GError) failure = NULL;
    if (!g_file_set_contents_full(
            path, text->str, (gssize)text->len,
            G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0666, &failure)) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                    "cannot write to the cache: %s; free some space, or set PACELINE_CACHE",
                    failure->message);
        return false;
    }
    return true;
}

bool cache_entry_write_stamp(CacheEntry *entry, GHashTable *stamp, GError **error) {
    return cache_entry_write_sized_stamp(entry, stamp, file_tree_size_bytes(entry->path), error);
}

bool cache_entry_write_sized_stamp(CacheEntry *entry, GHashTable *stamp, int64_t size_bytes,
                                   GError **error) {
    g_autoptr(GString) size = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(size, "%jd\n", (intmax_t)size_bytes);
    g_hash_table_foreach(stamp, append_pair, text);
    return write_file(entry, size_name, size, error) && write_file(entry, stamp_name, text, error);
}

bool cache_entry_remove_stamp(CacheEntry *entry, GError **error) {
    g_autofree char *stamp = cache_entry_file(entry, stamp_name);
    g_autofree char *size = cache_entry_file(entry, size_name);
    return file_tree_remove(stamp, error) && file_tree_remove(size, error);
}

bool cache_entry_clear(CacheEntry *entry, GError **error) {
    return cache_entry_remove_stamp(entry, error) && file_tree_remove(entry->content, error);
}

static bool evict_entry(const char *path) {
    g_autoptr(CacheEntry) entry = entry_new(path);
    g_autofree char *lock_path = cache_entry_file(entry, lock_name);
    entry->lock = open(lock_path, O_RDWR | O_CLOEXEC);
    if (entry->lock < 0 || !set_lock(entry, F_WRLCK, WRITER_BYTE) ||
        !set_lock(entry, F_WRLCK, USERS_BYTE) || !lock_is_current(entry) ||
        !cache_entry_clear(entry, NULL)) {
        return false;
    }
    // The lock file goes last: once it is gone, another process may start to fill the folder.
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        if (!g_str_equal(name, lock_name)) {
            g_autofree char *file = cache_entry_file(entry, name);
            file_tree_remove(file, NULL);
        }
    }
    unlink(lock_path);
    g_clear_pointer(&entry, cache_entry_free);
    rmdir(path);
    return true;
}

typedef struct {
    char *path;
    int64_t used_ns;
} Candidate;

static void candidate_clear(void *candidate) {
    g_free(((Candidate *)candidate)->path);
}

static int newest_first(const void *one, const void *other) {
    int64_t difference = ((const Candidate *)other)->used_ns - ((const Candidate *)one)->used_ns;
    return (difference > 0) - (difference < 0);
}

// Only a real folder with a name like ours and our lock file in it is an entry.
static void list_section(const char *cache, CacheSection section, GArray *candidates) {
    g_autofree char *section_path = g_build_filename(cache, section_names[section], NULL);
    g_autoptr(GDir) folder = g_dir_open(section_path, 0, NULL);
    for (const char *name; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *path = g_build_filename(section_path, name, NULL);
        g_autofree char *lock_path = g_build_filename(path, lock_name, NULL);
        struct stat lock;
        if (strlen(name) == HASH_LENGTH && strspn(name, "0123456789abcdef") == HASH_LENGTH &&
            !g_file_test(path, G_FILE_TEST_IS_SYMLINK) && lstat(lock_path, &lock) == 0) {
            Candidate candidate = {g_steal_pointer(&path), file_tree_time_ns(&lock)};
            g_array_append_val(candidates, candidate);
        }
    }
}

static int64_t entry_size_bytes(const char *path) {
    g_autofree char *size_path = g_build_filename(path, size_name, NULL);
    g_autofree char *text = NULL;
    int64_t size = 0;
    bool known = g_file_get_contents(size_path, &text, NULL, NULL) &&
                 g_ascii_string_to_signed(g_strchomp(text), 10, 0, 1LL << 50, &size, NULL);
    return known ? size : file_tree_size_bytes(path);
}

static GArray *list_sections(const char *cache, CacheSection first, CacheSection end) {
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    for (CacheSection section = first; section < end; section++) {
        list_section(cache, section, candidates);
    }
    g_array_sort(candidates, newest_first);
    return candidates;
}

void cache_evict(const char *cache, int64_t limit_bytes) {
    g_autoptr(GArray) builds = list_sections(cache, CACHE_BUILDS, CACHE_DATA);
    g_autofree int64_t *sizes = g_new(int64_t, builds->len);
    int64_t total = 0;
    for (guint i = 0; i < builds->len; i++) {
        sizes[i] = entry_size_bytes(g_array_index(builds, Candidate, i).path);
        total += sizes[i];
    }
    for (guint i = builds->len; i > 0 && total > limit_bytes; i--) {
        total -= evict_entry(g_array_index(builds, Candidate, i - 1).path) ? sizes[i - 1] : 0;
    }
    g_autoptr(GArray) data = list_sections(cache, CACHE_DATA, CACHE_SECTION_COUNT);
    for (guint i = 0; i < data->len; i++) {
        const Candidate *candidate = &g_array_index(data, Candidate, i);
        if (time(NULL) - candidate->used_ns / 1000000000 > DATA_LIFETIME_S) {
            evict_entry(candidate->path);
        }
    }
}
