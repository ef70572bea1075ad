#include "variants/git/checkout.h"

#include "base/files/file_kind.h"
#include "base/files/file_tree.h"
#include "base/text/name_pattern.h"
#include "runners/interrupt.h"
#include "variants/git/git_folder.h"
#include "variants/git/repo_private.h"
#include "variants/git/submodule.h"
#include "variants/git/worktree.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_NESTING = 16,
    FILES_WORTH_SHARING = 2000
};

// One repository of a checkout: the top, or a submodule.
typedef struct {
    const CheckoutRequest *request;
    Repo *repo;
    const char *commit;
    const char *prefix; // its folder from the top, with a "/"; "" for the top
    const char *url;    // that relative URLs of its submodules start from; NULL: ask the repository
    int depth;
} Level;

// What its index lists.
typedef struct {
    const Level *level;
    GHashTable *ids; // by path
    GHashTable *folders;
    GHashTable *submodules; // path to commit
    bool retimed;
    GError *error;
} Listing;

static void checkout_file_free(void *data) {
    g_free(((CheckoutFile *)data)->id);
    g_free(data);
}

GHashTable *checkout_files_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, checkout_file_free);
}

void checkout_files_set(GHashTable *files, const char *path, char *id, const struct stat *status) {
    CheckoutFile *file = g_new(CheckoutFile, 1);
    file->id = id;
    file->mode = status->st_mode;
    file->share_bytes = (int64_t)status->st_blocks * 512 / (int64_t)MAX(status->st_nlink, 1);
    file->time_ns = file_tree_time_ns(status);
    g_hash_table_insert(files, g_strdup(path), file);
}

static bool has_checkout_time(const struct stat *status) {
    return status->st_mtime == CHECKOUT_TIME_S || status->st_mtime == CHECKOUT_OLD_TIME_S;
}

static bool link_file(const FileVisit *file, void *checkout) {
    g_autofree char *path = g_build_filename(checkout, file->relative, NULL);
    if (S_ISDIR(file->status->st_mode)) {
        return !g_str_has_suffix(file->path, "/.git") &&
               (mkdir(path, 0777) == 0 || !*file->relative);
    }
    return S_ISREG(file->status->st_mode) && has_checkout_time(file->status) &&
           link(file->path, path) == 0;
}

// Starts a new checkout from an earlier one. Git then replaces whatever the index does not match.
static void link_from(const char *donor_link, const char *checkout) {
    g_autofree char *donor = g_file_read_link(donor_link, NULL);
    g_autofree char *index = g_build_filename(checkout, ".git/index", NULL);
    g_autofree char *donor_index = g_build_filename(donor ? donor : "", ".git/index", NULL);
    if (donor != NULL && !g_file_test(index, G_FILE_TEST_EXISTS) && link(donor_index, index) == 0) {
        file_tree_walk(donor, link_file, (void *)checkout);
    }
}

static bool run_git(Repo *repo, const char *checkout, const char *const *words, GError **error) {
    GitCall call = {.arguments = GIT_ARGUMENTS("-C", checkout, "--git-dir=.git", "--work-tree=.",
                                               words[0], words[1], words[2], words[3]),
                    .env = GIT_ARGUMENTS("GIT_LFS_SKIP_SMUDGE=0")};
    g_autofree char *output = repo_git_output(repo, &call, error);
    return output != NULL;
}

void checkout_add_folders(GHashTable *folders, const char *path) {
    for (const char *end = strrchr(path, '/');
         end != NULL && g_hash_table_add(folders, g_strndup(path, end - path));
         end = memrchr(path, '/', end - path)) {
    }
}

