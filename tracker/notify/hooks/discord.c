// Discord web hooks: the title as the content, which notifications show, and the rest in an embed.
#include "tracker/notify/chat.h"
#include "tracker/notify/hook_format.h"
#include "tracker/notify/json_values.h"

#define MAX_DESCRIPTION 4096
#define GREEN 0x1a7f37
#define RED 0xcf222e

static json_object *render(const PublishedSummary *published_summary) {
    g_autoptr(Chat) chat = chat_new(published_summary);
    g_autofree char *description = chat_markdown(chat, published_summary, MAX_DESCRIPTION);
    json_object *embed = json_of_texts("description", description, NULL);
    json_put_integer(embed, "color", published_summary->code == EXIT_PASS ? GREEN : RED);
    json_object *mentions = json_object_new_object();
    json_put_array(mentions, "parse");

    json_object *payload = json_of_texts("content", chat->title, NULL);
    json_object_object_add(payload, "embeds", json_array_of(embed));
    json_object_object_add(payload, "allowed_mentions", mentions);
    return payload;
}

// Without `wait`, Discord reports success for a message that it did not save.
const HookFormat discord_hook = {.name = "discord", .render = render, .query = "wait=true"};
