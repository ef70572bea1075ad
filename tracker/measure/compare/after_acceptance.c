#include "tracker/measure/compare/after_acceptance.h"

#include "runners/interrupt.h"
#include "tracker/history/acceptances.h"

#include <math.h>
#include <string.h>

typedef struct {
    Session *session;
    const ComparisonRequest *request;
    const OwnConfig *own;
    Acceptances *acceptances;
} Review;

// A line of first parents.
typedef struct {
    const char *base_id; // the commits that this one has are left out
    const char *tip_id;
    bool ends_in_edits; // the working tree follows the tip
} Branch;

// What became of an excused row after its acceptance, over the stretches between merges.
typedef struct {
    VerdictRow *row;
    int stretches;         // that gave a change
    double ratio;          // of those stretches together
    char *regressed_after; // the commit that starts the earliest stretch to regress, or NULL
    double step;           // that stretch's change
} LaterChange;

// How many merges deep an acceptance is followed.
enum {
    DEPTH_LIMIT = 8
};

static void later_change_free(gpointer data) {
    g_free(((LaterChange *)data)->regressed_after);
    g_free(data);
}

static bool has_case_of(const GPtrArray *later_changes, const Case *item) {
    for (guint i = 0; i < later_changes->len; i++) {
        const Series *series = &((const LaterChange *)later_changes->pdata[i])->row->series;
        // Whatever the parameters, since a speed-up needs the reference point of its sweep.
        if (strcmp(series->benchmark, item->benchmark) == 0 &&
            strcmp(series->variant, item->variant) == 0) {
            return true;
        }
    }
    return false;
}

static Summary *compare_since(const Review *review, const char *commit_id, const char *end_id,
                              const GPtrArray *later_changes, GError **error) {
    Session *session = review->session;
    g_autoptr(Source) base = source_resolve(session, commit_id, error);
    g_autoptr(Source) head = base ? source_resolve(session, end_id, error) : NULL;
    g_autoptr(ComparisonPlan) comparison_plan =
        head ? comparison_plan_of_commits(session, base, head, review->own, error) : NULL;
    if (comparison_plan == NULL) {
        return NULL;
    }
    for (guint i = comparison_plan->case_pairs->len; i-- > 0;) {
        if (!has_case_of(later_changes,
                         g_array_index(comparison_plan->case_pairs, CasePair, i).head)) {
            g_array_remove_index(comparison_plan->case_pairs, i);
        }
    }
    ComparisonRequest request = *review->request;
    request.base = base;
    request.head = head;
    request.comparison_plan = comparison_plan;
    // Today's config need not be that of either commit.
    request.stores_nothing = true;
    return comparison_run(session, &request, error);
}

static const VerdictRow *find_counterpart(const Summary *summary, const VerdictRow *row) {
    for (guint i = 0; summary != NULL && i < summary->rows->len; i++) {
        const VerdictRow *other = summary->rows->pdata[i];
        if (strcmp(other->name, row->name) == 0 && strcmp(other->rule, row->rule) == 0) {
            return other;
        }
    }
    return NULL;
}

static void add_stretch(LaterChange *later_change, const VerdictRow *since, const char *commit) {
    VerdictRow *row = later_change->row;
    if (since != NULL && !isnan(since->change)) {
        later_change->stretches++;
        later_change->ratio *= 1 + since->change;
    }
    if (since != NULL && verdict_row_blocks(since)) {
        record_set_text(&later_change->regressed_after, commit);
        later_change->step = since->change;
    } else if (since == NULL ||
               (since->verdict != VERDICT_UNCHANGED && since->verdict != VERDICT_IMPROVED)) {
        g_ptr_array_add(
            row->notes,
            g_strdup_printf("the commits after %s got no verdict of their own", commit));
        row->unproven = true;
    }
}

// What one stretch lost, another may have won. A rule has no threshold, so half the step stands in.
static bool is_made_up_for(const LaterChange *later_change) {
    double threshold = later_change->row->threshold;
    double left = (later_change->ratio - 1) * copysign(1, later_change->step);
    return later_change->stretches > 1 && !isnan(later_change->step) &&
           left <= (isnan(threshold) ? fabs(later_change->step) / 2 : threshold);
}

static void conclude(const LaterChange *later_change) {
    if (later_change->regressed_after == NULL || is_made_up_for(later_change)) {
        return;
    }
    VerdictRow *row = later_change->row;
    g_autofree char *size = isnan(later_change->step)
                                ? g_strdup("")
                                : g_strdup_printf(" (%+.1f%%)", 100 * later_change->step);
    g_ptr_array_add(row->notes,
                    g_strdup_printf("it regressed again after %s%s, beyond the step that was %s",
                                    later_change->regressed_after, size, row->excuse));
    record_set_text(&row->excuse, "");
    row->accepted = false;
}

