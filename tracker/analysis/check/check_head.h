// The runs that `check` judges, and the latest word on each of their series.
#pragma once

#include "tracker/analysis/check/check.h"

typedef struct {
    GPtrArray *stored;   // every Run at the commit, oldest first
    GPtrArray *runs;     // those that are judged
    bool dirty;          // they are the working tree's
    const char *caveat;  // what the user should know about that choice, or NULL
    GPtrArray *evidence; // for each machine and series, from its latest run
} CheckHead;

// Fails if there is nothing to judge, or if the request selects a name that no run has.
bool check_head_load(CheckHead *head, const CheckRequest *request, GError **error);
void check_head_clear(CheckHead *head);

// check_commit, for a caller that has further use for the head. A head is judged only once.
Summary *check_loaded(CheckHead *head, const CheckRequest *request, GError **error);

// Adds the names of the judged series of an earlier run whose keys are not among `known_keys`.
void check_head_add_gone(const CheckHead *head, const CheckRequest *request, const Run *earlier,
                         GHashTable *known_keys, GPtrArray *gone);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckHead, check_head_clear)