// Each record is "MODE ID STAGE<tab>PATH", and is cut into its parts.
static void read_records(GPtrArray *records, Listing *listing) {
    for (guint i = 0; i < records->len; i++) {
        char *record = records->pdata[i];
        char *path = strchr(record, '\t') + 1;
        *(path - strlen(" 0\t")) = '\0';
        bool is_submodule = g_str_has_prefix(record, "160000");
        g_hash_table_insert(is_submodule ? listing->submodules : listing->ids, path,
                            is_submodule ? strchr(record, ' ') + 1 : record);
        checkout_add_folders(listing->folders, path);
    }
    const GPtrArray *moved = listing->level->request->submodules;
    for (guint i = 0; moved != NULL && i < moved->len; i++) {
        const WorkSubmodule *submodule = moved->pdata[i];
        if (g_str_equal(submodule->parent, listing->level->prefix)) {
            g_hash_table_insert(listing->submodules, submodule->path, submodule->commit);
            checkout_add_folders(listing->folders, submodule->path);
        }
    }
}

// Removes what the commit lacks, and gives the files that git has just written their time.
static bool tidy_file(const FileVisit *file, void *data) {
    Listing *listing = data;
    const char *name = file->relative;
    bool is_folder = S_ISDIR(file->status->st_mode);
    const char *id = is_folder ? NULL : g_hash_table_lookup(listing->ids, name);
    if (listing->error != NULL || g_str_equal(name, ".git") ||
        (is_folder && g_hash_table_contains(listing->submodules, name))) {
        return false;
    }
    if (id == NULL) {
        bool stays = is_folder && (*name == '\0' || g_hash_table_contains(listing->folders, name));
        if (!stays) {
            file_tree_remove(file->path, &listing->error);
        }
        return stays;
    }
    struct stat status = *file->status;
    if (!has_checkout_time(&status)) {
        bool is_compiled = S_ISREG(status.st_mode) && file_kind_is_compiled(file->path);
        status.st_mtim = (struct timespec){is_compiled ? CHECKOUT_OLD_TIME_S : CHECKOUT_TIME_S, 0};
        file_tree_set_time(file->path, file_tree_time_ns(&status));
        listing->retimed = true;
    }
    g_autofree char *path = g_strconcat(listing->level->prefix, name, NULL);
    checkout_files_set(listing->level->request->files, path, g_strdup(id), &status);
    return true;
}

static bool check_out_level(const Level *level, GError **error);

static bool is_skipped(const CheckoutRequest *request, const char *path) {
    bool skipped = request->only != NULL && *request->only != '\0' &&
                   file_tree_relative(request->only, path) == NULL;
    for (const char *const *pattern = request->skipped; pattern != NULL && *pattern != NULL;
         pattern++) {
        g_autofree char *rooted = g_canonicalize_filename(*pattern, "/");
        skipped |= name_matches(rooted + 1, path) || file_tree_relative(rooted + 1, path) != NULL;
    }
    return skipped;
}

static bool check_out_submodule(const Level *parent, const char *folder, const char *name,
                                const char *commit, GError **error) {
    g_autofree char *whole_path = g_strconcat(parent->prefix, name, NULL);
    commit = is_skipped(parent->request, whole_path) ? NULL : commit;
    SubmoduleQuery query = {name, commit, folder, parent->url, parent->request->cache, whole_path};
    g_autoptr(Submodule) submodule =
        commit != NULL ? submodule_find(parent->repo, &query, error) : NULL;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *prefix = g_strconcat(parent->prefix, name, "/", NULL);
    if ((commit != NULL && submodule == NULL) || !file_tree_make_parents(folder, name, error)) {
        return false;
    }
    if (submodule == NULL || submodule->repo == NULL) {
        return file_tree_remove(path, error) &&
               (mkdir(path, 0777) == 0 || file_tree_fail("create", path, error));
    }
    Level level = {parent->request, submodule->repo, commit,
                   prefix,          submodule->url,  parent->depth + 1};
    return check_out_level(&level, error);
}

