#include "tracker/analysis/check/track.h"

#include <math.h>
#include <string.h>

enum {
    MOST_RUNS_A_COMMIT = 8,
    RUNS_WITH_SAMPLES = 2, // with more runs than this, their samples are not needed
};

typedef struct {
    RunValue value;
    char *commit;
    GArray *samples; // or NULL
} EarlierRun;

struct Track {
    Evidence *evidence;
    GArray *head_runs; // RunValue, newest first
    GArray *earlier;   // EarlierRun, newest first
    GArray *former;    // RunValue, oldest first: from before an acceptance, for their noise alone
    char *last_commit; // of the last run offered
    int commits;       // that had the series, in any state
    int runs_at_commit;
    char *why_none;         // why the nearest run that was left out is no baseline
    char *acceptance;       // that cut the history
    GPtrArray *differences; // sentences on how the nearest run was built or named otherwise
};

static void earlier_run_clear(gpointer data) {
    EarlierRun *run = data;
    g_free(run->commit);
    g_clear_pointer(&run->samples, g_array_unref);
}

Track *track_new(Evidence *latest) {
    Track *track = g_new(Track, 1);
    *track = (Track){.evidence = latest,
                     .head_runs = g_array_new(FALSE, FALSE, sizeof(RunValue)),
                     .earlier = g_array_new(FALSE, FALSE, sizeof(EarlierRun)),
                     .former = g_array_new(FALSE, FALSE, sizeof(RunValue)),
                     .differences = g_ptr_array_new_with_free_func(g_free)};
    g_array_set_clear_func(track->earlier, earlier_run_clear);
    return track;
}

void track_free(Track *track) {
    g_array_unref(track->head_runs);
    g_array_unref(track->earlier);
    g_array_unref(track->former);
    g_free(track->last_commit);
    g_free(track->why_none);
    g_free(track->acceptance);
    g_ptr_array_unref(track->differences);
    g_free(track);
}

Evidence *track_evidence(const Track *track) {
    return track->evidence;
}

static RunValue value_of(const Measurement *measurement) {
    return run_value_of((const double *)measurement->samples->data, measurement->samples->len);
}

// Why a run says nothing about the head's, or NULL if it does.
static const char *mismatch(const Track *track, const Run *run, const Measurement *measurement) {
    if (strcmp(run->workload, track->evidence->run->workload) != 0) {
        return "had another workload (command, params or dataset), so a new history starts here";
    }
    if (measurement->status != STATUS_OK || measurement->samples->len == 0) {
        return "failed";
    }
    if (strcmp(measurement->unit, track->evidence->head->unit) != 0) {
        return "had another unit, so a new history starts here";
    }
    return NULL;
}

void track_offer_head_run(Track *track, const Run *run, const Measurement *measurement) {
    const Run *latest = track->evidence->run;
    bool same_build = strcmp(run->compiler, latest->compiler) == 0 &&
                      strcmp(run->flags, latest->flags) == 0 &&
                      (!run->dirty || strcmp(run->tree, latest->tree) == 0);
    if (same_build && mismatch(track, run, measurement) == NULL &&
        track->head_runs->len < MOST_RUNS_A_COMMIT) {
        RunValue value = value_of(measurement);
        g_array_append_val(track->head_runs, value);
    }
}

static void note_difference(Track *track, const char *what, const char *before, const char *after) {
    if (*before != '\0' && *after != '\0' && strcmp(before, after) != 0) {
        g_ptr_array_add(track->differences,
                        g_strdup_printf("the %s changed from '%s' to '%s'", what, before, after));
    }
}

static guint count_runs(const Track *track) {
    return track->earlier->len + track->former->len;
}

void track_offer_earlier_run(Track *track, const Run *run, const Measurement *measurement) {
    if (g_strcmp0(track->last_commit, run->commit->id) != 0) {
        record_set_text(&track->last_commit, run->commit->id);
        track->commits++;
        track->runs_at_commit = 0;
    }
    const char *reason = mismatch(track, run, measurement);
    if (reason != NULL && track->why_none == NULL) {
        g_autofree char *commit = commit_short_id(run->commit->id);
        track->why_none = g_strdup_printf("the run at %s %s", commit, reason);
    }
    if (reason != NULL || ++track->runs_at_commit > MOST_RUNS_A_COMMIT ||
        count_runs(track) == BASELINE_MOST_RUNS) {
        return;
    }
    if (track->acceptance != NULL) {
        RunValue value = value_of(measurement);
        g_array_prepend_val(track->former, value);
        return;
    }
    if (track->earlier->len == 0) {
        const Evidence *head = track->evidence;
        note_difference(track, "name", measurement->series.benchmark, head->head->series.benchmark);
        note_difference(track, "compiler", run->compiler, head->run->compiler);
        note_difference(track, "flags", run->flags, head->run->flags);
    }
    EarlierRun earlier = {
        .value = value_of(measurement),
        .commit = g_strdup(run->commit->id),
        .samples =
            track->earlier->len < RUNS_WITH_SAMPLES ? g_array_ref(measurement->samples) : NULL,
    };
    g_array_append_val(track->earlier, earlier);
}

void track_cut(Track *track, const char *acceptance) {
    record_set_text(&track->acceptance, acceptance);
}

// A long stretch of failures or of another workload is looked through, but not for ever.
bool track_is_complete(const Track *track) {
    guint runs = count_runs(track);
    bool lacks_noise = track->earlier->len > 0 && track->earlier->len <= RUNS_WITH_SAMPLES;
    return (track->acceptance != NULL && !lacks_noise) || runs == BASELINE_MOST_RUNS ||
           track->commits >= (runs >= TRACK_MOST_COMMITS ? 1 : 3) * TRACK_MOST_COMMITS;
}

