#include "tracker/report/dashboard/commit_url.h"

#include <string.h>

#define BITBUCKET_SERVER_SSH_PORT 7999

static bool is_web(GUri *uri) {
    return g_strv_contains((const char *const[]){"http", "https", NULL}, g_uri_get_scheme(uri));
}

// A password with a bare `/`, `?` or `#` in it leaves its rest, and the `@`, after the host.
static GUri *parse(const char *address) {
    g_autoptr(GUri) uri = g_uri_parse(address, G_URI_FLAGS_ENCODED, NULL);
    const char *host = uri != NULL ? g_uri_get_host(uri) : NULL;
    if (host == NULL || *host == '\0' || strchr(host, '@') != NULL) {
        return NULL;
    }
    const char *authority = strstr(address, "://") + strlen("://");
    return strchr(authority + strcspn(authority, "/?#"), '@') ? NULL : g_steal_pointer(&uri);
}

// git's short form for ssh is `user@host:path`.
static char *spell_out(const char *remote) {
    const char *colon = remote + strcspn(remote, ":/");
    if (*colon != ':' || g_str_has_prefix(colon, "://")) {
        return g_strdup(remote);
    }
    return g_strdup_printf("ssh://%.*s/%s", (int)(colon - remote), remote, colon + 1);
}

// The large forges have further hosts for ssh, and their users name aliases after them.
static char *web_host(const char *ssh_host) {
    g_autoptr(GRegex) known = g_regex_new(
        "^(?:ssh\\.|altssh\\.)?(github\\.com|gitlab\\.com|bitbucket\\.org)(?:[-_][^.]*)?$", 0, 0,
        NULL);
    return g_regex_replace(known, ssh_host, -1, 0, "\\1", 0, NULL);
}

static char *commits_path(const char *host, int port, const char *path) {
    g_autoptr(GRegex) on_server = g_regex_new(
        port == BITBUCKET_SERVER_SSH_PORT ? "^()/([^/]+)/([^/]+)$" : "^(.*)/scm/([^/]+)/([^/]+)$",
        0, 0, NULL);
    if (strstr(host, "gitlab") != NULL) {
        return g_strconcat(path, "/-/commit/", NULL);
    }
    if (g_regex_match(on_server, path, 0, NULL)) {
        return g_regex_replace(on_server, path, -1, 0, "\\1/projects/\\2/repos/\\3/commits/", 0,
                               NULL);
    }
    // GitHub and Gitea have this form, and a GitLab under another name redirects it.
    return g_strconcat(path, strcmp(host, "bitbucket.org") == 0 ? "/commits/" : "/commit/", NULL);
}

char *commit_url_of_remote(const char *remote) {
    static const char *const others[] = {"ssh", "git+ssh", "ssh+git", "git", NULL};
    g_autofree char *address = spell_out(remote);
    g_autoptr(GUri) uri = parse(address);
    if (uri == NULL || !(is_web(uri) || g_strv_contains(others, g_uri_get_scheme(uri)))) {
        return NULL;
    }
    g_autofree char *lower = g_ascii_strdown(g_uri_get_host(uri), -1);
    g_autofree char *host = is_web(uri) ? g_strdup(lower) : web_host(lower);
    g_autoptr(GRegex) trimmings = g_regex_new("^/+(?=/)|(\\.git)?/*$", 0, 0, NULL);
    g_autofree char *project = g_regex_replace(trimmings, g_uri_get_path(uri), -1, 0, "", 0, NULL);
    if (host == NULL || project == NULL || *project == '\0' ||
        (!is_web(uri) && strchr(host, '.') == NULL)) {
        return NULL;
    }
    int port = g_uri_get_port(uri);
    g_autofree char *path = commits_path(host, port, project);
    return g_uri_join(G_URI_FLAGS_ENCODED, is_web(uri) ? g_uri_get_scheme(uri) : "https", NULL,
                      host, is_web(uri) ? port : -1, path, NULL, NULL);
}

char *commit_url_of_prefix(const char *prefix) {
    g_autoptr(GUri) uri = parse(prefix);
    if (uri == NULL || !is_web(uri)) {
        return NULL;
    }
    g_autofree char *bare = g_uri_to_string_partial(uri, G_URI_HIDE_USERINFO);
    return g_strconcat(bare, strchr("/=", bare[strlen(bare) - 1]) ? "" : "/", NULL);
}

// `--get-url` applies git's `insteadOf`, and asks no server.
char *commit_url_of_repo(Repo *repo) {
    const char *const remotes[] = {"origin", NULL};
    char *url = NULL;
    for (size_t i = 0; url == NULL && i < G_N_ELEMENTS(remotes); i++) {
        g_autofree char *remote =
            repo_query_text(repo, GIT_ARGUMENTS("ls-remote", "--get-url", remotes[i]), NULL);
        url = remote != NULL && g_utf8_validate(remote, -1, NULL) ? commit_url_of_remote(remote)
                                                                  : NULL;
    }
    return url;
}
