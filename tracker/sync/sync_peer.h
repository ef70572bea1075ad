// A place that holds record files. Files there are only ever added. Private to sync.
#pragma once

#include "store/record_file.h"
#include "tracker/sync/sync.h"

typedef struct {
    char *name;   // unique at the peer
    char *object; // what a git remote calls its content; NULL in a folder
    int64_t size;
} PeerFile;

// A record file that was read: its records, or why it must be skipped.
typedef struct {
    RecordSet *records;
    GError *damage;
} PeerContent;

typedef struct Peer Peer;

typedef struct {
    // A text that changes whenever the files do. It costs little however many there are.
    char *(*look)(Peer *peer, GError **error);
    // Appends the PeerFiles as of the last look.
    bool (*list)(Peer *peer, GPtrArray *files, GError **error);
    void (*find_size)(Peer *peer, PeerFile *file); // NULL if `list` gives sizes
    bool (*read)(Peer *peer, PeerFile *const *files, guint count, PeerContent *contents,
                 GError **error);
    // Takes a new file, which may not be there until `publish`. Returns its name at the peer.
    char *(*add)(Peer *peer, const char *name, const GString *content, GError **error);
    bool (*publish)(Peer *peer, GError **error); // NULL if `add` is enough
    void (*free)(Peer *peer);
} PeerOps;

// The first member of each kind of peer.
struct Peer {
    const PeerOps *ops;
    char *key; // names the place in the store's bookkeeping; a hash, so that it holds no secret
};

Peer *sync_folder_new(const char *path);
// `remote` is a remote's name, a URL or an absolute path, and `url` is where that leads.
Peer *sync_git_new(Repo *repo, const char *remote, const char *url);

// Decides which kind of peer the request means.
Peer *peer_open(const SyncRequest *request, GError **error);
void peer_init(Peer *peer, const PeerOps *ops, const char *location);
void peer_free(Peer *peer);

void peer_files_add(GPtrArray *files, const char *name, const char *object, int64_t size);
void peer_file_free(void *file);

// `text` without the user, password and query of any URL in it.
char *peer_hide_credentials(const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Peer, peer_free)
