#include "tracker/measure/bisect/findings.h"

#include <math.h>
#include <string.h>

Bisection *bisection_new(GPtrArray *path, PathShape shape) {
    Bisection *bisection = g_new(Bisection, 1);
    *bisection = (Bisection){
        .path = path,
        .shape = shape,
        .measured = {0, (int)path->len - 1},
        .blames = g_ptr_array_new_with_free_func((GDestroyNotify)blame_free),
        .skips = g_array_new(FALSE, FALSE, sizeof(Skip)),
        .paths = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref),
        .trials = g_ptr_array_new_with_free_func((GDestroyNotify)trial_free),
    };
    g_ptr_array_add(bisection->paths, path);
    return bisection;
}

void bisection_free(Bisection *bisection) {
    g_ptr_array_unref(bisection->blames);
    g_array_unref(bisection->skips);
    g_ptr_array_unref(bisection->paths);
    g_ptr_array_unref(bisection->trials);
    g_free(bisection);
}

const Commit *bisection_commit(const Bisection *bisection, int position) {
    return bisection->path->pdata[position];
}

const Skip *bisection_find_skip(const Bisection *bisection, const Commit *commit) {
    for (guint i = 0; i < bisection->skips->len; i++) {
        const Skip *skip = &g_array_index(bisection->skips, Skip, i);
        if (strcmp(skip->commit->id, commit->id) == 0) {
            return skip;
        }
    }
    return NULL;
}

static ExitCode exit_code_of_ends(const Bisection *bisection, bool strict) {
    const Commit *newest = bisection_commit(bisection, (int)bisection->path->len - 1);
    const Skip *skip = bisection_find_skip(bisection, newest);
    // A series that was dropped on the way is no failure.
    if (skip != NULL && skip->status != STATUS_NO_VALUE) {
        return skip->status == STATUS_WRONG ? EXIT_WRONG_RESULT : EXIT_NOT_MEASURED;
    }
    Verdict verdict = bisection->ends ? trial_verdict(bisection->ends) : VERDICT_FAILED;
    // If what could be measured shows nothing, the change may lie in the rest.
    bool unanswered = bisection->blames->len == 0 && bisection->skips->len > 0;
    return !bisection->complete || verdict == VERDICT_FAILED || unanswered ||
                   (verdict == VERDICT_INCONCLUSIVE &&
                    (strict || bisection->ends->comparison.unproved))
               ? EXIT_NOT_MEASURED
               : EXIT_PASS;
}

ExitCode bisection_exit_code(const Bisection *bisection, bool strict) {
    ExitCode code = exit_code_of_ends(bisection, strict);
    for (guint i = 0; i < bisection->blames->len; i++) {
        const Blame *blame = bisection->blames->pdata[i];
        if (blame_is_regression(blame)) {
            code = exit_code_worst(code, EXIT_REGRESSION);
        }
        if (strict && (blame->kind == FINDING_UNCHECKED || blame->kind == FINDING_UNCLEAR)) {
            code = exit_code_worst(code, EXIT_NOT_MEASURED);
        }
    }
    return code;
}

Blame *blame_new(const BisectFinding *finding, const GPtrArray *path) {
    Blame *blame = g_new(Blame, 1);
    *blame = (Blame){.kind = finding->kind,
                     .base = path->pdata[finding->span.from],
                     .commits = g_ptr_array_new(),
                     .trial = finding->probe.source,
                     .notes = g_ptr_array_new_with_free_func(g_free)};
    for (int i = finding->span.from + 1; i <= finding->span.to; i++) {
        g_ptr_array_add(blame->commits, path->pdata[i]);
    }
    return blame;
}

void blame_free(Blame *blame) {
    g_ptr_array_unref(blame->commits);
    g_ptr_array_unref(blame->notes);
    g_free(blame);
}

const Commit *blame_last(const Blame *blame) {
    return blame->commits->pdata[blame->commits->len - 1];
}

bool blame_hints_at_step(const Blame *blame) {
    return fabs(blame->trial->comparison.change) > blame->trial->threshold;
}

bool blame_is_regression(const Blame *blame) {
    return blame->kind != FINDING_UNCHECKED && blame->kind != FINDING_OPEN &&
           trial_is_worse(blame->trial);
}
