#include "tracker/notify/hook_format.h"

#include "tracker/notify/errors.h"
#include "tracker/notify/json_values.h"

static const HookFormat *const formats[] = {&slack_hook, &discord_hook, &teams_hook,
                                            &mattermost_hook, &json_hook};

const HookFormat *hook_format_find(const char *name, GError **error) {
    g_autoptr(GString) known = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (g_str_equal(formats[i]->name, name)) {
            return formats[i];
        }
        g_string_append_printf(known, "%s%s", i > 0 ? ", " : "", formats[i]->name);
    }
    // The name is not repeated: it may be a URL given to the wrong option.
    g_set_error(error, NOTIFY_ERROR, 0, "unknown hook format; use one of %s", known->str);
    return NULL;
}

char *hook_format_render(const HookFormat *format, const PublishedSummary *published_summary) {
    g_autoptr(json_object) payload = format->render(published_summary);
    return g_strdup(json_compact(payload));
}