// `age` 0 is the newest.
static const EarlierRun *earlier_run(const Track *track, size_t age) {
    return &g_array_index(track->earlier, EarlierRun, age);
}

Baseline track_fit(const Track *track, double alpha) {
    guint earlier_count = track->earlier->len;
    guint head_count = track->head_runs->len;
    if (earlier_count == 0) {
        return (Baseline){.usable = false};
    }
    RunValue earlier[BASELINE_MOST_RUNS];
    RunValue head[MOST_RUNS_A_COMMIT];
    for (guint age = 0; age < earlier_count; age++) {
        earlier[earlier_count - 1 - age] = earlier_run(track, age)->value;
    }
    for (guint age = 0; age < head_count; age++) {
        head[head_count - 1 - age] = g_array_index(track->head_runs, RunValue, age);
    }
    return baseline_fit(earlier, earlier_count, head, head_count,
                        track->evidence->head->better == BETTER_HIGHER, alpha);
}

static void explain_no_baseline(const Track *track) {
    Evidence *evidence = track->evidence;
    if (track->acceptance != NULL) {
        evidence_note(evidence,
                      "no run since the acceptance is stored, so a new history starts here");
        evidence->accepted = evidence->accepted ? evidence->accepted : g_strdup(track->acceptance);
    } else if (track->why_none != NULL) {
        evidence_note(evidence, "%s", track->why_none);
    }
}

// With two earlier runs the interval covers the change from either.
static void compare_samples(const Track *track, double alpha) {
    Evidence *evidence = track->evidence;
    const GArray *head = evidence->head->samples;
    Comparison nearest = comparison_of_samples(earlier_run(track, 0)->samples, head, alpha);
    if (track->earlier->len > 1) {
        Comparison other = comparison_of_samples(earlier_run(track, 1)->samples, head, alpha);
        nearest.low = fmin(fmin(nearest.low, nearest.change), fmin(other.low, other.change));
        nearest.high = fmax(fmax(nearest.high, nearest.change), fmax(other.high, other.change));
    }
    evidence->comparison = nearest;
}

// The few runs since an acceptance give the level, but only those before it show how runs scatter.
static void allow_for_former_noise(const Track *track, const SharedErrorRate *shared_error_rate) {
    Comparison *found = &track->evidence->comparison;
    if (track->former->len <= RUNS_WITH_SAMPLES) {
        return;
    }
    const RunValue *runs = &g_array_index(track->former, RunValue, 0);
    Baseline noise = baseline_fit(runs, track->former->len, &(RunValue){found->head, 0}, 1, false,
                                  shared_error_rate->alpha);
    if (noise.logarithmic && found->base <= 0) {
        return;
    }
    noise.base = found->base;
    noise.widening = G_SQRT2;
    noise.seen_before = false;
    Change change = baseline_change(&noise, shared_error_rate);
    found->low = fmin(found->low, change.low);
    found->high = fmax(found->high, change.high);
    found->method = "history";
}

static void compare_history(const Track *track, const Baseline *baseline,
                            const SharedErrorRate *shared_error_rate) {
    Evidence *evidence = track->evidence;
    evidence->comparison = comparison_of(baseline_change(baseline, shared_error_rate),
                                         (int)evidence->head->samples->len, "history");
    g_autofree char *nearest = commit_short_id(earlier_run(track, 0)->commit);
    if (baseline->newest + 1 < track->earlier->len) {
        evidence_note(evidence, "the run at %s stands alone and is taken for a spike", nearest);
    } else if (baseline->unconfirmed) {
        evidence_note(evidence, "the baseline is the one run since a step, at %s", nearest);
    }
    if (baseline->seen_before) {
        evidence_note(evidence, "earlier runs went as far and came back; run it again to be sure");
    }
    if (track->head_runs->len > 2) {
        evidence_note(evidence, "the head is the median of its last %u runs",
                      track->head_runs->len);
    }
}

void track_note_old_step(const Track *track, const Baseline *baseline, double threshold) {
    if (baseline->stepped == 0 || baseline->unconfirmed || !baseline->logarithmic) {
        return;
    }
    double worse = track->evidence->head->better == BETTER_HIGHER ? -1 : 1;
    double step = baseline->base / baseline->before - 1;
    if (worse * step > threshold && worse * (baseline->head / baseline->before - 1) > threshold) {
        const EarlierRun *first = earlier_run(track, track->earlier->len - 1 - baseline->stepped);
        g_autofree char *commit = commit_short_id(first->commit);
        evidence_note(track->evidence,
                      "its baseline includes a step of %+.0f%% at %s that nobody has accepted; see "
                      "`paceline changes`",
                      100 * step, commit);
    }
}

void track_conclude(const Track *track, const Baseline *baseline,
                    const SharedErrorRate *shared_error_rate, const char *usual_ancestor) {
    Evidence *evidence = track->evidence;
    if (track->earlier->len == 0) {
        explain_no_baseline(track);
        return;
    }
    if (g_strcmp0(earlier_run(track, 0)->commit, usual_ancestor) != 0) {
        g_autofree char *nearest = commit_short_id(earlier_run(track, 0)->commit);
        evidence_note(evidence, "its baseline ends at %s", nearest);
    }
    for (guint i = 0; i < track->differences->len; i++) {
        evidence_note(evidence, "%s", (const char *)track->differences->pdata[i]);
    }
    if (baseline->usable) {
        compare_history(track, baseline, shared_error_rate);
    } else {
        compare_samples(track, shared_error_rate->alpha);
        allow_for_former_noise(track, shared_error_rate);
    }
}
