#include "tracker/measure/compare/follow_up.h"

#include "runners/interrupt.h"
#include "tracker/measure/compare/accepted_size.h"

static bool has_case_of(const GPtrArray *rows, const Case *item) {
    bool found = false;
    for (guint i = 0; !found && i < rows->len; i++) {
        const Series *series = &((const VerdictRow *)rows->pdata[i])->series;
        // Whatever the parameters, since a speed-up needs the reference point of its sweep.
        found = g_str_equal(series->benchmark, item->benchmark) &&
                g_str_equal(series->variant, item->variant);
    }
    return found;
}

ComparisonPlan *follow_up_plan(const FollowUp *follow_up, const Source *base, const Source *head,
                               const GPtrArray *rows, GError **error) {
    ComparisonPlan *plan =
        comparison_plan_of_commits(follow_up->session, base, head, follow_up->own, error);
    for (guint i = plan ? plan->case_pairs->len : 0; i-- > 0;) {
        if (!has_case_of(rows, g_array_index(plan->case_pairs, CasePair, i).head)) {
            g_array_remove_index(plan->case_pairs, i);
        }
    }
    return plan;
}

static Summary *compare(const FollowUp *follow_up, const char *base_id, const char *head_id,
                        const GPtrArray *rows, GError **error) {
    Session *session = follow_up->session;
    g_autoptr(Source) base = source_resolve(session, base_id, error);
    g_autoptr(Source) head = base && head_id ? source_resolve(session, head_id, error) : NULL;
    if (base == NULL || (head_id != NULL && head == NULL)) {
        return NULL;
    }
    ComparisonRequest request = *follow_up->request;
    request.base = base;
    request.head = head ? head : request.head;
    // Today's config need not be that of either commit.
    request.stores_nothing = head != NULL;
    request.removed = NULL;
    g_autoptr(ComparisonPlan) plan = follow_up_plan(follow_up, base, request.head, rows, error);
    request.comparison_plan = plan;
    g_autoptr(Summary) summary = plan ? comparison_run(session, &request, error) : NULL;
    FollowUp next = {session, &request, follow_up->own, follow_up->obtain};
    return summary != NULL && (head != NULL || accepted_size_judge(&next, summary, error))
               ? g_steal_pointer(&summary)
               : NULL;
}

bool follow_up_compare(const FollowUp *follow_up, const char *base_id, const char *head_id,
                       const GPtrArray *rows, Summary **summary, GError **error) {
    g_autoptr(GError) stop = NULL;
    *summary =
        interrupt_seconds_left() > 0 ? compare(follow_up, base_id, head_id, rows, &stop) : NULL;
    if (stop != NULL && !g_error_matches(stop, RUNNER_ERROR, RUNNER_ERROR_DEADLINE)) {
        g_propagate_error(error, g_steal_pointer(&stop));
        return false;
    }
    return true;
}

bool follow_up_has_commit(const FollowUp *follow_up, const char *id) {
    Repo *repo = follow_up->session->setup.repo;
    g_autoptr(RepoCommit) commit = repo_commit(repo, id, NULL);
    return commit != NULL || (follow_up->obtain != NULL && follow_up->obtain(repo, id));
}
