#include "tracker/pipeline/base.h"

#include "runners/interrupt.h"
#include "tracker/notify/errors.h"
#include "tracker/pipeline/remote_history.h"

typedef struct {
    const CiJob *job;
    RemoteHistory *history;
    const RepoCommit *head;
    BaseChoice *choice;
} Search;

// Takes over `id` and `reason`. False if `id` is NULL.
static bool settle(Search *search, char *id, char *reason) {
    if (!id) {
        g_free(reason);
        return false;
    }
    search->choice->base = id;
    search->choice->reason = reason;
    return true;
}

static char *explain_gap(const Search *search, const char *what, const char *branch) {
    const RemoteHistory *history = search->history;
    const char *remote = history->remote ? history->remote : "REMOTE";
    bool shallow = repo_is_shallow(history->repo);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "this clone lacks %s", what);
    if (history->failure) {
        g_string_append_printf(text, ", and fetching failed (%s)", history->failure);
    }
    g_string_append_printf(text, "; run `git fetch %s%s", shallow ? "--unshallow " : "", remote);
    if (branch) {
        g_string_append_printf(text, " %s:refs/remotes/%s/%s", branch, remote, branch);
    }
    g_string_append(text, "` first");
    if (shallow && search->job->provider->clone_advice) {
        g_string_append_printf(text, ", or %s", search->job->provider->clone_advice);
    }
    return g_string_free(text, FALSE);
}

static bool fail(const Search *search, const char *what, const char *branch, GError **error) {
    if (interrupt_check(error)) {
        g_autofree char *message = explain_gap(search, what, branch);
        g_set_error_literal(error, NOTIFY_ERROR, 0, message);
    }
    return false;
}

// An ancestor of the head comes with deepening; any other commit has to be asked for.
static char *obtain(Search *search, const char *id) {
    char *found = history_find(search->history, id);
    if (!found) {
        history_fetch_commit(search->history, id);
        found = history_find(search->history, id);
    }
    while (!found && history_deepen(search->history)) {
        found = history_find(search->history, id);
    }
    return found;
}

// In a shallow clone a common ancestor is not known to be the best until all since it is there.
static char *merge_base_with(Search *search, const char *tip) {
    char *base = NULL;
    do {
        g_free(base);
        base = history_merge_base(search->history, search->head->id, tip);
    } while (!(base && history_is_whole_since(search->history, base)) &&
             history_deepen(search->history));
    return base;
}

// A runner that keeps its workspace may hold a stale branch. A person's clone is left alone.
static char *merge_base_with_branch(Search *search, const char *branch) {
    g_autofree char *known = history_find_branch(search->history, branch);
    if (!known || search->job->provider != &shell_provider ||
        repo_is_shallow(search->history->repo)) {
        history_fetch_branch(search->history, branch);
    }
    g_autofree char *tip = history_find_branch(search->history, branch);
    return tip ? merge_base_with(search, tip) : NULL;
}

static bool choose_parent(Search *search, const char *reason, GError **error) {
    const char *parent = search->head->parents[0];
    if (!parent) {
        search->choice->reason = g_strdup("the first commit has no base");
        return true;
    }
    g_autofree char *what = g_strdup_printf("the base, %s", parent);
    return settle(search, obtain(search, parent), g_strdup(reason)) ||
           fail(search, what, NULL, error);
}

static bool choose_given(Search *search, const char *revision, GError **error) {
    RemoteHistory *history = search->history;
    g_autofree char *id = ci_commit_id(revision);
    char *base = id ? obtain(search, id) : history_find(history, revision);
    if (!base && !id) {
        g_autofree char *prefix = g_strconcat(history->remote ? history->remote : "", "/", NULL);
        const char *name = revision + (g_str_has_prefix(revision, prefix) ? strlen(prefix) : 0);
        g_autofree char *branch = g_strndup(name, strcspn(name, "~^"));
        if (!g_str_equal(branch, "HEAD") && !history_fetch_branch(history, branch)) {
            history_fetch_tag(history, branch);
        }
        do {
            base = history_find(history, revision);
            base = base ? base : history_find_branch(history, name);
        } while (!base && history_deepen(history));
    }
    g_autofree char *what = g_strdup_printf("the commit '%s' that --base names", revision);
    return settle(search, base, g_strdup("given by --base")) || fail(search, what, NULL, error);
}

