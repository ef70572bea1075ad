#include "tracker/measure/compare/comparison_plan.h"

#include "tracker/measure/compare/base_plan.h"
#include "tracker/measure/target/problem.h"

#include <string.h>

static ComparisonPlan *comparison_plan_new(void) {
    ComparisonPlan *comparison_plan = g_new0(ComparisonPlan, 1);
    comparison_plan->case_pairs = g_array_new(FALSE, FALSE, sizeof(CasePair));
    comparison_plan->configs = g_ptr_array_new_with_free_func((GDestroyNotify)config_free);
    comparison_plan->cases = g_ptr_array_new_with_free_func((GDestroyNotify)case_free);
    return comparison_plan;
}

void comparison_plan_free(ComparisonPlan *comparison_plan) {
    g_array_unref(comparison_plan->case_pairs);
    g_ptr_array_unref(comparison_plan->cases);
    plan_free(comparison_plan->base_plan);
    g_ptr_array_unref(comparison_plan->configs);
    g_free(comparison_plan);
}

// A base whose config is broken must not block the commit that mends it.
static bool read_own_config(Session *session, ComparisonPlan *comparison_plan, const Source *source,
                            const OwnConfig *own, Config **config, GError **error) {
    g_autoptr(GBytes) text = NULL;
    if (source != NULL && own->path != NULL &&
        !repo_read_file(session->setup.repo, source->built_commit, own->path, &text, error)) {
        return false;
    }
    if (text == NULL || g_bytes_get_size(text) == 0) {
        return true;
    }
    g_autofree char *label = source_label(source);
    g_autofree char *name = g_strdup_printf("%s:%s", label, own->path);
    g_autoptr(GError) fault = NULL;
    Config *parsed = config_parse(g_bytes_get_data(text, NULL), g_bytes_get_size(text), name,
                                  own->profile, &fault);
    if (parsed != NULL) {
        g_ptr_array_add(comparison_plan->configs, parsed);
    } else {
        session_warn(session, "%s is built with today's config, as its own is not valid: %s", label,
                     fault->message);
    }
    *config = parsed;
    return true;
}

static const Case *built_by(const Session *session, ComparisonPlan *comparison_plan,
                            const Case *item, const Config *config, GError **error) {
    Case *own = plan_case_built_by(session->plan, item, config, error);
    if (own != NULL) {
        g_ptr_array_add(comparison_plan->cases, own);
    }
    return own;
}

static bool is_checked_out(const Session *session, const Source *source) {
    g_autofree char *current =
        source->built_commit ? repo_resolve(session->setup.repo, "HEAD", NULL) : NULL;
    return g_strcmp0(current, source->built_commit) == 0;
}

ComparisonPlan *comparison_plan_of_commits(Session *session, const Source *base, const Source *head,
                                           const OwnConfig *own, GError **error) {
    g_autoptr(ComparisonPlan) comparison_plan = comparison_plan_new();
    Config *base_config = NULL;
    Config *head_config = NULL;
    bool as_today = !own->always && is_checked_out(session, head);
    if (!read_own_config(session, comparison_plan, base, own, &base_config, error) ||
        !read_own_config(session, comparison_plan, as_today ? NULL : head, own, &head_config,
                         error)) {
        return NULL;
    }
    // Two commits of the past are measured by today's config, as `run` would measure them.
    if (base_config != NULL && as_today) {
        comparison_plan->base_plan = base_plan_new(session, base_config);
        comparison_plan->base_config = comparison_plan->base_plan ? base_config : NULL;
    }
    for (guint i = 0; i < session->plan->cases->len; i++) {
        const Case *item = session->plan->cases->pdata[i];
        CasePair case_pair = {.head = built_by(session, comparison_plan, item, head_config, error)};
        if (case_pair.head != NULL && base != NULL) {
            case_pair.base = built_by(session, comparison_plan, item, base_config, error);
        }
        if (case_pair.head == NULL || (base != NULL && case_pair.base == NULL)) {
            return NULL;
        }
        g_array_append_val(comparison_plan->case_pairs, case_pair);
    }
    return g_steal_pointer(&comparison_plan);
}

ComparisonPlan *comparison_plan_of_removed(const Session *session, const ComparisonPlan *other,
                                           const GPtrArray *removed) {
    ComparisonPlan *comparison_plan = comparison_plan_new();
    for (guint i = 0; i < removed->len; i++) {
        Case *head =
            plan_case_built_by(other->base_plan, removed->pdata[i], session->setup.config, NULL);
        if (head != NULL) {
            g_ptr_array_add(comparison_plan->cases, head);
            g_array_append_vals(comparison_plan->case_pairs, (&(CasePair){removed->pdata[i], head}),
                                1);
        }
    }
    return comparison_plan;
}

// The same number of threads and ranks if there is such a case, else the first.
static const Case *find_counterpart(const Plan *plan, const char *variant, const Case *head) {
    const Case *found = NULL;
    for (guint i = 0; i < plan->cases->len; i++) {
        const Case *item = plan->cases->pdata[i];
        bool as_wide = item->threads == head->threads && item->ranks == head->ranks;
        if (strcmp(item->variant, variant) == 0 && case_same_problem(item, head) &&
            (found == NULL || as_wide)) {
            found = item;
        }
    }
    return found;
}

ComparisonPlan *comparison_plan_of_variants(const Session *session, const char *base,
                                            const char *head, GError **error) {
    g_autoptr(ComparisonPlan) comparison_plan = comparison_plan_new();
    for (guint i = 0; i < session->plan->cases->len; i++) {
        const Case *item = session->plan->cases->pdata[i];
        CasePair case_pair = {find_counterpart(session->plan, base, item), item};
        if (strcmp(item->variant, head) == 0 && case_pair.base != NULL) {
            g_array_append_val(comparison_plan->case_pairs, case_pair);
        }
    }
    if (comparison_plan->case_pairs->len == 0) {
        g_set_error(error, PLAN_ERROR, 0,
                    "no benchmark runs under both %s and %s with the same parameters", base, head);
        return NULL;
    }
    return g_steal_pointer(&comparison_plan);
}
