// Exchanges records with a git remote or a shared folder. docs/sync.md says how.
#pragma once

#include "store/store.h"
#include "variants/git/repo.h"

#define SYNC_ERROR (g_quark_from_static_string("paceline-sync-error"))

// Everything is borrowed.
typedef struct {
    const char *target;    // the name of a remote, a git URL, a git repository or a folder
    const char *directory; // where a relative path starts; NULL: the current folder
    Repo *repo;            // may be NULL if the target is a folder
    bool push;             // false: only receive
    bool full;             // read all the peer's files again, and send whatever they lack
} SyncRequest;

typedef struct {
    int runs;
    int acceptances;
    int retractions;
} SyncCounts;

typedef struct {
    char *peer; // the target as it may be shown, without credentials
    SyncCounts received;
    SyncCounts sent;
    GPtrArray *warnings; // a sentence for each file or record that was skipped
} SyncResult;

// `store` must be open for writing. `result` starts zeroed and is filled even on failure, when
// what was received until then stays. No message holds a URL's credentials.
bool sync_store(Store *store, const SyncRequest *request, SyncResult *result, GError **error);
void sync_result_clear(SyncResult *result);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SyncResult, sync_result_clear)
