#include "tracker/pipeline/forge.h"

#include "tracker/report/summary/markdown.h"

// GitHub takes 65,536 characters. GitLab takes more, but nobody reads them.
#define MAX_COMMENT_BYTES 60000
#define MAX_REDIRECTS 3

struct Forge {
    ForgeSpec spec;
    const CiJob *job;
    CiMessages *messages;
    const char *url;
    char *token;
    GPtrArray *headers;
    double budget_s;
    HttpBudget budget;
    bool asked_who;
    char *user_id; // the token's; NULL if the forge does not tell, as for an app's token
};

static char *find_token(const ForgeSpec *spec) {
    for (const char *const *name = spec->token_variables; *name; name++) {
        if (ci_variable(*name)) {
            return g_strstrip(g_strdup(ci_variable(*name)));
        }
    }
    return NULL;
}

Forge *forge_open(const ForgeSpec *spec, const CiJob *job, double budget_s, CiMessages *messages) {
    g_autofree char *token = find_token(spec);
    const char *url = ci_variable(spec->url_variable);
    if (!token) {
        g_autofree char *names = g_strjoinv(" or $", (char **)spec->token_variables);
        g_ptr_array_add(messages->remarks,
                        g_strdup_printf("no status or comment without a token in $%s", names));
        return NULL;
    }
    if (strpbrk(token, "\r\n") || !url || !http_url_is_valid(url)) {
        g_ptr_array_add(messages->failures,
                        g_strdup_printf("no status or comment: $%s must hold the API's URL, and "
                                        "the token must be one line",
                                        spec->url_variable));
        return NULL;
    }
    Forge *forge = g_new(Forge, 1);
    *forge = (Forge){.spec = *spec, .job = job, .messages = messages, .url = url};
    forge->budget_s = budget_s;
    forge->headers = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(forge->headers, g_strconcat(spec->token_header, token, NULL));
    for (const char *const *header = spec->more_headers; header && *header; header++) {
        g_ptr_array_add(forge->headers, g_strdup(*header));
    }
    g_ptr_array_add(forge->headers, NULL);
    forge->token = g_steal_pointer(&token);
    return forge;
}

void forge_free(Forge *forge) {
    g_ptr_array_unref(forge->headers);
    g_free(forge->token);
    g_free(forge->user_id);
    g_free(forge);
}

// A renamed repository redirects. Only an address below the API's own is given the token.
static bool redirects_within(const Forge *forge, const HttpReply *reply) {
    g_autofree char *prefix = g_strconcat(forge->url, "/", NULL);
    return reply->status / 100 == 3 && g_str_has_prefix(http_header(reply, "location"), prefix);
}

static HttpReply *call_once(Forge *forge, const char *method, const char *path, json_object *body) {
    g_autofree char *url = g_strconcat(forge->url, path, NULL);
    for (int redirects = 0;; redirects++) {
        HttpRequest request = {
            .method = method,
            .url = url,
            .body = body ? json_compact(body) : NULL,
            .headers = (const char *const *)forge->headers->pdata,
            .secret = forge->token,
            .ca_file = forge->spec.ca_file,
        };
        g_autoptr(HttpReply) reply = http_send(&request, &forge->budget);
        if (redirects == MAX_REDIRECTS || !redirects_within(forge, reply)) {
            return g_steal_pointer(&reply);
        }
        g_free(url);
        url = g_strdup(http_header(reply, "location"));
    }
}

static HttpReply *call(Forge *forge, const char *method, const char *path, json_object *body) {
    for (int attempt = 1;; attempt++) {
        g_autoptr(HttpReply) reply = call_once(forge, method, path, body);
        if (!http_wait_to_retry(reply, attempt, &forge->budget)) {
            return g_steal_pointer(&reply);
        }
    }
}

static bool is_refusal(const HttpReply *reply) {
    return !reply->transient &&
           (reply->status == 401 || reply->status == 403 || reply->status == 404);
}

static void report(const Forge *forge, const char *what, const HttpReply *reply) {
    if (http_succeeded(reply)) {
        return;
    }
    if (is_refusal(reply) && forge->job->without_secrets) {
        g_ptr_array_add(forge->messages->remarks,
                        g_strdup_printf("no %s: this pull request's token may only read", what));
        return;
    }
    g_ptr_array_add(forge->messages->failures,
                    g_strdup_printf("could not post the %s: %s%s%s", what, reply->description,
                                    is_refusal(reply) ? "; " : "",
                                    is_refusal(reply) ? forge->spec.permissions : ""));
}

