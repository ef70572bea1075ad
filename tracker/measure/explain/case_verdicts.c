#include "tracker/measure/explain/case_verdicts.h"

#include <math.h>

#include "tracker/measure/compare/judged_goals.h"
#include "tracker/measure/explain/regressions.h"
#include "tracker/measure/pairs/conclusion.h"
#include "tracker/measure/pairs/schedule.h"
#include "tracker/measure/target/stored.h"

// Two builds of one source differ by about this much, through where their code lies.
#define SMALLEST_MOVE 0.01

typedef struct {
    GPtrArray *cases; // those whose sides both work
    double until_s;
} Timing;

static void show_progress(void *data, guint position, G_GNUC_UNUSED double seconds_left) {
    const ProfiledCase *profiled_case = ((const Timing *)data)->cases->pdata[position];
    session_set_activity(profiled_case->pairs->sides[HEAD]->session, "timing %s",
                         profiled_case->explained->name);
}

static double room_s(void *data) {
    return ((const Timing *)data)->until_s - session_now_s();
}

// A profile says nothing of why a program takes more memory.
static bool is_of_speed(const char *unit) {
    return !g_str_equal(unit, "B");
}

static void note_change(CaseExplanation *explained, const PairedChange *change,
                        const Measurement *measurement) {
    bool moved = (change->low > 0 || change->high < 0) && fabs(change->change) > SMALLEST_MOVE;
    if (moved && is_of_speed(measurement->unit) &&
        fabs(change->change) > fabs(explained->worsening)) {
        explained->worsening =
            measurement->better == BETTER_HIGHER ? -change->change : change->change;
    }
}

// The head's latest run against this base, whatever else was stored for it since; or NULL.
static Run *stored_comparison(const Target *base, const Target *head) {
    Store *store = head->session->setup.store;
    if (store == NULL || base->source == head->source || head->source->dirty) {
        return NULL;
    }
    g_autoptr(GPtrArray) runs = store_runs_at(store, head->source->commit->id, NULL);
    for (guint i = runs ? runs->len : 0; i > 0; i--) {
        if (g_strcmp0(run_detail(runs->pdata[i - 1], DETAIL_BASE), base->source->commit->id) != 0) {
            g_ptr_array_remove_index(runs, i - 1);
        }
    }
    int position = runs ? stored_run_position(runs, head->session, head->item, head->workload) : -1;
    return position >= 0 ? g_ptr_array_steal_index(runs, (guint)position) : NULL;
}

// An earlier `compare` or `ci` may have proved what these pairs could not.
static void take_stored(const ProfiledCase *profiled_case) {
    Target *const *sides = profiled_case->pairs->sides;
    g_autoptr(Run) stored = stored_comparison(sides[BASE], sides[HEAD]);
    for (guint i = 0; stored != NULL && i < stored->measurements->len; i++) {
        const Measurement *measurement = stored->measurements->pdata[i];
        if (measurement->gates && measurement->paired != NULL) {
            note_change(profiled_case->explained, measurement->paired, measurement);
        }
    }
    if (profiled_case->explained->worsening != 0) {
        case_explanation_note(profiled_case->explained,
                              "a stored comparison of these commits shows that this case moved");
    }
}

// What is left over the layouts may be certain, and still a small part of the whole.
static bool is_mostly_as_built(const CaseExplanation *explained) {
    return 4 * fabs(explained->worsening) < fabs(explained->elapsed.as_built);
}

static bool is_placement(const CaseExplanation *explained) {
    const Comparison *elapsed = &explained->elapsed;
    return elapsed->as_built_differs && is_mostly_as_built(explained) &&
           2 * fabs(elapsed->change) < fabs(elapsed->as_built);
}

static void conclude(const ProfiledCase *profiled_case) {
    CaseExplanation *explained = profiled_case->explained;
    const GPtrArray *measurements = profiled_case->pairs->sides[HEAD]->run->measurements;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < measurements->len; i++) {
        Comparison found;
        if (!conclusion_of_series(profiled_case->timing, i, &found, notes)) {
            continue;
        }
        if (i == ELAPSED_SERIES) {
            explained->elapsed = found;
        }
        if (i == ELAPSED_SERIES || pair_driver_series(profiled_case->timing, i)->goal.is_wanted) {
            note_change(explained, &(PairedChange){found.change, found.low, found.high, NAN},
                        measurements->pdata[i]);
        }
    }
    explained->is_placement = is_placement(explained);
    if (explained->worsening == 0 && case_explanation_lacks_runs(explained)) {
        take_stored(profiled_case);
    }
}

// Of the cases that have layouts, the one whose binaries as built seemed furthest apart. NULL if
// any case has moved by more than a small part of that, since there is then something to explain.
static ProfiledCase *placement_suspect(const GPtrArray *cases) {
    ProfiledCase *suspect = NULL;
    for (guint i = 0; i < cases->len; i++) {
        ProfiledCase *profiled_case = cases->pdata[i];
        const CaseExplanation *explained = profiled_case->explained;
        if ((explained->worsening != 0 && !is_mostly_as_built(explained)) ||
            explained->is_placement) {
            return NULL;
        }
        double furthest = suspect ? fabs(suspect->explained->elapsed.as_built) : SMALLEST_MOVE;
        if (target_sampler_both_ok(profiled_case->pairs) &&
            pair_driver_layouts(profiled_case->timing) > 1 &&
            fabs(explained->elapsed.as_built) > furthest) {
            suspect = profiled_case;
        }
    }
    return suspect;
}

