// The files and submodules of a commit.
#include "variants/git/repo_private.h"

#include <string.h>

#define LINK_MODE "120000"

// What a tree says of one name. Both are NULL if it lacks that.
typedef struct {
    char *mode;
    char *id;
} TreeEntry;

static void tree_entry_clear(TreeEntry *entry) {
    g_free(entry->mode);
    g_free(entry->id);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeEntry, tree_entry_clear)

// Each entry is "MODE NAME", a NUL, and the id in binary.
static TreeEntry find_in_tree(const GitObject *tree, const char *name) {
    size_t id_bytes = strlen(tree->id) / 2;
    gsize size = 0;
    const char *entries = g_bytes_get_data(tree->content, &size);
    for (size_t at = 0; at < size;) {
        const char *entry = entries + at;
        size_t length = strnlen(entry, size - at);
        const char *gap = memchr(entry, ' ', length);
        at += length + 1 + id_bytes;
        if (at <= size && gap != NULL && strcmp(gap + 1, name) == 0) {
            GString *id = g_string_new(NULL);
            for (size_t i = 0; i < id_bytes; i++) {
                g_string_append_printf(id, "%02x", (guchar)entry[length + 1 + i]);
            }
            return (TreeEntry){g_strndup(entry, gap - entry), g_string_free(id, FALSE)};
        }
    }
    return (TreeEntry){0};
}

static TreeEntry find_entry(Repo *repo, const char *commit, const char *path) {
    g_autoptr(RepoCommit) found = repo_commit(repo, commit, NULL);
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    TreeEntry entry = {.id = g_strdup(found ? found->tree : NULL)};
    for (char **name = names; *name != NULL && entry.id != NULL; name++) {
        bool is_folder = entry.mode == NULL || g_str_equal(entry.mode, "40000");
        g_autoptr(GitObject) tree = is_folder ? repo_object(repo, entry.id, true) : NULL;
        tree_entry_clear(&entry);
        entry = tree != NULL ? find_in_tree(tree, *name) : (TreeEntry){0};
    }
    return entry;
}

bool repo_has_path(Repo *repo, const char *commit, const char *path) {
    g_auto(TreeEntry) entry = find_entry(repo, commit, path);
    return entry.id != NULL;
}

bool repo_path_differs(Repo *repo, const char *commit, const char *other, const char *path) {
    g_auto(TreeEntry) entry = find_entry(repo, commit, path);
    g_auto(TreeEntry) other_entry = find_entry(repo, other, path);
    return g_strcmp0(entry.id, other_entry.id) != 0 || g_strcmp0(entry.mode, other_entry.mode) != 0;
}

GHashTable *repo_submodules(Repo *repo, const char *commit, GError **error) {
    g_autoptr(GHashTable) found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    // Submodules count as folders, so this lists no files.
    g_autoptr(GPtrArray) entries =
        repo_query_records(repo, GIT_ARGUMENTS("ls-tree", "-rdz", "--full-tree", commit), error);
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        g_auto(GStrv) fields = g_strsplit_set(entries->pdata[i], " \t", 4);
        if (g_strv_length(fields) == 4 && g_str_equal(fields[1], "commit")) {
            g_hash_table_insert(found, g_strdup(fields[3]), g_strdup(fields[2]));
        }
    }
    return entries ? g_steal_pointer(&found) : NULL;
}

// The path from the top that a link at `path` leads to, or NULL if it leaves the tree.
static char *follow_link(const char *path, GBytes *link) {
    static const char top[] = "/top/";
    g_autofree char *target = g_strndup(g_bytes_get_data(link, NULL), g_bytes_get_size(link));
    g_autofree char *folder = g_strconcat(top, path, "/..", NULL);
    g_autofree char *resolved = g_canonicalize_filename(target ? target : "/", folder);
    return g_str_has_prefix(resolved, top) ? g_strdup(resolved + strlen(top)) : NULL;
}

bool repo_read_file(Repo *repo, const char *commit, const char *path, GBytes **content,
                    GError **error) {
    enum {
        MOST_LINKS = 8
    };
    *content = NULL;
    g_autofree char *current = g_strdup(path);
    for (int links = 0; *content == NULL && current != NULL && links < MOST_LINKS; links++) {
        g_auto(TreeEntry) entry = find_entry(repo, commit, current);
        bool is_link = g_strcmp0(entry.mode, LINK_MODE) == 0;
        if (entry.mode == NULL || !(is_link || g_str_has_prefix(entry.mode, "100"))) {
            break;
        }
        g_autoptr(GitObject) blob = repo_object(repo, entry.id, true);
        if (blob == NULL) {
            g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                        "cannot read %s at %.12s; a partial clone needs its remote within reach",
                        path, commit);
            return false;
        }
        g_autofree char *previous = current;
        current = is_link ? follow_link(previous, blob->content) : NULL;
        *content = is_link ? NULL : g_bytes_ref(blob->content);
    }
    return true;
}
