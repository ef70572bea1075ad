// What `notify` and `ci` share: where a verdict is posted from, and to which hooks.
#pragma once

#include "tracker/cli/options/arguments.h"
#include "tracker/notify/hook.h"
#include "tracker/pipeline/job.h"

extern const Option posting_options[]; // --label, --commit-url, --job-url, --post-timeout

typedef struct {
    CiJob *job;
    const char *label;
    double budget_s; // for each destination
    char *commit_url;
} Posting;

// `arguments` must outlive it.
Posting *posting_new(const Arguments *arguments, GError **error);
void posting_free(Posting *posting);

// It borrows from both, until the next call.
PublishedSummary posting_published_summary(Posting *posting, const Summary *summary, ExitCode code);

// Delivers to each hook and says so on stderr. Gives a JSON array with a row for each, and adds to
// `failures` what was not delivered. A NULL published summary only empties the outbox.
json_object *posting_deliver(const Posting *posting, const GPtrArray *hooks,
                             const PublishedSummary *published_summary, const char *store_path,
                             GPtrArray *failures);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Posting, posting_free)
