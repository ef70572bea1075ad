// What the files that implement repo.h share, and what checkouts need beyond it.
#pragma once

#include "variants/git/repo.h"

#include <git2.h>
#include <stdio.h>

// A running `git cat-file --batch`.
typedef struct {
    GPid pid;
    int socket;
    FILE *answers;
} CatFile;

struct Repo {
    char *top;
    char *git_directory;
    char *common_directory;  // differs from `git_directory` in a linked worktree
    bool without_worktree;   // then `top` is `git_directory`
    git_repository *library; // NULL where libgit2 cannot open it
    CatFile cat_file;        // started when it is first needed, as is the next
    Launcher *launcher;
    char *packed_refs; // its branches and tags, once a checkout has needed them
};

// A repository with no working tree that we could use, such as .git/modules/NAME.
Repo *repo_open_git_directory(const char *path);

typedef struct {
    char *id;
    char *type; // "commit", "tree", "blob" or "tag"
    GBytes *content;
} GitObject;

// `name` is anything that git takes for one, such as "main^{commit}" or "ID:folder". NULL if the
// clone lacks it. With `thorough`, git itself is asked before that is concluded: it knows more
// kinds of name than libgit2 does, and fetches what a partial clone lacks.
GitObject *repo_object(Repo *repo, const char *name, bool thorough);
void repo_object_free(GitObject *object);
void cat_file_end(CatFile *cat_file);

// The command line and the environment for a call of git.
GStrv repo_git_command(const char *const *arguments);
GStrv repo_git_environment(const Repo *repo, const char *const *changes);
// Paceline's environment without the variables by which git points hooks at one repository.
GStrv repo_neutral_environment(void);

// As repo_query_text, for output that is split by NULs.
GPtrArray *repo_query_records(Repo *repo, const char *const *arguments, GError **error);

// Whether the commit with this id has a file or folder at `path`.
bool repo_has_path(Repo *repo, const char *commit, const char *path);
// Whether the commits with these ids differ at `path`.
bool repo_path_differs(Repo *repo, const char *commit, const char *other, const char *path);

// The commit's own submodules, from path to the commit that it records.
GHashTable *repo_submodules(Repo *repo, const char *commit, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitObject, repo_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(git_config, git_config_free)
