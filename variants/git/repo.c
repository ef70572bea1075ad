// Finding and opening a repository, and reading its settings.
#include "variants/git/repo_private.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// For LeakSanitizer, which calls this: libgit2 1.5 leaks PCRE2's match data whenever a pattern does
// not match, as when it opens a repository that has extensions. A leaked GRegex is still reported.
// NOLINTBEGIN(bugprone-reserved-identifier): the name is the sanitizer's
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libpcre2-8\n";
}
// NOLINTEND(bugprone-reserved-identifier)

static bool has_repository(const char *directory) {
    g_autofree char *marker = g_build_filename(directory, ".git", NULL);
    g_autofree char *head = g_build_filename(marker, "HEAD", NULL);
    return g_file_test(marker, G_FILE_TEST_IS_REGULAR) || g_file_test(head, G_FILE_TEST_EXISTS);
}

char *repo_find_top(const char *directory) {
    const char *ceiling_list = g_getenv("GIT_CEILING_DIRECTORIES");
    g_auto(GStrv) ceilings = g_strsplit(ceiling_list ? ceiling_list : "", ":", -1);
    g_autofree char *path = realpath(directory, NULL);
    while (path != NULL && !has_repository(path)) {
        g_autofree char *child = path;
        path = g_path_get_dirname(child);
        if (g_str_equal(path, child) || g_strv_contains((const char *const *)ceilings, path)) {
            return NULL;
        }
    }
    return g_steal_pointer(&path);
}

static Repo *repo_new(const char *top) {
    git_libgit2_init();
    Repo *repo = g_new0(Repo, 1);
    repo->top = g_strdup(top);

    return repo;
}

static bool open_with_library(Repo *repo) {
    if (git_repository_open_ext(&repo->library, repo->top, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL)) {
        repo->library = NULL;
        return false;
    }
    repo->git_directory = g_canonicalize_filename(git_repository_path(repo->library), NULL);
    repo->common_directory = g_canonicalize_filename(git_repository_commondir(repo->library), NULL);

    return true;
}

static bool owned_by_another(const char *top) {
    g_autofree char *marker = g_build_filename(top, ".git", NULL);
    struct stat status;
    return (stat(top, &status) == 0 && status.st_uid != geteuid()) ||
           (stat(marker, &status) == 0 && status.st_uid != geteuid());
}

static bool open_with_program(Repo *repo, GError **error) {
    g_autoptr(GError) failure = NULL;
    g_autofree char *output = repo_query_text(
        repo, GIT_ARGUMENTS("rev-parse", "--absolute-git-dir", "--git-common-dir"), &failure);
    char *line_end = output ? strchr(output, '\n') : NULL;
    if (line_end != NULL) {
        repo->git_directory = g_strndup(output, line_end - output);
        repo->common_directory = g_canonicalize_filename(line_end + 1, repo->top);
        return true;
    }
    if (owned_by_another(repo->top)) {
        g_autofree char *quoted = g_shell_quote(repo->top);
        g_set_error(error, REPO_ERROR, REPO_ERROR_OWNER,
                    "%s: the repository belongs to another user; if you trust it, run: "
                    "git config --global --add safe.directory %s",
                    repo->top, quoted);
    } else {
        g_set_error(error, REPO_ERROR, REPO_ERROR_FAILED, "%s: cannot open the repository: %s",
                    repo->top, failure ? failure->message : output);
    }
    return false;
}

Repo *repo_open(const char *directory, GError **error) {
    g_autofree char *top = repo_find_top(directory);
    if (top == NULL) {
        g_autofree char *absolute = g_canonicalize_filename(directory, NULL);
        g_set_error(error, REPO_ERROR, REPO_ERROR_NOT_FOUND,
                    "%s: not in a git repository; change to one, or run `git init`", absolute);
        return NULL;
    }
    g_autoptr(Repo) repo = repo_new(top);
    bool opened = open_with_library(repo) || open_with_program(repo, error);
    return opened ? g_steal_pointer(&repo) : NULL;
}

Repo *repo_open_git_directory(const char *path) {
    Repo *repo = repo_new(path);
    repo->git_directory = g_strdup(path);
    repo->common_directory = g_strdup(path);
    repo->without_worktree = true;
    return repo;
}

void repo_free(Repo *repo) {
    if (repo == NULL) {
        return;
    }
    git_repository_free(repo->library);
    git_libgit2_shutdown();
    g_clear_pointer(&repo->launcher, launcher_free);
    cat_file_end(&repo->cat_file);
    g_free(repo->packed_refs);
    g_free(repo->top);
    g_free(repo->git_directory);
    g_free(repo->common_directory);
    g_free(repo);
}

const char *repo_top(const Repo *repo) {
    return repo->top;
}

bool repo_is_shallow(const Repo *repo) {
    g_autofree char *path = g_build_filename(repo->common_directory, "shallow", NULL);
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

char *repo_setting(Repo *repo, const char *name) {
    return repo_query_text(repo, GIT_ARGUMENTS("config", "--get", "--", name), NULL);
}
