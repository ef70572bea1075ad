// The store's commits in the order of their history.
//
// The line is the first-parent ancestry of a tip: git's, and where git lacks a commit, the
// store's. A commit off the line stands right after the one that it grew from. Those that cannot
// be tied to the line keep the order of their own parents, then of their dates, then of arrival.
#pragma once

#include "store/store.h"
#include "variants/git/repo.h"

typedef struct {
    Commit *commit;
    bool aside; // it grew from the line but is not on it: rewritten away, or on another branch
    bool on_line;
    bool in_git;
    guint position;
    guint age; // on the line, how many first parents it lies behind the tip
} TimelineCommit;

typedef struct {
    GPtrArray *commits;    // of TimelineCommit, oldest first
    GHashTable *positions; // for timeline_position
    guint left_out;        // commits off the line that a branch or tag still holds
} Timeline;

// `repo` may be NULL, as may `tip`, a commit's id. With `all_branches` nothing is left out.
Timeline *timeline_load(Store *store, Repo *repo, const char *tip, bool all_branches,
                        GError **error);
// For a walk back along the line: an empty timeline, and a commit before all that it has. Once the
// walk is over, timeline_number gives them their positions.
Timeline *timeline_new(void);
const TimelineCommit *timeline_add_older(Timeline *timeline, const Commit *commit, bool in_git,
                                         guint age);
void timeline_number(Timeline *timeline);
void timeline_free(Timeline *timeline);

// False if the commit is not in the timeline.
bool timeline_position(const Timeline *timeline, const char *commit_id, guint *position);
const TimelineCommit *timeline_at(const Timeline *timeline, guint position);
// How many commits, measured or not, lie between two on the line; 0 if either is off it.
guint timeline_commits_between(const TimelineCommit *older, const TimelineCommit *newer);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)
