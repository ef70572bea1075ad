#include "tracker/analysis/scaling/scaling_study.h"

#include "base/errors.h"
#include "tracker/rules/errors.h"
#include "tracker/rules/sweeps/scaling_series.h"
#include "variants/git/worktree.h"

#include <string.h>

enum {
    MOST_METRICS_NAMED = 12
};

ScalingStudy *scaling_study_load(const CheckRequest *request, const ScalingChoice *choice,
                                 GError **error) {
    g_autoptr(ScalingStudy) study = g_new0(ScalingStudy, 1);
    study->curves = g_ptr_array_new_with_free_func((GDestroyNotify)scaling_curve_free);
    if (request->commit == NULL) {
        return g_steal_pointer(&study);
    }
    if (!check_head_load(&study->head, request, &study->why_empty)) {
        if (study->why_empty->domain != STORE_ERROR) {
            return g_steal_pointer(&study);
        }
        g_propagate_error(error, g_steal_pointer(&study->why_empty));
        return NULL;
    }
    study->sweeps = scaling_sweeps_find(study->head.evidence, request->config, choice);
    for (guint i = 0; i < study->sweeps->len; i++) {
        const ScalingSweep *sweep = study->sweeps->pdata[i];
        study->commit = sweep_point(sweep, 0)->value->run->commit;
        g_ptr_array_add(study->curves, scaling_curve_new(sweep));
    }
    return g_steal_pointer(&study);
}

ScalingStudy *scaling_study_load_working_tree(CheckRequest request, const char *top,
                                              const ScalingChoice *choice, GError **error) {
    g_autoptr(Commit) last = NULL;
    if (!store_commit_before(request.store, NULL, &last, error)) {
        return NULL;
    }
    request.commit = last != NULL ? last->id : NULL;
    g_autoptr(WorkTree) tree = NULL;
    if (request.repo != NULL || g_strcmp0(request.commit, UNVERSIONED) == 0) {
        tree = worktree_scan(request.repo, top, error);
        if (tree == NULL) {
            return NULL;
        }
        request.commit = tree->head != NULL ? tree->head : request.commit;
        bool is_own = tree->head != NULL || g_strcmp0(request.commit, UNVERSIONED) == 0;
        request.dirty_tree = tree->dirty && is_own ? tree->id : NULL;
    }
    return scaling_study_load(&request, choice, error);
}

void scaling_study_free(ScalingStudy *study) {
    g_ptr_array_unref(study->curves);
    g_clear_pointer(&study->sweeps, g_ptr_array_unref);
    g_clear_error(&study->why_empty);
    check_head_clear(&study->head);
    g_free(study);
}

// The metrics of a stored sweep, whatever was asked for; NULL if there is no sweep.
static char *list_metrics(const ScalingStudy *study, const ScalingChoice *choice) {
    ScalingChoice any_metric = {.cases = choice->cases};
    g_autoptr(GPtrArray) sweeps =
        study->sweeps ? scaling_sweeps_find(study->head.evidence, NULL, &any_metric) : NULL;
    if (sweeps == NULL || sweeps->len == 0) {
        return NULL;
    }
    const Run *run = sweep_point(sweeps->pdata[0], 0)->value->run;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < run->measurements->len && names->len < MOST_METRICS_NAMED; i++) {
        const Measurement *measurement = run->measurements->pdata[i];
        char *metric = measurement->series.metric;
        if (!scaling_is_derived(measurement) &&
            !g_ptr_array_find_with_equal_func(names, metric, g_str_equal, NULL)) {
            g_ptr_array_add(names, metric);
        }
    }
    g_ptr_array_add(names, NULL);
    return g_strjoinv(", ", (char **)names->pdata);
}

static bool fail_without_curves(const ScalingStudy *study, const ScalingChoice *choice,
                                GError **error) {
    g_autofree char *metrics = list_metrics(study, choice);
    if (metrics != NULL) {
        g_set_error(error, RULES_ERROR, 0, "no sweep has the metric %s%s%s; there are %s",
                    choice->metric ? "'" : "",
                    choice->metric ? choice->metric : "that the config's `scaling` names",
                    choice->metric ? "'" : "", metrics);
    } else if (study->why_empty != NULL && study->why_empty->domain == RULES_ERROR) {
        g_propagate_error(error, g_error_copy(study->why_empty));
    } else {
        g_set_error_literal(error, RUNNER_ERROR, RUNNER_ERROR_SYSTEM,
                            "there is no sweep to show; give --threads 1,2,4, or set `threads` or "
                            "`ranks` to several counts in " CONFIG_FILE_NAME);
    }
    return false;
}

bool scaling_study_check(const ScalingStudy *study, const ScalingChoice *choice, GError **error) {
    if (study->curves->len == 0) {
        return fail_without_curves(study, choice, error);
    }
    for (guint i = 0; i < study->sweeps->len; i++) {
        if (choice->reference == 0 ||
            sweep_reference(study->sweeps->pdata[i])->count == choice->reference) {
            return true;
        }
    }
    const ScalingSweep *sweep = study->sweeps->pdata[0];
    g_autoptr(GString) counts = g_string_new(NULL);
    for (guint i = 0; i < sweep->points->len; i++) {
        if (i == 0 || sweep_point(sweep, i)->count != sweep_point(sweep, i - 1)->count) {
            g_string_append_printf(counts, "%s%.0f", i ? ", " : "", sweep_point(sweep, i)->count);
        }
    }
    g_set_error(error, RULES_ERROR, 0, "--reference %d is not in the sweep; choose one of %s",
                choice->reference, counts->str);
    return false;
}

void scaling_study_set_against(ScalingStudy *study, const ScalingStudy *other) {
    study->against = other;
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < other->curves->len; i++) {
        ScalingSweep *sweep = other->sweeps->pdata[i];
        g_hash_table_insert(by_key, sweep->key, sweep);
    }
    for (guint i = 0; i < study->curves->len; i++) {
        ScalingCurve *curve = study->curves->pdata[i];
        scaling_curve_set_against(curve, g_hash_table_lookup(by_key, curve->sweep->key));
    }
}

ExitCode scaling_study_exit_code(const ScalingStudy *study) {
    ExitCode code = EXIT_PASS;
    for (guint i = 0; i < study->curves->len; i++) {
        const ScalingCurve *curve = study->curves->pdata[i];
        for (guint j = 0; j < curve->point_count; j++) {
            if (curve->points[j].failed) {
                bool wrong = curve->points[j].at->value->head->status == STATUS_WRONG;
                code = exit_code_worst(code, wrong ? EXIT_WRONG_RESULT : EXIT_NOT_MEASURED);
            }
        }
    }
    return code;
}
