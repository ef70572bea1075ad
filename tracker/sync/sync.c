#include "tracker/sync/sync.h"

#include "runners/interrupt.h"
#include "store/peers.h"
#include "tracker/sync/sync_peer.h"

#include <string.h>

enum {
    FILE_TARGET_BYTES = 2 << 20, // a file is closed once it is this large
    BATCH_BYTES = 8 << 20,       // merged in one transaction, as are so many files
    BATCH_FILES = 500,
    FRAME_BYTES = 128, // enough for the first and last lines of a file
};

typedef struct {
    Store *store;
    Peer *peer;
    SyncResult *result;
    GHashTable *skipped; // names of the files that were already warned of
} Sync;

static void count_record(SyncCounts *counts, const Record *record) {
    counts->runs += record->run != NULL;
    counts->acceptances += record->acceptance != NULL;
    counts->retractions += record->retraction != NULL;
}

static bool end_transaction(Store *store, bool succeeded, GError **error) {
    succeeded = succeeded && store_commit(store, error);
    store_rollback(store);
    return succeeded;
}

static void skip_file(Sync *sync, const PeerFile *file, const GError *damage) {
    g_hash_table_add(sync->skipped, g_strdup(file->name));
    g_ptr_array_add(sync->result->warnings, g_strconcat("skipped ", damage->message, NULL));
}

static bool receive_record(const Record *record, void *data, GError **error) {
    Sync *sync = data;
    bool added = false;
    if (!peer_receive(sync->store, sync->peer->key, record, &added, error)) {
        return false;
    }
    if (added) {
        count_record(&sync->result->received, record);
    }
    return true;
}

static bool receive_batch(Sync *sync, PeerFile *const *files, guint count, GError **error) {
    g_autofree PeerContent *contents = g_new0(PeerContent, count);
    SyncCounts before = sync->result->received;
    bool going = interrupt_check(error) &&
                 sync->peer->ops->read(sync->peer, files, count, contents, error) &&
                 store_begin(sync->store, error);
    for (guint i = 0; i < count; i++) {
        g_autoptr(RecordSet) records = contents[i].records;
        g_autoptr(GError) damage = contents[i].damage;
        if (damage) {
            skip_file(sync, files[i], damage);
        } else if (going) {
            going = record_set_each(records, receive_record, sync, error) &&
                    peer_note_file(sync->store, sync->peer->key, files[i]->name, error);
        }
    }
    if (!end_transaction(sync->store, going, error)) {
        sync->result->received = before;
        return false;
    }
    return true;
}

// Names start with the time, so labels that git does not know arrive in their first order.
static int compare_files(const void *left, const void *right) {
    return strcmp((*(PeerFile *const *)left)->name, (*(PeerFile *const *)right)->name);
}

static bool receive_files(Sync *sync, GPtrArray *wanted, GError **error) {
    g_ptr_array_sort(wanted, compare_files);
    PeerFile *const *files = (PeerFile *const *)wanted->pdata;
    for (guint start = 0, end = 1; start < wanted->len; start = end++) {
        int64_t bytes = files[start]->size;
        for (; end < wanted->len && end - start < BATCH_FILES; end++) {
            bytes += files[end]->size;
            if (bytes > BATCH_BYTES) {
                break;
            }
        }
        if (!receive_batch(sync, files + start, end - start, error)) {
            return false;
        }
    }
    return true;
}

// If the peer has lost a file, as when its folder or ref was deleted, what it holds is learned
// afresh, and the push that follows restores the rest.
static GHashTable *load_known_files(Sync *sync, const GPtrArray *files, GError **error) {
    g_autoptr(GHashTable) known = peer_known_files(sync->store, sync->peer->key, error);
    guint still_there = 0;
    for (guint i = 0; known && i < files->len; i++) {
        still_there += g_hash_table_contains(known, ((PeerFile *)files->pdata[i])->name);
    }
    if (known && still_there < g_hash_table_size(known)) {
        g_hash_table_remove_all(known);
        if (!peer_forget(sync->store, sync->peer->key, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&known);
}

static bool pull(Sync *sync, GError **error) {
    Peer *peer = sync->peer;
    g_autofree char *last_state = NULL;
    g_autofree char *state = peer->ops->look(peer, error);
    if (!state || !peer_get_state(sync->store, peer->key, &last_state, error)) {
        return false;
    }
    if (g_strcmp0(state, last_state) == 0) {
        return true;
    }
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(peer_file_free);
    g_autoptr(GHashTable) known =
        peer->ops->list(peer, files, error) ? load_known_files(sync, files, error) : NULL;
    if (!known) {
        return false;
    }
    g_autoptr(GPtrArray) wanted = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        PeerFile *file = files->pdata[i];
        g_autoptr(GError) damage = NULL;
        if (g_hash_table_contains(known, file->name) ||
            g_hash_table_contains(sync->skipped, file->name)) {
            continue;
        }
        if (peer->ops->find_size) {
            peer->ops->find_size(peer, file);
        }
        if (record_file_check_size(file->name, file->size, &damage)) {
            g_ptr_array_add(wanted, file);
        } else {
            skip_file(sync, file, damage);
        }
    }
    // A skipped file is tried again next time: it may have been mended, or paceline upgraded.
    return receive_files(sync, wanted, error) &&
           peer_set_state(sync->store, peer->key,
                          g_hash_table_size(sync->skipped) == 0 ? state : NULL, error);
}

typedef struct {
    Sync *sync;
    GString *lines; // the records of the next file
    GPtrArray *names;
    SyncCounts counts;
} Outbox;

static char *new_file_name(void) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y%m%dT%H%M%S%f");
    g_autofree char *unique = record_id_new();
    return g_strdup_printf("%s-%.16s" RECORD_FILE_SUFFIX, time, unique);
}

