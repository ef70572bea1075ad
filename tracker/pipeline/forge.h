// The REST API of GitHub or GitLab. Its token goes to no host but the one that it was opened with.
#pragma once

#include "tracker/notify/http.h"
#include "tracker/notify/json_values.h"
#include "tracker/pipeline/job.h"

// Borrowed throughout.
typedef struct {
    const char *url_variable;
    const char *const *token_variables; // the first that is set counts
    const char *token_header;           // what goes before the token
    const char *const *more_headers;    // may be NULL
    const char *ca_file;                // may be NULL
    const char *permissions;            // the remedy for a refusal
} ForgeSpec;

// Paths are relative to the API's URL.
typedef struct {
    const char *list_path;     // also takes new comments
    const char *update_prefix; // a comment's id follows
    const char *update_method;
    const char *author_field;
} CommentPaths;

typedef struct Forge Forge;

// NULL, with a sentence in `messages`, if there is no token or no URL. Trouble with the calls
// below is told there too.
Forge *forge_open(const ForgeSpec *spec, const CiJob *job, double budget_s, CiMessages *messages);
void forge_free(Forge *forge);

// "paceline", or "paceline/LABEL": the name of the status, and the key of the comment.
char *forge_check_name(const PublishedSummary *published_summary);
void forge_post_status(Forge *forge, const char *path, json_object *status);
// Updates the comment that an earlier job left, or else adds one.
void forge_post_comment(Forge *forge, const CommentPaths *paths,
                        const PublishedSummary *published_summary);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Forge, forge_free)