// Up to `end`, or with none up to the working tree.
static bool judge_since(const Review *review, const RepoCommit *commit, const RepoCommit *end,
                        const GPtrArray *later_changes, GError **error) {
    if (later_changes->len == 0 || (end != NULL && strcmp(commit->tree, end->tree) == 0)) {
        return true;
    }
    g_autoptr(GError) stop = NULL;
    g_autoptr(Summary) since =
        interrupt_seconds_left() > 0
            ? compare_since(review, commit->id, end ? end->id : NULL, later_changes, &stop)
            : NULL;
    if (stop != NULL && !g_error_matches(stop, RUNNER_ERROR, RUNNER_ERROR_DEADLINE)) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return false;
    }
    g_autofree char *short_id = commit_short_id(commit->id);
    for (guint i = 0; i < later_changes->len; i++) {
        LaterChange *later_change = later_changes->pdata[i];
        add_stretch(later_change, find_counterpart(since, later_change->row), short_id);
    }
    return true;
}

static bool merges_the_base(Repo *repo, const RepoCommit *merge, const char *base_id) {
    g_autofree char *before = repo_merge_base(repo, merge->parents[0], base_id, NULL);
    g_autofree char *after = repo_merge_base(repo, merge->id, base_id, NULL);
    return g_strcmp0(before, after) != 0;
}

// Moves out of `waiting` the rows that an acceptance in force covers.
static GPtrArray *take_covered(const Acceptances *acceptances, GPtrArray *waiting) {
    GPtrArray *taken = g_ptr_array_new();
    for (guint i = waiting->len; i-- > 0;) {
        const VerdictRow *row = ((const LaterChange *)waiting->pdata[i])->row;
        if (acceptances_find(acceptances, &row->series) != NULL) {
            g_ptr_array_add(taken, g_ptr_array_steal_index(waiting, i));
        }
    }
    return taken;
}

static bool judge_branch(const Review *review, Branch branch, int depth, GPtrArray *waiting,
                         GError **error);

// For the rows that were accepted on the merged branch: what followed there, and since the merge.
static bool judge_merged(const Review *review, const RepoCommit *merge, const RepoCommit *end,
                         int depth, GPtrArray *waiting, GError **error) {
    acceptances_move_to(review->acceptances, merge->id, merge);
    g_autoptr(GPtrArray) later_changes = take_covered(review->acceptances, waiting);
    Branch merged = {.base_id = merge->parents[0], .tip_id = merge->parents[1]};
    return judge_since(review, merge, end, later_changes, error) &&
           (later_changes->len == 0 || depth == DEPTH_LIMIT ||
            judge_branch(review, merged, depth + 1, later_changes, error));
}

// Goes back from the tip to each row's acceptance.
static bool judge_branch(const Review *review, Branch branch, int depth, GPtrArray *waiting,
                         GError **error) {
    Repo *repo = review->session->setup.repo;
    g_autoptr(GPtrArray) line = repo_range(repo, branch.base_id, branch.tip_id, error);
    if (line == NULL || line->len == 0) {
        return line != NULL;
    }
    const RepoCommit *end = branch.ends_in_edits ? NULL : line->pdata[line->len - 1];
    bool ok = true;
    for (guint i = line->len; ok && waiting->len > 0 && i-- > 0;) {
        const RepoCommit *commit = line->pdata[i];
        acceptances_move_to_own(review->acceptances, commit);
        g_autoptr(GPtrArray) later_changes = take_covered(review->acceptances, waiting);
        ok = judge_since(review, commit, end, later_changes, error);
        if (!ok || g_strv_length(commit->parents) < 2) {
            continue;
        }
        // A comparison across a merge of the target would blame the branch for the target's steps.
        if (merges_the_base(repo, commit, branch.base_id)) {
            ok = judge_since(review, commit, end, waiting, error);
            end = i > 0 ? line->pdata[i - 1] : NULL;
        } else {
            ok = judge_merged(review, commit, end, depth, waiting, error);
        }
    }
    return ok;
}

bool after_acceptance_judge(Session *session, const ComparisonRequest *request,
                            const OwnConfig *own, Summary *summary, GError **error) {
    g_autoptr(GPtrArray) excused = g_ptr_array_new_with_free_func(later_change_free);
    for (guint i = 0; i < summary->rows->len; i++) {
        VerdictRow *row = summary->rows->pdata[i];
        if (row->verdict == VERDICT_REGRESSED && row->accepted && !row->warn_only) {
            g_ptr_array_add(excused,
                            g_memdup2(&(LaterChange){.row = row, .ratio = 1}, sizeof(LaterChange)));
        }
    }
    if (excused->len == 0) {
        return true;
    }
    const SessionSetup *setup = &session->setup;
    g_autoptr(GPtrArray) warned_before = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Acceptances) acceptances =
        acceptances_new(setup->store, setup->repo, setup->config, warned_before, error);
    // Of a test merge, which holds the target's commits as well, this is the real head.
    const Source *head = request->head;
    Branch branch = {.base_id = request->base->commit->id,
                     .tip_id = head->commit->id,
                     .ends_in_edits = head->dirty && head->built_commit == NULL};
    g_autoptr(GPtrArray) waiting = g_ptr_array_new();
    g_ptr_array_extend(waiting, excused, NULL, NULL);
    if (acceptances == NULL ||
        !judge_branch(&(Review){session, request, own, acceptances}, branch, 0, waiting, error)) {
        return false;
    }
    for (guint i = 0; i < excused->len; i++) {
        conclude(excused->pdata[i]);
    }
    return true;
}
