// What git says about the files of one working tree, without looking into its submodules.
#pragma once

#include "variants/git/repo.h"

// Paths are from the top.
typedef struct {

    GHashTable *submodules; // path to the commit that the index records
    // The set of tracked paths that differ from HEAD: deleted ones too, and those that git has been
    // told not to look at.
    GHashTable *changed;
    GPtrArray *untracked; // not ignored; a repository inside this one is its folder and a "/"
} RepoStatus;

RepoStatus *repo_status(Repo *repo, GError **error);
void repo_status_free(RepoStatus *status);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(RepoStatus, repo_status_free)
