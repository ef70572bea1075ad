// Steps back through history one commit at a time, so that the cost is that of the steps taken.
//
// It follows first parents: git's, or the stored ones where git has lost the commit. Labels, which
// git never knew, follow each other in order of arrival.
#pragma once

#include "store/store.h"
#include "variants/git/repo.h"

typedef struct {
    Store *store;
    Repo *repo;         // NULL outside git
    Commit *commit;     // where it stands; NULL past the end
    RepoCommit *in_git; // the same commit, or NULL if git lacks it
} Ancestry;

// Stands at the commit or label with this whole id, or past the end if nothing knows it.
bool ancestry_start(Ancestry *ancestry, Store *store, Repo *repo, const char *id, GError **error);
bool ancestry_step(Ancestry *ancestry, GError **error);
void ancestry_clear(Ancestry *ancestry);

// Whether a stored commit is only a name, which git never knew.
bool commit_is_label(const Commit *commit);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Ancestry, ancestry_clear)

// The store's record of one of git's commits.
Commit *commit_of_repo(const RepoCommit *commit);
