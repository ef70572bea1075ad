#include "tracker/notify/hook.h"

#include "tracker/notify/outbox.h"
#include "tracker/notify/signature.h"

static void hook_free(gpointer data) {
    Hook *hook = data;
    g_free(hook->name);
    g_free(hook->destination);
    g_free(hook->url);
    g_free(hook->secret);
    g_free(hook->problem);
    g_free(hook);
}

// Secrets are often pasted with a line break at the end.
static char *read_variable(const char *name) {
    const char *value = g_getenv(name);
    return g_strstrip(g_strdup(value ? value : ""));
}

static char *find_problem(const Hook *hook, const char *secret_env) {
    if (*hook->url == '\0') {
        return g_strdup("the variable is not set; put the hook's URL in it");
    }
    if (!http_url_is_valid(hook->url)) {
        return g_strdup("that is not an http or https URL");
    }
    if (!secret_env) {
        return NULL;
    }
    if (*hook->secret == '\0') {
        return g_strdup_printf("$%s is not set; put the signing secret in it", secret_env);
    }
    g_autofree char *signature = signature_make(hook->secret, "", 0, "");
    return signature ? NULL
                     : g_strdup_printf("$%s is not a signing secret; use whsec_ followed by the "
                                       "output of `openssl rand -base64 32`",
                                       secret_env);
}

// Takes over `url`.
static Hook *hook_new(const HookFormat *format, char *url, const char *key,
                      const char *secret_env) {
    Hook *hook = g_new0(Hook, 1);
    hook->format = format;
    hook->url = url;
    hook->destination = g_strdup_printf("%s %s", format->name, key);
    hook->secret = secret_env ? read_variable(secret_env) : NULL;
    hook->problem = find_problem(hook, secret_env);
    return hook;
}

GPtrArray *hooks_from_config(const Config *config, GError **error) {
    g_autoptr(GPtrArray) hooks = g_ptr_array_new_with_free_func(hook_free);
    for (guint i = 0; i < config->notify->len; i++) {
        const NotifySpec *spec = config->notify->pdata[i];
        const HookFormat *format = hook_format_find(spec->format, error);
        if (!format) {
            return NULL;
        }
        Hook *hook =
            hook_new(format, read_variable(spec->url_env), spec->url_env, spec->secret_env);
        hook->name = g_strdup_printf("%s hook $%s", format->name, spec->url_env);
        hook->only_on_regression = spec->only_on_regression;
        g_ptr_array_add(hooks, hook);
    }
    return g_steal_pointer(&hooks);
}

GPtrArray *hooks_from_url(const char *url, const char *format_name, const char *secret_env,
                          GError **error) {
    const HookFormat *format = hook_format_find(format_name, error);
    if (!format) {
        return NULL;
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, url, -1);
    Hook *hook = hook_new(format, g_strstrip(g_strdup(url)), digest, secret_env);
    hook->name = g_strdup_printf("%s hook", format->name);
    GPtrArray *hooks = g_ptr_array_new_with_free_func(hook_free);
    g_ptr_array_add(hooks, hook);
    return hooks;
}

bool hook_is_due(const Hook *hook, const Summary *summary) {
    return !hook->only_on_regression || summary_exit_code(summary, false) != EXIT_PASS;
}

static char *request_url(const Hook *hook) {
    g_autofree char *url = g_strndup(hook->url, strcspn(hook->url, "#"));
    const char *query = hook->format->query;
    if (!query || strstr(url, query)) {
        return g_steal_pointer(&url);
    }
    return g_strconcat(url, strchr(url, '?') ? "&" : "?", query, NULL);
}

// Every attempt has its own timestamp, and so its own signature.
static HttpReply *attempt_post(const Hook *hook, const OutboxMessage *message,
                               const HttpBudget *budget) {
    gint64 now_s = g_get_real_time() / G_USEC_PER_SEC;
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(headers, g_strdup_printf("webhook-id: %s", message->id));
    g_ptr_array_add(headers, g_strdup_printf("webhook-timestamp: %" G_GINT64_FORMAT, now_s));
    if (hook->secret) {
        g_autofree char *signature =
            signature_make(hook->secret, message->id, now_s, message->body);
        g_ptr_array_add(headers, g_strdup_printf("webhook-signature: %s", signature));
    }
    g_ptr_array_add(headers, NULL);
    g_autofree char *url = request_url(hook);
    g_autofree char *secret = g_strjoin(" ", hook->url, hook->secret, NULL);
    HttpRequest request = {
        .method = "POST",
        .url = url,
        .body = message->body,
        .headers = (const char *const *)headers->pdata,
        .secret = secret,
    };
    return http_send(&request, budget);
}

