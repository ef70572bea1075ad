// The commits that imported results are stored under: git's where it knows the name, else labels.
#pragma once

#include "store/records.h"
#include "variants/git/repo.h"

// For a name that a file gives; NULL if it is a label. `repo` is a Repo, as an ImportRequest has
// it.
Commit *named_commit_find(const char *name, void *repo);

// For the user's `revision`, or HEAD if that is NULL. `repo` may be NULL. Sets `*is_label` where
// the user may have expected a commit and gets a label.
Commit *named_commit_choose(Repo *repo, const char *revision, bool *is_label, GError **error);
