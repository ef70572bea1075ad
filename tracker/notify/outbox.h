// Messages that could not be delivered, one file each, until the next `notify`.
//
// A file names its destination by an environment variable or a digest, never by its URL.
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define OUTBOX_KEEP_DAYS 7

typedef struct {
    char *id;          // the `webhook-id`
    char *destination; // opaque: see Hook
    char *body;
    int64_t time_us;
    char *path; // NULL until it is in an outbox
    int lock;   // a descriptor, while this process has the sole right to send it; else -1
} OutboxMessage;

// The outbox that belongs to a store.
char *outbox_directory(const char *store_path);

// With a fresh id and the time now.
OutboxMessage *outbox_message_new(const char *destination, const char *body);
void outbox_message_free(OutboxMessage *message);

bool outbox_put(const char *directory, const OutboxMessage *message, GError **error);
// The paths of the messages, oldest first.
GPtrArray *outbox_list(const char *directory);
// Locks and reads one. NULL if another process has it. A damaged or expired message is removed,
// with a warning, and gives NULL too.
OutboxMessage *outbox_take(const char *path, GPtrArray *warnings);
void outbox_remove(const OutboxMessage *message, GPtrArray *warnings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OutboxMessage, outbox_message_free)
