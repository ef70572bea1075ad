#include "tracker/cli/steps/posting.h"

#include "tracker/cli/output/messages.h"
#include "tracker/notify/outbox.h"

#define LONGEST_BUDGET_S (24 * 3600.0)

const Option posting_options[] = {
    {"label", "NAME", "Tell this job from others on the same commit", NULL},
    {"commit-url", "PREFIX", "Link the commit as PREFIX followed by its id", NULL},
    {"job-url", "URL", "Link this page as the job", NULL},
    {"post-timeout", "TIME", "Give up on a destination after TIME (default 45s)", NULL},
    {0},
};

static bool read_link(const Arguments *arguments, const char *option, char **link, GError **error) {
    if (!arguments_has(arguments, option)) {
        return true;
    }
    g_free(*link);
    *link = ci_link(arguments_value(arguments, option), "");
    if (!*link) {
        g_set_error(error, USAGE_ERROR, 0,
                    "--%s needs a short http or https URL with no user or password in it", option);
    }
    return *link != NULL;
}

static bool read_budget(const Arguments *arguments, double *budget_s, GError **error) {
    if (!arguments_duration(arguments, "post-timeout", budget_s, error)) {
        return false;
    }
    if (*budget_s <= 0 || *budget_s > LONGEST_BUDGET_S) {
        g_set_error(error, USAGE_ERROR, 0, "--post-timeout must be above 0 and at most a day");
        return false;
    }
    return true;
}

// It goes unescaped into titles, a status's name and a comment's marker.
static bool check_label(const char *label, GError **error) {
    if (label &&
        !(g_str_is_ascii(label) && g_regex_match_simple("^\\w[\\w .,=+-]{0,59}\\z", label, 0, 0))) {
        g_set_error(error, USAGE_ERROR, 0,
                    "--label takes up to 60 letters, digits, spaces and any of _.,=+-");
        return false;
    }
    return true;
}

Posting *posting_new(const Arguments *arguments, GError **error) {
    g_autoptr(Posting) posting = g_new0(Posting, 1);
    posting->job = ci_job_detect();
    posting->label = arguments_value(arguments, "label");
    posting->budget_s = HTTP_DEFAULT_BUDGET_S;
    bool valid = check_label(posting->label, error) &&
                 read_budget(arguments, &posting->budget_s, error) &&
                 read_link(arguments, "commit-url", &posting->job->commit_prefix, error) &&
                 read_link(arguments, "job-url", &posting->job->job_url, error);
    return valid ? g_steal_pointer(&posting) : NULL;
}

void posting_free(Posting *posting) {
    ci_job_free(posting->job);
    g_free(posting->commit_url);
    g_free(posting);
}

PublishedSummary posting_published_summary(Posting *posting, const Summary *summary,
                                           ExitCode code) {
    g_autofree char *id = ci_commit_id(summary->head->id);
    g_free(posting->commit_url);
    posting->commit_url = ci_link(posting->job->commit_prefix, id);
    return (PublishedSummary){summary, code, posting->label, posting->commit_url,
                              posting->job->job_url};
}

static void tell(const Hook *hook, Delivery delivery) {
    if (delivery.backlog_sent > 0) {
        print_status("%s: sent %d from the outbox", hook->name, delivery.backlog_sent);
    }
    if (delivery.state == DELIVERY_SENT) {
        print_status("%s: sent", hook->name);
    }
}

json_object *posting_deliver(const Posting *posting, const GPtrArray *hooks,
                             const PublishedSummary *published_summary, const char *store_path,
                             GPtrArray *failures) {
    g_autofree char *outbox = outbox_directory(store_path);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    Sender sender = {outbox, posting->budget_s, failures, warnings};
    json_object *rows = json_object_new_array();
    for (guint i = 0; i < hooks->len; i++) {
        const Hook *hook = hooks->pdata[i];
        Delivery delivery = {.state = DELIVERY_NOT_DUE};
        if (hook->problem && posting->job->without_secrets) {
            print_status("%s: skipped, as this pull request gets no secrets", hook->name);
        } else {
            delivery = hook_deliver(hook, published_summary, &sender);
            tell(hook, delivery);
        }
        json_object *row = json_add_row(rows);
        json_put_text(row, "hook", hook->name);
        json_put_text(row, "format", hook->format->name);
        json_put_text(row, "state", delivery_state_name(delivery.state));
        json_put_integer(row, "from_outbox", delivery.backlog_sent);
    }
    print_warnings(warnings);
    return rows;
}
