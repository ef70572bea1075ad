// The kinds of web hook. To add one, write a file in hooks/ and list it in hook_format.c.
#pragma once

#include "tracker/notify/http.h"
#include "tracker/report/summary/published_summary.h"

#include <json.h>

typedef struct {
    const char *name;
    // The payload, within the service's limits whatever the summary holds.
    json_object *(*render)(const PublishedSummary *published_summary);
    const char *query; // added to the hook's URL; may be NULL
    // Text that marks a 2xx answer as a failure all the same; may be NULL.
    const char *failure_marker;
} HookFormat;

extern const HookFormat slack_hook, discord_hook, teams_hook, mattermost_hook, json_hook;

// The error lists the known names.
const HookFormat *hook_format_find(const char *name, GError **error);
// The payload as it is sent.
char *hook_format_render(const HookFormat *format, const PublishedSummary *published_summary);