// Forges merge the request into the target, and Jenkins the target into the request. Gives the
// target's side, or NULL if the head is no test merge.
static const char *recognise_test_merge(Search *search) {
    char **parents = search->head->parents;
    bool announced = g_strcmp0(search->job->test_merge, search->head->id) == 0;
    const char *named =
        announced && g_strv_length(parents) == 2 ? parents[1] : search->job->request_head;
    g_autofree char *id = ci_commit_id(named);
    g_autofree char *proposed = id ? g_strdup(id) : history_find(search->history, named);
    if (!proposed || g_strv_length(parents) != 2 ||
        !g_strv_contains((const char *const *)parents, proposed)) {
        return NULL;
    }
    search->choice->real_head = g_strdup(proposed);
    return parents[g_str_equal(parents[0], proposed) ? 1 : 0];
}

// Scripts and CI systems also write the branch main as refs/heads/main or origin/main.
static char *plain_branch_name(const RemoteHistory *history, const char *name) {
    g_autofree char *remote = g_strconcat(history->remote ? history->remote : "", "/", NULL);
    g_autofree char *tracking = g_strconcat("refs/remotes/", remote, NULL);
    const char *const prefixes[] = {"refs/heads/", tracking, remote};
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        if (g_str_has_prefix(name, prefixes[i])) {
            return g_strdup(name + strlen(prefixes[i]));
        }
    }
    return g_strdup(name);
}

static bool choose_for_request(Search *search, GError **error) {
    const CiJob *job = search->job;
    if (job->request_base &&
        settle(search, obtain(search, job->request_base), g_strdup("the base of the request"))) {
        return true;
    }
    g_autofree char *target = job->target_branch
                                  ? plain_branch_name(search->history, job->target_branch)
                                  : history_default_branch(search->history, true);
    g_autofree char *base = target ? merge_base_with_branch(search, target) : NULL;
    if (!base) {
        return fail(search, "a merge base with the target branch", target, error);
    }
    if (!g_str_equal(base, search->head->id)) {
        return settle(search, g_steal_pointer(&base),
                      g_strdup_printf("the merge base with %s", target));
    }
    g_autofree char *proposed = ci_commit_id(job->request_head);
    g_autofree char *merged =
        proposed ? history_merge_base(search->history, search->head->id, proposed) : NULL;
    if (g_strcmp0(proposed, merged) != 0) {
        g_set_error(error, NOTIFY_ERROR, 0,
                    "%s is checked out instead of the pull request; run on the event "
                    "`pull_request`, which checks out its test merge",
                    target);
        return false;
    }
    return choose_parent(search, "the first parent", error);
}

// After a force-push, the last commit that the old and the new branch share.
static bool choose_before_push(Search *search) {
    const char *named = search->job->before;
    g_autofree char *before = named ? obtain(search, named) : NULL;
    g_autofree char *base = before ? merge_base_with(search, before) : NULL;
    if (named && !before) {
        search->choice->warning = g_strdup_printf(
            "%.7s, the commit before the push, cannot be fetched; only the last commit is judged",
            named);
    }
    if (!base || g_str_equal(base, search->head->id)) {
        return false;
    }
    bool forced = !g_str_equal(base, before);
    return settle(search, g_steal_pointer(&base),
                  g_strdup(forced ? "the last commit that the force-push kept"
                                  : "the commit before the push"));
}

