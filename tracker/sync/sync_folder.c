// A folder as a peer. Files appear in it by rename under unique names, so nothing needs a lock.
#include "tracker/sync/sync_peer.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    Peer peer;
    char *path;
    GString *names; // as of the last look, each followed by a NUL
} Folder;

static void *fail(const Folder *folder, const char *action, GError **error) {
    g_set_error(error, SYNC_ERROR, 0, "%s: cannot %s the folder: %s; check the path and its mount",
                folder->path, action, g_strerror(errno));
    return NULL;
}

// A folder's time of change is too coarse to trust, so this sums a hash of each name.
static char *folder_look(Peer *peer, GError **error) {
    Folder *folder = (Folder *)peer;
    g_string_truncate(folder->names, 0);
    DIR *listing = opendir(folder->path);
    if (!listing) {
        return errno == ENOENT ? g_strdup("") : fail(folder, "read", error);
    }
    guint64 sum = 0;
    errno = 0;
    for (const struct dirent *entry; (entry = readdir(listing)); errno = 0) {
        const char *name = entry->d_name;
        if (*name != '.' && g_str_has_suffix(name, RECORD_FILE_SUFFIX)) {
            g_string_append_len(folder->names, name, (gssize)strlen(name) + 1);
            sum += g_str_hash(name);
        }
    }
    char *state = errno == 0 ? g_strdup_printf("%zu:%" G_GUINT64_FORMAT, folder->names->len, sum)
                             : fail(folder, "read", error);
    closedir(listing);
    return state;
}

static bool folder_list(Peer *peer, GPtrArray *files, GError **error G_GNUC_UNUSED) {
    const GString *names = ((Folder *)peer)->names;
    for (const char *name = names->str; name < names->str + names->len; name += strlen(name) + 1) {
        peer_files_add(files, name, NULL, 0);
    }
    return true;
}

static void folder_find_size(Peer *peer, PeerFile *file) {
    g_autofree char *path = g_build_filename(((Folder *)peer)->path, file->name, NULL);
    struct stat status;
    file->size = stat(path, &status) == 0 ? status.st_size : 0;
}

static bool folder_read(Peer *peer, PeerFile *const *files, guint count, PeerContent *contents,
                        GError **error G_GNUC_UNUSED) {
    for (guint i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(((Folder *)peer)->path, files[i]->name, NULL);
        contents[i].records = record_file_read(path, &contents[i].damage);
    }
    return true;
}

static char *folder_add(Peer *peer, const char *name, const GString *content, GError **error) {
    Folder *folder = (Folder *)peer;
    if (g_mkdir_with_parents(folder->path, 0777) != 0) {
        return fail(folder, "create", error);
    }
    g_autofree char *path = g_build_filename(folder->path, name, NULL);
    return record_file_save(path, content, error) ? g_strdup(name) : NULL;
}

static void folder_free(Peer *peer) {
    Folder *folder = (Folder *)peer;
    g_string_free(folder->names, true);
    g_free(folder->path);
    g_free(folder);
}

Peer *sync_folder_new(const char *path) {
    static const PeerOps ops = {.look = folder_look,
                                .list = folder_list,
                                .find_size = folder_find_size,
                                .read = folder_read,
                                .add = folder_add,
                                .free = folder_free};
    Folder *folder = g_new(Folder, 1);
    *folder = (Folder){.path = g_strdup(path), .names = g_string_new(NULL)};
    peer_init(&folder->peer, &ops, path);
    return &folder->peer;
}
