// Steps that somebody agreed to, with `paceline accept` or with a commit's trailer.
#pragma once

#include "store/store.h"
#include "variants/config/config.h"
#include "variants/git/repo.h"

// As in `Paceline-Accept: REGEX up-to=10% reason`.
#define ACCEPT_TRAILER "Paceline-Accept"
#define ACCEPT_SIZE "up-to="

typedef struct {
    char *commit;
    GRegex *series;
    bool names_a_benchmark; // its pattern is the very name of one, and so means that one alone
    double up_to;   // the largest step that it excuses, as a fraction; INFINITY if it names no size
    char *sentence; // "accepted at COMMIT: REASON"
    bool is_trailer;
    const Config *config; // whose aliases it follows; may be NULL
} AcceptedStep;

typedef struct Acceptances Acceptances;

// Borrows its arguments. `repo` and `config` may be NULL. `warnings` gets a sentence for each
// acceptance that cannot be used.
Acceptances *acceptances_new(Store *store, Repo *repo, const Config *config, GPtrArray *warnings,
                             GError **error);
void acceptances_free(Acceptances *acceptances);

// The arrays below hold AcceptedSteps, which belong to the Acceptances.

// Those of the store, and the trailers of the commits that `head_id` has and the revision
// `excluded` lacks. With a NULL `head_id`, only the former.
GPtrArray *acceptances_list(Acceptances *acceptances, const char *head_id, const char *excluded);
// Those of the commits that `head_id` has and `base_id` lacks, merged ones too.
GPtrArray *acceptances_between(Acceptances *acceptances, const char *base_id, const char *head_id);

bool accepted_step_covers(const AcceptedStep *step, const Series *series);

// Adds to `warnings` a sentence for each trailer among `steps` that covers no series of the store,
// which must hold the runs being judged. `heads` are their Measurements.
void accepted_steps_warn_of_unused(const GPtrArray *steps, Store *store, const GPtrArray *heads,
                                   GPtrArray *warnings);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Acceptances, acceptances_free)
