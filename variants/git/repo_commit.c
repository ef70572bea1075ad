// Looking commits up.
//
// Git's own text of a commit is parsed, so the parents of a shallow clone's oldest commit are
// known.
#include "variants/git/repo_private.h"

#include <string.h>

static char *as_utf8(const char *text, const char *encoding) {
    char *converted = encoding ? g_convert(text, -1, "UTF-8", encoding, NULL, NULL, NULL) : NULL;
    return converted ? converted : g_utf8_make_valid(text, -1);
}

static const char *header_value(GStrv lines, const char *prefix) {
    for (GStrv line = lines; *line; line++) {
        if (g_str_has_prefix(*line, prefix)) {
            return *line + strlen(prefix);
        }
    }
    return NULL;
}

static GStrv parse_parents(GStrv lines) {
    GPtrArray *parents = g_ptr_array_new();
    for (GStrv line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "parent ")) {
            g_ptr_array_add(parents, g_strdup(*line + strlen("parent ")));
        }
    }
    g_ptr_array_add(parents, NULL);
    return (GStrv)g_ptr_array_free(parents, false);
}

// As in git, the subject is the first paragraph on one line.
static char *parse_subject(const char *message) {
    const char *end = strstr(message, "\n\n");
    char *subject = end ? g_strndup(message, end - message) : g_strdup(message);
    return g_strstrip(g_strdelimit(subject, "\r\n", ' '));
}

static RepoCommit *parse_commit(const char *id, const char *text) {
    const char *gap = strstr(text, "\n\n");
    g_autofree char *header = gap ? g_strndup(text, gap - text) : g_strdup(text);
    g_auto(GStrv) lines = g_strsplit(header, "\n", -1);
    const char *encoding = header_value(lines, "encoding ");
    const char *tree = header_value(lines, "tree ");
    const char *author = header_value(lines, "author ");
    const char *committer = header_value(lines, "committer ");
    const char *address_end = committer ? strrchr(committer, '>') : NULL;
    g_autofree char *name = author ? g_strndup(author, strcspn(author, "<")) : g_strdup("");

    RepoCommit *commit = g_new0(RepoCommit, 1);
    commit->id = g_strdup(id);
    commit->tree = g_strdup(tree ? tree : "");
    commit->parents = parse_parents(lines);
    commit->date_s = address_end ? g_ascii_strtoll(address_end + 1, NULL, 10) : 0;
    commit->message = g_strstrip(as_utf8(gap ? gap : "", encoding));
    commit->subject = parse_subject(commit->message);
    commit->author = g_strstrip(as_utf8(name, encoding));
    return commit;
}

static bool is_full_id(const char *id) {
    size_t length = strspn(id, "0123456789abcdef");
    return id[length] == '\0' && (length == 40 || length == 64);
}

RepoCommit *repo_commit(Repo *repo, const char *id, GError **error) {
    g_autoptr(GitObject) object = is_full_id(id) ? repo_object(repo, id, false) : NULL;
    if (object == NULL || !g_str_equal(object->type, "commit")) {
        g_set_error(error, REPO_ERROR, REPO_ERROR_REVISION,
                    "commit %s is not in this clone; fetch it with `git fetch origin %s`", id, id);
        return NULL;
    }
    g_autofree char *text =
        g_strndup(g_bytes_get_data(object->content, NULL), g_bytes_get_size(object->content));
    return parse_commit(id, text);
}

RepoCommit *repo_first_parent(Repo *repo, const RepoCommit *commit) {
    return commit->parents[0] ? repo_commit(repo, commit->parents[0], NULL) : NULL;
}

void repo_commit_free(RepoCommit *commit) {
    if (commit == NULL) {
        return;
    }
    g_free(commit->id);
    g_free(commit->tree);
    g_strfreev(commit->parents);
    g_free(commit->subject);
    g_free(commit->message);
    g_free(commit->author);
    g_free(commit);
}
