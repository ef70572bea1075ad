// Steps that somebody agreed to, with `paceline accept` or with a commit's trailer.
#pragma once

#include "store/store.h"
#include "variants/config/config.h"
#include "variants/git/repo.h"

// As in `Paceline-Accept: REGEX reason`.
#define ACCEPT_TRAILER "Paceline-Accept"

typedef struct Acceptances Acceptances;

// Those of the store; trailers are read as commits are entered. None is in force yet. Borrows its
// arguments. `repo` may be NULL, and so may `config`, whose aliases are followed. `warnings` gets a
// sentence for each one that cannot be used.
Acceptances *acceptances_new(Store *store, Repo *repo, const Config *config, GPtrArray *warnings,
                             GError **error);
void acceptances_free(Acceptances *acceptances);

// Leaves in force only those of one commit and, if it is a merge, those of the commits that it
// brought in. `commit` is git's record of it, or NULL if git has none. False if there are none.
bool acceptances_move_to(Acceptances *acceptances, const char *commit_id, const RepoCommit *commit);
// The same without what a merge brought in.
void acceptances_move_to_own(Acceptances *acceptances, const RepoCommit *commit);
// Puts in force those of every commit that `head_id` has and `base_id` lacks, merged ones too.
void acceptances_enter_range(Acceptances *acceptances, const char *base_id, const char *head_id);

// "accepted at COMMIT: REASON" for the first in force that covers the series, or NULL.
const char *acceptances_find(const Acceptances *acceptances, const Series *series);
// Adds to `warnings` a sentence for each trailer in force that covers no series of the store,
// which must hold the runs being judged. `heads` are their Measurements.
void acceptances_warn_of_unused(const Acceptances *acceptances, const GPtrArray *heads,
                                GPtrArray *warnings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Acceptances, acceptances_free)
