// Web hooks, and the delivery of messages to them.
#pragma once

#include "tracker/notify/hook_format.h"
#include "variants/config/config.h"

typedef struct {
    const HookFormat *format;
    char *name;        // for messages: "slack hook $SLACK_WEBHOOK"
    char *destination; // for the outbox: the format, and the variable's name or the URL's digest
    char *url;
    char *secret;  // NULL: unsigned
    char *problem; // why nothing can be sent, such as an unset variable; else NULL
    bool only_on_regression;
} Hook;

typedef enum {
    DELIVERY_NOT_DUE,
    DELIVERY_SENT,
    DELIVERY_KEPT, // in the outbox
    DELIVERY_FAILED,
} DeliveryState;

typedef struct {
    DeliveryState state; // of the new message
    int backlog_sent;    // older messages that left the outbox for the hook
} Delivery;

typedef struct {
    const char *outbox;
    double budget_s;     // for each hook
    GPtrArray *failures; // gains a sentence for what was not delivered
    GPtrArray *warnings; // and for trouble with the outbox itself
} Sender;

// An array of Hook, with the URLs and secrets that the environment holds.
GPtrArray *hooks_from_config(const Config *config, GError **error);
// An array of one Hook. `secret_env` may be NULL.
GPtrArray *hooks_from_url(const char *url, const char *format, const char *secret_env,
                          GError **error);

// `when: regression` covers whatever fails a job: a failed or wrong benchmark too.
bool hook_is_due(const Hook *hook, const Summary *summary);
// Sends what waits for the hook, oldest first, then the published summary if it is due. That may be
// NULL.
Delivery hook_deliver(const Hook *hook, const PublishedSummary *published_summary,
                      const Sender *sender);
const char *delivery_state_name(DeliveryState state);
