// The .git of a checkout. It borrows the objects and the settings of the user's repository, and has
// copies of its branches and tags, so that git works there and writes nothing to the user's.
#pragma once

#include "variants/git/repo.h"

// The text of a packed-refs file with its branches and tags. The repository keeps it.
const char *repo_packed_refs(Repo *repo, GError **error);

// Makes or renews `checkout`/.git, with `commit` as its HEAD. What a partial clone or LFS fetches
// goes into the folder `shared`, which all checkouts of the repository have in common.
bool git_folder_write(Repo *repo, const char *commit, const char *checkout, const char *shared,
                      GError **error);
