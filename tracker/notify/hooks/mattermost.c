// Mattermost incoming web hooks: one post of Markdown.
#include "tracker/notify/chat.h"
#include "tracker/notify/hook_format.h"
#include "tracker/notify/json_values.h"

// Longer text is split into several posts at 16,383 characters.
#define MAX_BODY 16000

static json_object *render(const PublishedSummary *published_summary) {
    g_autoptr(Chat) chat = chat_new(published_summary);
    g_autofree char *body = chat_markdown(chat, published_summary, MAX_BODY);
    g_autofree char *text = g_strdup_printf("#### %s\n%s", chat->title, body);
    return json_of_texts("text", text, NULL);
}

const HookFormat mattermost_hook = {.name = "mattermost", .render = render};
