#include "variants/cache/digests.h"

#include "base/files/file_tree.h"
#include "runners/interrupt.h"
#include "variants/cache/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    BLOCK_BYTES = 1 << 16,
    WORTH_REMEMBERING_BYTES = 1 << 20
};

char *digests_recall(const char *cache, const char *name, const char *signature) {
    g_autoptr(CacheEntry) entry = cache_entry_used_ns(cache, CACHE_DIGESTS, name)
                                      ? cache_entry_open(cache, CACHE_DIGESTS, name, NULL, NULL)
                                      : NULL;
    g_autoptr(GHashTable) known = entry ? cache_entry_read_stamp(entry) : NULL;
    return known ? g_strdup(g_hash_table_lookup(known, signature)) : NULL;
}

void digests_remember(const char *cache, const char *name, const char *signature,
                      const char *digest) {
    g_autoptr(CacheEntry) entry = cache_entry_open(cache, CACHE_DIGESTS, name, NULL, NULL);
    if (entry != NULL) {
        g_autoptr(GHashTable) stamp = cache_stamp_new();
        g_hash_table_insert(stamp, g_strdup(signature), g_strdup(digest));
        mkdir(cache_entry_content(entry), 0777);
        cache_entry_write_stamp(entry, stamp, NULL);
    }
}

// Blocks of zeros are left out, so that the holes of a sparse file need not be read. MD5 is the
// fastest that GLib has, and nobody forges their own inputs.
static char *read_digest(int file, off_t size) {
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    guchar block[BLOCK_BYTES];
    for (off_t at = 0; at < size; at += BLOCK_BYTES) {
        off_t data = lseek(file, at, SEEK_DATA);
        if (data < 0 && errno == ENXIO) {
            break;
        }
        at = MAX(at, data / BLOCK_BYTES * BLOCK_BYTES);
        ssize_t length = pread(file, block, sizeof block, at);
        if (length < 0 || interrupt_signal() != 0) {
            return NULL;
        }
        if (length > 0 && (block[0] != 0 || memcmp(block, block + 1, (size_t)length - 1) != 0)) {
            g_checksum_update(sum, (const guchar *)&at, sizeof at);
            g_checksum_update(sum, block, length);
        }
    }
    return g_strdup_printf("%s-%jx", g_checksum_get_string(sum), (uintmax_t)size);
}

char *digests_of_file(const char *cache, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    char *digest = NULL;
    if (file >= 0 && fstat(file, &status) == 0) {
        g_autofree char *name = g_strconcat("file ", path, NULL);
        g_autofree char *signature = file_tree_signature(&status);
        bool is_large = status.st_size >= WORTH_REMEMBERING_BYTES;
        digest = is_large ? digests_recall(cache, name, signature) : NULL;
        if (digest == NULL && (digest = read_digest(file, status.st_size)) != NULL && is_large) {
            digests_remember(cache, name, signature, digest);
        }
    }
    if (file >= 0) {
        close(file);
    }
    return digest;
}