// Unless it was sent, `*reason` is replaced with why.
static DeliveryState post(const Hook *hook, const OutboxMessage *message, const HttpBudget *budget,
                          char **reason) {
    const char *marker = hook->format->failure_marker;
    for (int attempt = 1;; attempt++) {
        g_autoptr(HttpReply) reply = attempt_post(hook, message, budget);
        if (http_succeeded(reply)) {
            if (!marker || !strstr(reply->body->str, marker)) {
                return DELIVERY_SENT;
            }
            reply->transient = true;
        }
        if (!http_wait_to_retry(reply, attempt, budget)) {
            g_free(*reason);
            *reason = g_strdup(reply->description);
            return reply->transient ? DELIVERY_KEPT : DELIVERY_FAILED;
        }
    }
}

static void report(const Sender *sender, const Hook *hook, const char *reason, const char *fate) {
    g_ptr_array_add(sender->failures, g_strdup_printf("%s: %s; %s", hook->name, reason, fate));
}

// False, with the reason, if the hook is out of reach for now.
static bool send_backlog(const Hook *hook, const Sender *sender, const HttpBudget *budget,
                         int *sent, char **reason) {
    g_autoptr(GPtrArray) paths = outbox_list(sender->outbox);
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(OutboxMessage) message = outbox_take(paths->pdata[i], sender->warnings);
        if (!message || !g_str_equal(message->destination, hook->destination)) {
            continue;
        }
        DeliveryState state = post(hook, message, budget, reason);
        if (state == DELIVERY_KEPT) {
            return false;
        }
        if (state == DELIVERY_FAILED) {
            report(sender, hook, *reason, "an earlier message was refused and is dropped");
        }
        *sent += state == DELIVERY_SENT;
        outbox_remove(message, sender->warnings);
    }
    return true;
}

static DeliveryState keep(const Hook *hook, const OutboxMessage *message, const char *reason,
                          const Sender *sender) {
    g_autoptr(GError) error = NULL;
    if (outbox_put(sender->outbox, message, &error)) {
        report(sender, hook, reason, "the message is kept for the next `paceline notify`");
        return DELIVERY_KEPT;
    }
    g_autofree char *fate = g_strdup_printf("the message could not be kept: %s", error->message);
    report(sender, hook, reason, fate);
    return DELIVERY_FAILED;
}

Delivery hook_deliver(const Hook *hook, const PublishedSummary *published_summary,
                      const Sender *sender) {
    bool due = published_summary && hook_is_due(hook, published_summary->summary);
    Delivery delivery = {.state = due ? DELIVERY_FAILED : DELIVERY_NOT_DUE};
    if (hook->problem) {
        // Told even when nothing is due, so that the first regression is not the first test.
        g_ptr_array_add(due ? sender->failures : sender->warnings,
                        g_strdup_printf("%s: %s", hook->name, hook->problem));
        return delivery;
    }
    HttpBudget budget = http_budget_start(sender->budget_s);
    g_autofree char *reason = NULL;
    bool reachable = send_backlog(hook, sender, &budget, &delivery.backlog_sent, &reason);
    if (!due) {
        if (!reachable) {
            report(sender, hook, reason, "earlier messages stay in the outbox");
        }
        return delivery;
    }
    g_autofree char *body = hook_format_render(hook->format, published_summary);
    g_autoptr(OutboxMessage) message = outbox_message_new(hook->destination, body);
    delivery.state = reachable ? post(hook, message, &budget, &reason) : DELIVERY_KEPT;
    if (delivery.state == DELIVERY_KEPT) {
        delivery.state = keep(hook, message, reason, sender);
    } else if (delivery.state == DELIVERY_FAILED) {
        report(sender, hook, reason, "check the hook's URL and format, then post again");
    }
    return delivery;
}

const char *delivery_state_name(DeliveryState state) {
    static const char *const names[] = {
        [DELIVERY_NOT_DUE] = "not-due",
        [DELIVERY_SENT] = "sent",
        [DELIVERY_KEPT] = "kept",
        [DELIVERY_FAILED] = "failed",
    };
    return names[state];
}