char *forge_check_name(const PublishedSummary *published_summary) {
    return g_strjoin("/", "paceline", published_summary->label, NULL);
}

void forge_post_status(Forge *forge, const char *path, json_object *status) {
    forge->budget = http_budget_start(forge->budget_s);
    g_autoptr(HttpReply) reply = call(forge, "POST", path, status);
    report(forge, "commit status", reply);
}

// Anyone can write the marker, so the author counts too.
static bool is_ours(Forge *forge, json_object *author) {
    if (!forge->asked_who) {
        g_autoptr(HttpReply) reply = call(forge, "GET", "/user", NULL);
        g_autoptr(json_object) user =
            http_succeeded(reply) ? json_tokener_parse(reply->body->str) : NULL;
        forge->user_id = g_strdup(json_text_at(user, "id"));
        forge->asked_who = true;
    }
    return forge->user_id ? g_strcmp0(json_text_at(author, "id"), forge->user_id) == 0
                          : g_strcmp0(json_text_at(author, "type"), "User") != 0;
}

static int64_t find_on_page(Forge *forge, const CommentPaths *paths, const char *marker,
                            json_object *comments) {
    for (size_t i = 0; i < json_object_array_length(comments); i++) {
        json_object *comment = json_object_array_get_idx(comments, i);
        const char *body = json_text_at(comment, "body");
        if (body && g_str_has_prefix(body, marker) &&
            is_ours(forge, json_at(comment, paths->author_field))) {
            return json_object_get_int64(json_at(comment, "id"));
        }
    }
    return 0;
}

// Gives the last reply. `*id` stays 0 if no page has our comment.
static HttpReply *find_comment(Forge *forge, const CommentPaths *paths, const char *marker,
                               int64_t *id) {
    for (int page = 1;; page++) {
        g_autofree char *path = g_strdup_printf("%s?per_page=100&page=%d", paths->list_path, page);
        g_autoptr(HttpReply) reply = call(forge, "GET", path, NULL);
        g_autoptr(json_object) comments = json_tokener_parse(reply->body->str);
        if (!http_succeeded(reply) || !json_object_is_type(comments, json_type_array)) {
            return g_steal_pointer(&reply);
        }
        *id = find_on_page(forge, paths, marker, comments);
        bool more = strstr(http_header(reply, "link"), "rel=\"next\"") ||
                    *http_header(reply, "x-next-page");
        if (*id != 0 || !more) {
            return g_steal_pointer(&reply);
        }
    }
}

static HttpReply *put_comment(Forge *forge, const CommentPaths *paths, const char *marker,
                              json_object *comment) {
    // A POST that seemed to fail may have arrived, so every attempt looks again first.
    for (int attempt = 1;; attempt++) {
        int64_t id = 0;
        g_autoptr(HttpReply) listing = find_comment(forge, paths, marker, &id);
        if (!http_succeeded(listing)) {
            return g_steal_pointer(&listing);
        }
        if (id != 0) {
            g_autofree char *path =
                g_strdup_printf("%s%" G_GINT64_FORMAT, paths->update_prefix, (gint64)id);
            g_autoptr(HttpReply) update = call(forge, paths->update_method, path, comment);
            bool deleted_meanwhile = update->status == 404;
            if (!deleted_meanwhile) {
                return g_steal_pointer(&update);
            }
        }
        g_autoptr(HttpReply) creation = call_once(forge, "POST", paths->list_path, comment);
        if (!http_wait_to_retry(creation, attempt, &forge->budget)) {
            return g_steal_pointer(&creation);
        }
    }
}

void forge_post_comment(Forge *forge, const CommentPaths *paths,
                        const PublishedSummary *published_summary) {
    forge->budget = http_budget_start(forge->budget_s);
    g_autofree char *name = forge_check_name(published_summary);
    g_autofree char *marker = g_strdup_printf("<!-- %s -->", name);
    g_autofree char *markdown =
        markdown_report(published_summary, MAX_COMMENT_BYTES - strlen(marker) - 1);
    g_autofree char *text = g_strconcat(marker, "\n", markdown, NULL);
    g_autoptr(json_object) comment = json_of_texts("body", text, NULL);
    g_autoptr(HttpReply) reply = put_comment(forge, paths, marker, comment);
    report(forge, "comment", reply);
}