typedef struct {
    Sampler sampler; // first, so that its function finds the rest
    Sampler *opened;
} LaterSampler;

static bool run_later(Sampler *sampler, const PairOrder *order, PairResult *result,
                      GError **error) {
    Sampler *opened = ((LaterSampler *)sampler)->opened;
    return opened->run(opened, order, result, error);
}

// Of the elapsed time, with fresh pairs. `found->n` is 0 if there was no time for any.
static bool compare_again(ProfiledCase *profiled_case, bool as_built, double until_s,
                          Comparison *found, GError **error) {
    LaterSampler later = {profiled_case->pairs->sampler, &profiled_case->pairs->sampler};
    later.sampler.open = NULL;
    later.sampler.run = run_later;
    later.sampler.known_noise = NULL;
    later.sampler.layouts = as_built ? 0 : later.sampler.layouts;
    g_autoptr(PairDriver) driver =
        pair_driver_new(&later.sampler, &profiled_case->timing->rule, g_random_int());
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, profiled_case);
    if (!schedule_run(&(Schedule){show_progress, room_s, &(Timing){only, until_s}}, &driver, 1,
                      error)) {
        return false;
    }
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    *found = (Comparison){0};
    conclusion_of_series(driver, ELAPSED_SERIES, found, notes);
    return true;
}

// The machine may have changed between the two comparisons, as when a host moves two virtual CPUs
// off one core. The layouts then show the change as well.
static bool confirm_placement(ProfiledCase *profiled_case, double until_s, GError **error) {
    CaseExplanation *explained = profiled_case->explained;
    Comparison found;
    if (!compare_again(profiled_case, false, until_s, &found, error)) {
        return false;
    }
    if ((found.low > 0 || found.high < 0) && 2 * found.change / explained->elapsed.as_built > 1) {
        explained->elapsed = found;
        explained->worsening = found.change;
        explained->is_placement = false;
    }
    return true;
}

// A verdict spares the binaries as built only a few pairs, which show only a large effect.
static bool compare_as_built(ProfiledCase *profiled_case, double until_s, GError **error) {
    CaseExplanation *explained = profiled_case->explained;
    Comparison found;
    if (!compare_again(profiled_case, true, until_s, &found, error)) {
        return false;
    }
    if (found.n > 0) {
        double threshold =
            pair_driver_series(profiled_case->timing, ELAPSED_SERIES)->goal.threshold;
        explained->elapsed.as_built = found.change;
        explained->elapsed.as_built_differs =
            (found.low > 0 || found.high < 0) && fabs(found.change) > threshold;
        explained->is_placement = is_placement(explained);
    }
    return !explained->is_placement || confirm_placement(profiled_case, until_s, error);
}

bool case_verdicts_measure(const GPtrArray *profiled_cases, const Judge *judge, double budget_s,
                           double until_s, GError **error) {
    const Judge *const judges[] = {judge, NULL};
    g_autoptr(GPtrArray) cases = g_ptr_array_new();
    g_autoptr(GPtrArray) drivers = g_ptr_array_new();
    g_autoptr(GPtrArray) goals = g_ptr_array_new_with_free_func((GDestroyNotify)judged_goals_free);
    for (guint i = 0; i < profiled_cases->len; i++) {
        ProfiledCase *profiled_case = profiled_cases->pdata[i];
        if (target_sampler_both_ok(profiled_case->pairs)) {
            JudgedGoals *own = judged_goals_new(profiled_case->pairs, judges,
                                                FALSE_ALARM_RATE / profiled_cases->len);
            profiled_case->timing->rule =
                (StoppingRule){.goal_of = judged_goals_of, .data = own, .budget_s = budget_s};
            g_ptr_array_add(goals, own);
            g_ptr_array_add(drivers, profiled_case->timing);
            g_ptr_array_add(cases, profiled_case);
        }
    }
    bool timed = schedule_run(&(Schedule){show_progress, room_s, &(Timing){cases, until_s}},
                              (PairDriver *const *)drivers->pdata, drivers->len, error);
    for (guint i = 0; i < cases->len; i++) {
        ProfiledCase *profiled_case = cases->pdata[i];
        if (timed && target_sampler_both_ok(profiled_case->pairs)) {
            conclude(profiled_case);
        }
    }
    ProfiledCase *suspect = timed ? placement_suspect(cases) : NULL;
    timed = timed && (suspect == NULL || compare_as_built(suspect, until_s, error));
    for (guint i = 0; i < cases->len; i++) {
        ProfiledCase *profiled_case = cases->pdata[i];
        // Further pairs are only for their samples, and the goals go.
        g_array_set_size(profiled_case->timing->series, 0);
        profiled_case->timing->rule = (StoppingRule){0};
    }
    return timed;
}

void case_verdicts_take(CaseExplanation *explained, const Summary *verdicts) {
    const VerdictRow *row = regressions_worst_of(verdicts, &explained->series);
    explained->worsening = row && is_of_speed(row->unit) ? fabs(row->change) : 0;
}
