// A git remote as a peer. One ref holds a line of commits that each add record files. A push that
// loses a race is built again on the winner's commit, so nothing is forced and nothing locked.
//
// Only plumbing is used: the user's branches, index, FETCH_HEAD and identity play no part.
#include "tracker/sync/sync_peer.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RECORDS_REF "refs/paceline/records"
#define COPY_REF_PREFIX "refs/paceline/peers/"
#define SCRATCH_REF "refs/paceline/outgoing"
#define NETWORK_TIMEOUT_S 600

enum {
    // Every lost race is somebody else's success, so these only bound a remote that misbehaves.
    MOST_PUSHES = 200,
    MOST_PUSHES_WITHOUT_PROGRESS = 4,
    PAUSE_STEP_MS = 40,
    LONGEST_PAUSE_MS = 1000,
    MOST_QUOTED_LINES = 20,
    DAY_LENGTH = 8, // a file's name starts with YYYYMMDD
};

typedef struct {
    Peer peer;
    Repo *repo;
    char *remote;
    char *tip;      // the remote's commit at the last look; "" if it has none
    GString *added; // fast-import's lines for the files not yet published
} Remote;

// A failure quotes all that git said, since a remote gives its reason before git's own last word.
static const GString *run_git(Remote *remote, const GitCall *call, GError **error) {
    LaunchResult result;
    if (!repo_run_git(remote->repo, call, &result, error)) {
        return NULL;
    }
    if (launch_succeeded(&result)) {
        return result.out;
    }
    g_autofree char *end =
        launch_describe_end(&(LaunchSpec){.timeout_s = call->timeout_s}, &result);
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "cannot sync with %s: git %s %s", remote->remote, call->arguments[0],
                    end);
    g_auto(GStrv) lines = g_strsplit(result.err->str, "\n", -1);
    for (GStrv line = lines; *line && line < lines + MOST_QUOTED_LINES; line++) {
        if (*g_strstrip(*line) && !g_str_has_prefix(*line, "hint:") && !strstr(*line, "askpass")) {
            g_string_append_printf(message, "\n  %s", *line);
        }
    }
    g_set_error(error, SYNC_ERROR, 0,
                "%s\nthe records are safe in the store; check that git can fetch from and push "
                "to the remote without a prompt",
                message->str);
    return NULL;
}

// What git prints, as text.
static char *git_text(Remote *remote, const char *const *arguments, GError **error) {
    GitCall call = {.arguments = arguments, .timeout_s = NETWORK_TIMEOUT_S};
    const GString *output = run_git(remote, &call, error);
    return output ? g_strchomp(g_strdup(output->str)) : NULL;
}

static bool git_do(Remote *remote, const char *const *arguments, GError **error) {
    g_autofree char *output = git_text(remote, arguments, error);
    return output != NULL;
}

// What git prints, as bytes that last until it runs again. `input` may be NULL. It is passed in a
// file without a name, which no kill can leave behind.
static const GString *git_filter(Remote *remote, const char *const *arguments, const GString *input,
                                 GError **error) {
    if (!input) {
        return run_git(remote, &(GitCall){.arguments = arguments}, error);
    }
    int descriptor = memfd_create("paceline-sync", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), descriptor);
    const GString *output = NULL;
    if (descriptor >= 0 && write(descriptor, input->str, input->len) == (ssize_t)input->len) {
        output = run_git(remote, &(GitCall){.arguments = arguments, .stdin_path = path}, error);
    } else {
        g_set_error(error, SYNC_ERROR, 0,
                    "cannot hand the records to git; check the free memory and `ulimit -f`");
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return output;
}

