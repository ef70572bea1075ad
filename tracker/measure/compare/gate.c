#include "tracker/measure/compare/gate.h"

#include "runners/interrupt.h"
#include "tracker/measure/compare/accepted_size.h"
#include "tracker/measure/compare/base_plan.h"
#include "tracker/measure/compare/creep.h"
#include "tracker/measure/target/recipe.h"

enum {
    MOST_BROKEN_ANCESTORS = 20
};

static void ignore_failure(G_GNUC_UNUSED void *data, G_GNUC_UNUSED const char *sentence,
                           G_GNUC_UNUSED const char *log_tail, G_GNUC_UNUSED const char *log_path) {
}

// Such a case may well need a file that has gone with it, so only a slowdown counts against it.
static bool judge_removed(const FollowUp *follow_up, const GPtrArray *removed, Summary *summary,
                          GError **error) {
    Session *session = follow_up->session;
    ComparisonRequest request = *follow_up->request;
    if (removed->len == 0 || request.base_judge == NULL) {
        return true;
    }
    g_autoptr(ComparisonPlan) plan =
        comparison_plan_of_removed(session, request.comparison_plan, removed);
    request.comparison_plan = plan;
    request.judge = g_steal_pointer(&request.base_judge);
    request.removed = NULL;
    request.stores_nothing = true;
    Observer observer = session->setup.observer;
    session->setup.observer.failure = ignore_failure;
    g_autoptr(Summary) other = comparison_run(session, &request, NULL);
    session->setup.observer = observer;
    for (guint i = other ? other->rows->len : 0; i-- > 0;) {
        if (verdict_row_blocks(other->rows->pdata[i])) {
            g_ptr_array_add(
                summary_take_row(summary, other, i)->notes,
                g_strdup("the head's config lacks this case, so the base's config runs it"));
        }
    }
    summary->measured_s += other ? other->measured_s : 0;
    return interrupt_signal() == 0 || interrupt_check(error);
}

typedef enum {
    ANCESTOR_BUILDS,
    ANCESTOR_IS_BROKEN,
    ANCESTOR_IS_TOO_OLD
} Ancestor;

// It builds if any of the rows' cases does.
static Ancestor try_ancestor(const FollowUp *follow_up, const char *id, const GPtrArray *rows) {
    Session *session = follow_up->session;
    g_autoptr(Source) source =
        follow_up_has_commit(follow_up, id) ? source_resolve(session, id, NULL) : NULL;
    g_autoptr(ComparisonPlan) plan =
        source ? follow_up_plan(follow_up, source, follow_up->request->head, rows, NULL) : NULL;
    Ancestor found = ANCESTOR_IS_TOO_OLD;
    for (guint i = 0; plan != NULL && found != ANCESTOR_BUILDS && i < plan->case_pairs->len; i++) {
        const Case *item = g_array_index(plan->case_pairs, CasePair, i).base;
        const Build *build = plan->base_plan == NULL || base_plan_has(plan->base_plan, item)
                                 ? recipe_build(session, item, source, NULL)
                                 : NULL;
        found = build == NULL ? found : build->ok ? ANCESTOR_BUILDS : ANCESTOR_IS_BROKEN;
    }
    return found;
}

static GPtrArray *rows_without_base(const Summary *summary) {
    GPtrArray *rows = g_ptr_array_new();
    for (guint i = 0; i < summary->rows->len; i++) {
        if (((const VerdictRow *)summary->rows->pdata[i])->base_is_broken) {
            g_ptr_array_add(rows, summary->rows->pdata[i]);
        }
    }
    return rows;
}

static void take_rows_of_ancestor(Summary *summary, Summary *other) {
    g_autofree char *base = commit_short_id(summary->base->id);
    g_autofree char *ancestor = commit_short_id(other->base->id);
    for (guint i = other->rows->len; i-- > 0;) {
        const VerdictRow *row = other->rows->pdata[i];
        const VerdictRow *own = summary_find_row(summary, row);
        if (!row->base_is_broken && (own == NULL || own->base_is_broken)) {
            g_ptr_array_add(
                summary_take_row(summary, other, i)->notes,
                g_strdup_printf("the base %s does not build, so this is against %s, its nearest "
                                "ancestor that does",
                                base, ancestor));
        }
    }
    summary->measured_s += other->measured_s;
}

static bool replace_broken_base(const FollowUp *follow_up, Summary *summary, GError **error) {
    Repo *repo = follow_up->session->setup.repo;
    g_autoptr(RepoCommit) commit = repo_commit(repo, summary->base->id, NULL);
    for (int age = 0; commit != NULL && commit->parents[0] != NULL && age < MOST_BROKEN_ANCESTORS;
         age++) {
        g_autofree char *id = g_strdup(commit->parents[0]);
        g_autoptr(GPtrArray) rows = rows_without_base(summary);
        Ancestor ancestor = rows->len > 0 ? try_ancestor(follow_up, id, rows) : ANCESTOR_IS_TOO_OLD;
        g_autoptr(Summary) other = NULL;
        if (ancestor == ANCESTOR_BUILDS &&
            !follow_up_compare(follow_up, id, NULL, rows, &other, error)) {
            return false;
        }
        if (other != NULL) {
            take_rows_of_ancestor(summary, other);
        }
        repo_commit_free(commit);
        commit = ancestor == ANCESTOR_IS_TOO_OLD ? NULL : repo_commit(repo, id, NULL);
    }
    return interrupt_signal() == 0 || interrupt_check(error);
}

Summary *gate_run(const FollowUp *first, bool on_trunk, GError **error) {
    const Config *today = first->session->setup.config;
    const Config *own = first->request->comparison_plan->base_config;
    Config earlier = own ? *own : (Config){0};
    earlier.successor = today;
    earlier.directory = today->directory;
    g_autoptr(Judge) base_judge = own ? judge_new_like(first->request->judge, &earlier) : NULL;
    g_autoptr(GPtrArray) removed = g_ptr_array_new();
    ComparisonRequest request = *first->request;
    request.base_judge = base_judge;
    request.removed = removed;
    FollowUp follow_up = {first->session, &request, first->own, first->obtain};
    g_autoptr(Summary) summary = comparison_run(first->session, &request, error);
    if (summary == NULL || request.base == NULL) {
        return g_steal_pointer(&summary);
    }
    bool judged = accepted_size_judge(&follow_up, summary, error) &&
                  (!on_trunk || creep_judge(&follow_up, summary, error)) &&
                  replace_broken_base(&follow_up, summary, error) &&
                  judge_removed(&follow_up, removed, summary, error);
    summary_sort(summary);
    return judged ? g_steal_pointer(&summary) : NULL;
}
