#include "tracker/measure/target/reference.h"

#include "tracker/measure/target/answer.h"
#include "tracker/measure/target/problem.h"
#include "tracker/measure/target/recipe.h"

#include <string.h>

static const Case *find_reference(Session *session, const Case *item, GError **error) {
    if (session->whole_plan == NULL) {
        PlanOverrides unselected = session->setup.overrides;
        unselected.variants = NULL;
        session->whole_plan = plan_new(session->setup.config, &unselected, session->host, error);
    }
    if (session->whole_plan == NULL) {
        return NULL;
    }
    for (guint i = 0; i < session->whole_plan->cases->len; i++) {
        const Case *other = session->whole_plan->cases->pdata[i];
        if (other->is_reference && case_same_problem(other, item)) {
            return other;
        }
    }
    g_autofree char *name = case_name(item);
    g_set_error(error, PLAN_ERROR, 0,
                "the reference variant has no run with the parameters of %s, so `numbers` has "
                "nothing to compare with; name a reference file",
                name);
    return NULL;
}

static bool is_only_case(const Plan *plan, const Case *item) {
    for (guint i = 0; i < plan->cases->len; i++) {
        const Case *other = plan->cases->pdata[i];
        if (other != item && strcmp(other->benchmark, item->benchmark) == 0) {
            return false;
        }
    }
    return true;
}

static const GArray *keep_numbers(Target *target, const char *key, GBytes *text) {
    GArray *numbers = answer_numbers(target->item, text);
    g_hash_table_insert(target->session->reference_numbers, g_strdup(key), numbers);
    return numbers;
}

static bool expect_reference_variant(Target *target, GError **error) {
    Session *session = target->session;
    const Case *item = find_reference(session, target->item, error);
    if (item == NULL) {
        return false;
    }
    if (is_only_case(session->whole_plan, item)) {
        session_warn(session,
                     "%s is its own reference, so `numbers` shows only that its answer repeats; "
                     "name a reference file, or add a variant with `rev`",
                     target->name);
    }
    g_autofree char *key = g_strdup_printf("%p %p", (void *)item, (void *)target->source);
    target->expected_numbers = g_hash_table_lookup(session->reference_numbers, key);
    if (target->expected_numbers != NULL) {
        return true;
    }
    g_autoptr(Target) reference = target_new(session, item, target->source, error);
    if (reference == NULL || !target_warm_up(reference, error)) {
        return false;
    }
    if (target_ok(reference)) {
        Output output = {&reference->last, reference->build->directory, reference->files_before,
                         NULL};
        g_autoptr(GBytes) text = output_read(
            &output, reference->item->check ? reference->item->check->file : NULL, false, error);
        target->expected_numbers = text ? keep_numbers(target, key, text) : NULL;
        return text != NULL;
    }
    // The reference itself will fail in its own right.
    if (strcmp(reference->name, target->name) != 0) {
        target_fail(target, STATUS_NO_VALUE,
                    "its answer cannot be checked, as the reference variant failed", "", NULL);
    }
    return true;
}

static bool expect_file(Target *target, const char *file, GError **error) {
    g_autofree char *expanded = target_expand(target, file);
    g_autofree char *path =
        g_canonicalize_filename(expanded, recipe_config_directory(target->session));
    g_autofree char *key = g_strconcat(target->item->benchmark, " ", path, NULL);
    target->expected_numbers = g_hash_table_lookup(target->session->reference_numbers, key);
    if (target->expected_numbers != NULL) {
        return true;
    }
    char *content = NULL;
    size_t size = 0;
    if (!g_file_get_contents(path, &content, &size, error)) {
        g_prefix_error(error, "the reference file of %s, which is looked for beside the config: ",
                       target->item->benchmark);
        return false;
    }
    g_autoptr(GBytes) text = g_bytes_new_take(content, size);
    target->expected_numbers = keep_numbers(target, key, text);
    return true;
}

Target *reference_checked_target(Session *session, const Case *item, const Source *source,
                                 GError **error) {
    g_autoptr(Target) target = target_new(session, item, source, error);
    const NumbersSpec *numbers = item->check ? item->check->numbers : NULL;
    if (target == NULL || numbers == NULL || !target_ok(target)) {
        return g_steal_pointer(&target);
    }
    bool found = numbers->reference_file ? expect_file(target, numbers->reference_file, error)
                                         : expect_reference_variant(target, error);
    return found ? g_steal_pointer(&target) : NULL;
}