static bool write_files(const Level *level, const char *folder, const char *shared,
                        GError **error) {
    g_autofree char *donor_link = g_build_filename(shared, "donor", NULL);
    if (!git_folder_write(level->repo, level->commit, folder, shared, error)) {
        return false;
    }
    if (level->request->shares_files) {
        link_from(donor_link, folder);
    }
    return run_git(level->repo, folder, GIT_ARGUMENTS("read-tree", "--reset", "-u", level->commit),
                   error);
}

static bool fail_checkout(const Level *level, const GError *cause, GError **error) {
    g_set_error(
        error, RUNNER_ERROR, cause->domain == RUNNER_ERROR ? cause->code : RUNNER_ERROR_SYSTEM,
        "cannot check out %.12s: %s%s", level->commit, cause->message,
        cause->domain != RUNNER_ERROR
            ? "; a partial clone or LFS needs its remote within reach, and LFS needs git-lfs"
            : "");
    return false;
}

// What an earlier build left may be in git's way, so a failure gets a second try on an empty
// folder.
static bool write_files_anew(const Level *level, const char *folder, const char *shared,
                             GError **error) {
    g_autoptr(GError) cause = NULL;
    if (file_tree_is_folder(folder) && write_files(level, folder, shared, NULL)) {
        return true;
    }
    return (interrupt_check(&cause) && file_tree_remove(folder, &cause) &&
            write_files(level, folder, shared, &cause)) ||
           fail_checkout(level, cause, error);
}

static bool tidy_level(const Level *level, const char *folder, const char *shared, GError **error) {
    g_autoptr(GPtrArray) records = repo_query_records(
        level->repo,
        GIT_ARGUMENTS("-C", folder, "--git-dir=.git", "--work-tree=.", "ls-files", "--stage", "-z"),
        error);
    if (records == NULL) {
        return false;
    }
    g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) submodules = g_hash_table_new(g_str_hash, g_str_equal);
    Listing listing = {level, ids, folders, submodules, .retimed = false};
    read_records(records, &listing);
    file_tree_walk(folder, tidy_file, &listing);
    if (listing.error != NULL) {
        g_propagate_error(error, listing.error);
        return false;
    }
    if (listing.retimed &&
        !run_git(level->repo, folder,
                 GIT_ARGUMENTS("update-index", "-q", "--ignore-submodules", "--refresh"), error)) {
        return false;
    }
    g_autofree char *donor_link = g_build_filename(shared, "donor", NULL);
    if (level->request->shares_files && records->len >= FILES_WORTH_SHARING) {
        unlink(donor_link);
        G_GNUC_UNUSED int linked = symlink(folder, donor_link);
    }
    g_autofree void **names = g_hash_table_get_keys_as_array(submodules, NULL);
    bool done = true;
    for (void **name = names; done && *name != NULL; name++) {
        done = check_out_submodule(level, folder, *name, g_hash_table_lookup(submodules, *name),
                                   error);
    }
    return done;
}

static bool check_out_level(const Level *level, GError **error) {
    if (level->depth > MOST_NESTING) {
        g_set_error(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                    "submodules are nested more than %d deep", MOST_NESTING);
        return false;
    }
    g_autofree char *folder = g_canonicalize_filename(level->prefix, level->request->path);
    g_autoptr(CacheEntry) entry = cache_entry_open(level->request->cache, CACHE_OBJECTS,
                                                   level->repo->common_directory, NULL, error);
    if (entry == NULL) {
        return false;
    }
    const char *shared = cache_entry_content(entry);
    if (mkdir(shared, 0777) != 0 && errno != EEXIST) {
        return file_tree_fail("create", shared, error);
    }
    cache_entry_end_writing(entry);
    return write_files_anew(level, folder, shared, error) &&
           tidy_level(level, folder, shared, error);
}

bool checkout_commit(Repo *repo, const char *commit, const CheckoutRequest *request,
                     GError **error) {
    return check_out_level(
        &(Level){.request = request, .repo = repo, .commit = commit, .prefix = ""}, error);
}