static bool is_on_trunk(const CiJob *job, const char *trunk) {
    return job->protected_branch || g_strcmp0(job->branch, trunk) == 0 ||
           (job->before && !job->branch);
}

// A topic branch is judged as a whole, so that its second push cannot hide its first.
static bool choose_for_push(Search *search, GError **error) {
    const CiJob *job = search->job;
    bool may_ask = job->provider != &shell_provider || repo_is_shallow(search->history->repo);
    g_autofree char *trunk = job->default_branch ? g_strdup(job->default_branch)
                                                 : history_default_branch(search->history, may_ask);
    if (trunk && !is_on_trunk(job, trunk)) {
        g_autofree char *base = merge_base_with_branch(search, trunk);
        if (base && !g_str_equal(base, search->head->id)) {
            return settle(search, g_steal_pointer(&base),
                          g_strdup_printf("the merge base with %s", trunk));
        }
        if (!base && search->history->failure) {
            return fail(search, "a merge base with the default branch", trunk, error);
        }
    }
    if (!trunk && !job->branch && !job->before && repo_is_shallow(search->history->repo)) {
        search->choice->warning =
            explain_gap(search, "the default branch, so only the last commit is judged", NULL);
    }
    search->choice->on_trunk = true;
    return choose_before_push(search) || choose_parent(search, "the first parent", error);
}

static bool choose(Search *search, const char *revision, GError **error) {
    const char *target_side = recognise_test_merge(search);
    if (revision) {
        const CiJob *job = search->job;
        g_autofree char *trunk = job->default_branch
                                     ? g_strdup(job->default_branch)
                                     : history_default_branch(search->history, false);
        search->choice->on_trunk = !job->pull_request && (!trunk || is_on_trunk(job, trunk));
        return choose_given(search, revision, error);
    }
    if (target_side) {
        g_autofree char *what = g_strdup_printf("the base, %s", target_side);
        return settle(search, obtain(search, target_side),
                      g_strdup("the target branch as it was merged")) ||
               fail(search, what, NULL, error);
    }
    return search->job->pull_request ? choose_for_request(search, error)
                                     : choose_for_push(search, error);
}

// Any commit between base and head may carry a trailer that accepts a slowdown.
static void complete_range(Search *search) {
    BaseChoice *choice = search->choice;
    while (!history_is_whole_since(search->history, choice->base)) {
        if (!history_deepen(search->history)) {
            g_free(choice->warning);
            choice->warning = explain_gap(
                search, "commits since the base, so their acceptances are not seen", NULL);
            return;
        }
    }
}

BaseChoice *base_choose(Repo *repo, const CiJob *job, const char *revision, GError **error) {
    g_autoptr(BaseChoice) choice = g_new0(BaseChoice, 1);
    choice->head = repo_resolve(repo, "HEAD", error);
    g_autoptr(RepoCommit) head = choice->head ? repo_commit(repo, choice->head, error) : NULL;
    if (!head) {
        return NULL;
    }
    g_auto(RemoteHistory) history;
    history_init(&history, repo, head->id);
    Search search = {job, &history, head, choice};
    if (!choose(&search, revision, error)) {
        return NULL;
    }
    if (choice->base) {
        complete_range(&search);
    }
    return interrupt_check(error) ? g_steal_pointer(&choice) : NULL;
}

void base_choice_free(BaseChoice *choice) {
    g_free(choice->head);
    g_free(choice->base);
    g_free(choice->reason);
    g_free(choice->real_head);
    g_free(choice->warning);
    g_free(choice);
}

bool base_obtain(Repo *repo, const char *id) {
    g_autofree char *head = repo_resolve(repo, "HEAD", NULL);
    if (head == NULL) {
        return false;
    }
    g_auto(RemoteHistory) history;
    history_init(&history, repo, head);
    g_autofree char *found = history_find(&history, id);
    while (found == NULL && history_deepen(&history)) {
        found = history_find(&history, id);
    }
    return found != NULL;
}