static char *remote_look(Peer *peer, GError **error) {
    Remote *remote = (Remote *)peer;
    g_autofree char *refs =
        git_text(remote, GIT_ARGUMENTS("ls-remote", "--", remote->remote, RECORDS_REF), error);
    if (!refs) {
        return NULL;
    }
    g_auto(GStrv) lines = g_strsplit(refs, "\n", -1);
    record_set_text(&remote->tip, "");
    // The pattern also matches a branch whose name ends the same way.
    for (GStrv line = lines; *line; line++) {
        if (g_str_has_suffix(*line, "\t" RECORDS_REF)) {
            *strchrnul(*line, '\t') = '\0';
            record_set_text(&remote->tip, *line);
        }
    }
    return g_strdup(remote->tip);
}

// A local ref keeps the objects, so that the next fetch brings only what is new. Failing to move
// it, as when another sync in this clone does, costs no more than that.
static void keep_copy(Remote *remote) {
    g_autofree char *copy = g_strconcat(COPY_REF_PREFIX, remote->peer.key, NULL);
    git_do(remote, GIT_ARGUMENTS("update-ref", copy, remote->tip), NULL);
}

static bool fetch_tip(Remote *remote, GError **error) {
    g_autofree char *copy = g_strconcat(COPY_REF_PREFIX, remote->peer.key, NULL);
    g_autofree char *held = *remote->tip ? repo_resolve(remote->repo, copy, NULL) : g_strdup("");
    if (g_strcmp0(held, remote->tip) == 0) {
        return true;
    }
    if (!git_do(remote,
                GIT_ARGUMENTS("fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
                              "--no-recurse-submodules", "--no-filter", "--no-auto-gc",
                              "--no-prune", "--refmap=", "--", remote->remote, RECORDS_REF),
                error)) {
        return false;
    }
    keep_copy(remote);
    return true;
}

static bool remote_list(Peer *peer, GPtrArray *files, GError **error) {
    Remote *remote = (Remote *)peer;
    if (!*remote->tip) {
        return true;
    }
    const GString *listing =
        fetch_tip(remote, error)
            ? git_filter(remote, GIT_ARGUMENTS("ls-tree", "-r", "-l", "-z", remote->tip), NULL,
                         error)
            : NULL;
    if (!listing) {
        return false;
    }
    // Each entry is "MODE TYPE OBJECT SIZE\tNAME", its size padded with spaces.
    const char *end = listing->str + listing->len;
    for (const char *entry = listing->str; entry < end; entry += strlen(entry) + 1) {
        const char *name = strchr(entry, '\t');
        g_auto(GStrv) fields = g_strsplit(entry, " ", 4);
        if (name && g_strv_length(fields) == 4 && g_str_equal(fields[1], "blob") &&
            g_str_has_suffix(name, RECORD_FILE_SUFFIX)) {
            peer_files_add(files, name + 1, fields[2], g_ascii_strtoll(fields[3], NULL, 10));
        }
    }
    return true;
}

static bool remote_read(Peer *peer, PeerFile *const *files, guint count, PeerContent *contents,
                        GError **error) {
    g_autoptr(GString) wanted = g_string_new(NULL);
    size_t expected = 0;
    for (guint i = 0; i < count; i++) {
        g_string_append_printf(wanted, "%s\n", files[i]->object);
        expected += (size_t)files[i]->size + 2;
    }
    // With an empty format, each blob comes between two newlines.
    const GString *blobs =
        git_filter((Remote *)peer, GIT_ARGUMENTS("cat-file", "--batch="), wanted, error);
    if (!blobs) {
        return false;
    }
    if (blobs->len != expected) {
        g_set_error(error, SYNC_ERROR, 0, "git cannot read what it fetched; try `git fsck`");
        return false;
    }
    const char *next = blobs->str;
    for (guint i = 0; i < count; i++) {
        g_autoptr(GBytes) bytes = g_bytes_new_static(next + 1, (gsize)files[i]->size);
        g_autofree char *name = g_strconcat(RECORDS_REF ":", files[i]->name, NULL);
        contents[i].records = record_file_parse(name, bytes, &contents[i].damage);
        next += files[i]->size + 2;
    }
    return true;
}

