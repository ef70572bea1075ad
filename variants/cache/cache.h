// The cache folder: entries that many processes fill, share and evict.
//
// An entry is CACHE/SECTION/HASH/. Its lock file marks it as ours and carries two locks: the
// writer's, held by one process while it checks or fills the entry, and the users', shared by all
// who rely on it. Nobody waits for users, and a writer waits only for the writer of what it is
// made from, such as a submodule; so there is no deadlock.
// The stamp is written last, and removed first.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef enum {
    CACHE_BUILDS, // what a build made
    CACHE_CHECKOUTS,
    CACHE_SUBMODULES,
    CACHE_SOURCES,
    CACHE_DATA, // this and the rest are outside the limit of size
    CACHE_DIGESTS,
    CACHE_OBJECTS, // what git has fetched for checkouts
    CACHE_SECTION_COUNT,
} CacheSection;

typedef struct CacheEntry CacheEntry;

// $PACELINE_CACHE as an absolute path, else paceline's folder in the XDG cache, made if need be.
char *cache_default_path(void);

// Where the entry for `key`, any text, keeps its content. All on one section have the same length.
char *cache_content_path(const char *cache, CacheSection section, const char *key);

// Told again and again of an entry that another process is slow to fill, and then once with NULL.
typedef struct {
    void (*waiting)(void *data, const char *entry_path);
    void *data;
} CacheWatcher;

// Waits to become the entry's writer, and one of its users. Fails with a RUNNER_ERROR.
// `watcher` may be NULL.
CacheEntry *cache_entry_open(const char *cache, CacheSection section, const char *key,
                             const CacheWatcher *watcher, GError **error);
// The same without waiting: NULL, and no error, if another writer has it.
CacheEntry *cache_entry_try_open(const char *cache, CacheSection section, const char *key,
                                 GError **error);
// When the entry was last opened, since the epoch; 0 if there is none.
int64_t cache_entry_used_ns(const char *cache, CacheSection section, const char *key);
// Lets the next writer in. The entry stays safe from eviction until it is freed.
void cache_entry_end_writing(CacheEntry *entry);
void cache_entry_free(CacheEntry *entry);

// The folder for its content, which the caller makes.
const char *cache_entry_content(const CacheEntry *entry);
// The path of a file beside that folder, such as a log.
char *cache_entry_file(const CacheEntry *entry, const char *name);
// Whether anyone else, in this process or another, relies on it as it is.
bool cache_entry_has_other_users(const CacheEntry *entry);

// A stamp is a table of owned strings that says what a finished entry holds.
GHashTable *cache_stamp_new(void);
// NULL if the entry was never finished.
GHashTable *cache_entry_read_stamp(const CacheEntry *entry);
bool cache_entry_write_stamp(CacheEntry *entry, GHashTable *stamp, GError **error);
// The same for a caller that knows the entry's size, which spares a walk through it.
bool cache_entry_write_sized_stamp(CacheEntry *entry, GHashTable *stamp, int64_t size_bytes,
                                   GError **error);
bool cache_entry_remove_stamp(CacheEntry *entry, GError **error);
// Removes the stamp and the content.
bool cache_entry_clear(CacheEntry *entry, GError **error);

// Removes the least recently used entries that nobody is using, until the rest fit. Generated
// data is slow to make again, so it is outside the limit and goes after a month without use.
void cache_evict(const char *cache, int64_t limit_bytes);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CacheEntry, cache_entry_free)