static bool close_file(Outbox *outbox, GError **error) {
    if (outbox->lines->len == 0) {
        return true;
    }
    g_autoptr(GString) content = record_file_begin();
    g_string_append_len(content, outbox->lines->str, (gssize)outbox->lines->len);
    g_string_truncate(outbox->lines, 0);
    record_file_end(content);
    Peer *peer = outbox->sync->peer;
    g_autofree char *name = new_file_name();
    char *name_there = peer->ops->add(peer, name, content, error);
    if (name_there) {
        g_ptr_array_add(outbox->names, name_there);
    }
    return name_there && interrupt_check(error);
}

static bool send_record(const Record *record, void *data, GError **error) {
    Outbox *outbox = data;
    g_autoptr(GString) line = g_string_new(NULL);
    record_file_append(line, record);
    g_autoptr(GError) too_large = NULL;
    if (!record_file_check_size(record_id(record), (int64_t)line->len + FRAME_BYTES, &too_large)) {
        g_ptr_array_add(outbox->sync->result->warnings,
                        g_strconcat("did not send run ", too_large->message, NULL));
        return true;
    }
    if (outbox->lines->len + line->len > FILE_TARGET_BYTES && !close_file(outbox, error)) {
        return false;
    }
    g_string_append_len(outbox->lines, line->str, (gssize)line->len);
    count_record(&outbox->counts, record);
    return true;
}

static bool note_sent(Sync *sync, const GPtrArray *names, int64_t position, GError **error) {
    const char *key = sync->peer->key;
    bool going = store_begin(sync->store, error);
    for (guint i = 0; going && i < names->len; i++) {
        going = peer_note_file(sync->store, key, names->pdata[i], error);
    }
    going = going && peer_note_sent(sync->store, key, position, error) &&
            (names->len == 0 || peer_set_state(sync->store, key, NULL, error));
    return end_transaction(sync->store, going, error);
}

// If it is cut short, the same records go again next time, and merging ignores the repeats.
static bool push(Sync *sync, GError **error) {
    Peer *peer = sync->peer;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) lines = g_string_new(NULL);
    Outbox outbox = {.sync = sync, .lines = lines, .names = names};
    int64_t position = 0;
    if (!peer_each_unsent(sync->store, peer->key, send_record, &outbox, &position, error) ||
        !close_file(&outbox, error) ||
        (names->len > 0 && peer->ops->publish && !peer->ops->publish(peer, error))) {
        return false;
    }
    sync->result->sent = outbox.counts;
    // Pulling again takes what others pushed meanwhile, and leaves the next sync nothing to list.
    return position == 0 ||
           (note_sent(sync, names, position, error) && (names->len == 0 || pull(sync, error)));
}

bool sync_store(Store *store, const SyncRequest *request, SyncResult *result, GError **error) {
    result->peer = peer_hide_credentials(request->target);
    result->warnings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) failure = NULL;
    g_autoptr(Peer) peer = peer_open(request, &failure);
    g_autoptr(GHashTable) skipped = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Sync sync = {.store = store, .peer = peer, .result = result, .skipped = skipped};
    if (peer && (!request->full || peer_forget(store, peer->key, &failure)) &&
        pull(&sync, &failure) && (!request->push || push(&sync, &failure))) {
        return true;
    }
    g_autofree char *message = peer_hide_credentials(failure->message);
    g_set_error_literal(error, failure->domain, failure->code, message);
    return false;
}

void sync_result_clear(SyncResult *result) {
    g_free(result->peer);
    g_clear_pointer(&result->warnings, g_ptr_array_unref);
}