static char *git_filter_line(Remote *remote, const char *const *arguments, const GString *input,
                             GError **error) {
    const GString *output = git_filter(remote, arguments, input, error);
    return output ? g_strndup(output->str, strcspn(output->str, "\n")) : NULL;
}

static char *remote_add(Peer *peer, const char *name, const GString *content, GError **error) {
    Remote *remote = (Remote *)peer;
    g_autofree char *object = git_filter_line(
        remote, GIT_ARGUMENTS("hash-object", "-w", "--no-filters", "--stdin"), content, error);
    if (!object) {
        return NULL;
    }
    // A folder for each day keeps small the trees that every commit rewrites.
    char *path = g_strdup_printf("%.*s/%s", DAY_LENGTH, name, name);
    g_string_append_printf(remote->added, "M 100644 %s %s\n", object, path);
    return path;
}

// A commit on the tip with the added files. The closing reset keeps fast-import from making a ref.
static char *make_commit(Remote *remote, GError **error) {
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script,
                    "commit " SCRATCH_REF "\nmark :1\n"
                    "committer paceline <paceline@invalid> %" G_GINT64_FORMAT " +0000\n"
                    "data <<END\nAdd records\nEND\n",
                    g_get_real_time() / G_USEC_PER_SEC);
    if (*remote->tip) {
        g_string_append_printf(script, "from %s\n", remote->tip);
    }
    g_string_append_printf(script, "%s\nget-mark :1\nreset " SCRATCH_REF "\n\n",
                           remote->added->str);
    return git_filter_line(remote, GIT_ARGUMENTS("fast-import", "--quiet"), script, error);
}

static bool push_commit(Remote *remote, GError **error) {
    g_autofree char *commit = fetch_tip(remote, error) ? make_commit(remote, error) : NULL;
    g_autofree char *refspec = commit ? g_strconcat(commit, ":" RECORDS_REF, NULL) : NULL;
    // The user's pre-push hook is for their code, and may itself run paceline.
    if (!commit || !git_do(remote,
                           GIT_ARGUMENTS("push", "--quiet", "--no-verify", "--no-follow-tags",
                                         "--recurse-submodules=no", "--", remote->remote, refspec),
                           error)) {
        return false;
    }
    record_set_text(&remote->tip, commit);
    keep_copy(remote);
    g_string_truncate(remote->added, 0);
    return true;
}

static bool remote_publish(Peer *peer, GError **error) {
    Remote *remote = (Remote *)peer;
    for (int attempt = 1, stalls = 0;; attempt++) {
        g_autoptr(GError) failure = NULL;
        if (push_commit(remote, &failure)) {
            return true;
        }
        if (failure->domain == RUNNER_ERROR || attempt == MOST_PUSHES ||
            stalls + 1 == MOST_PUSHES_WITHOUT_PROGRESS) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        int pause_ms = g_random_int_range(0, MIN(attempt * PAUSE_STEP_MS, LONGEST_PAUSE_MS));
        g_usleep((gulong)(pause_ms + stalls * PAUSE_STEP_MS) * 1000);
        g_autofree char *before = g_strdup(remote->tip);
        g_autofree char *now = remote_look(peer, error);
        if (!now) {
            return false;
        }
        stalls = g_str_equal(now, before) ? stalls + 1 : 0;
    }
}

static void remote_free(Peer *peer) {
    Remote *remote = (Remote *)peer;
    g_string_free(remote->added, true);
    g_free(remote->remote);
    g_free(remote->tip);
    g_free(remote);
}

Peer *sync_git_new(Repo *repo, const char *remote, const char *url) {
    static const PeerOps ops = {.look = remote_look,
                                .list = remote_list,
                                .read = remote_read,
                                .add = remote_add,
                                .publish = remote_publish,
                                .free = remote_free};
    Remote *self = g_new(Remote, 1);
    *self = (Remote){.repo = repo, .remote = g_strdup(remote), .added = g_string_new(NULL)};
    peer_init(&self->peer, &ops, url);
    return &self->peer;
}
