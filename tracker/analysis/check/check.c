#include "tracker/analysis/check/check.h"

#include "tracker/analysis/check/check_head.h"
#include "tracker/analysis/check/track.h"
#include "tracker/history/ancestry.h"
#include "tracker/rules/judge/excuses.h"

#include <math.h>
#include <string.h>

// How far to look for a series whose stored runs may all lie on other branches.
enum {
    MOST_COMMITS_WITH_RUNS = 500,
    MOST_COMMITS = 20000
};

typedef struct {
    Track *track;
    int64_t unseen; // stored measurements that the walk has not met: at 0 there is no more to find
    bool gates;
    bool open; // it wants more history
} Followed;

typedef struct {
    const CheckRequest *request;
    const CheckHead *head;
    Summary *summary;
    Acceptances *acceptances;
    GPtrArray *followed; // Followed
    GHashTable *by_key;  // to Followed, also under its aliases; to NULL for the head's other series
    GHashTable *machines; // the head's
    int64_t unseen;       // on those machines
    guint open;
    char *nearest; // the first earlier commit with a run on one of them
    int steps;     // back from the head's commit
} Walk;

static void followed_free(gpointer data) {
    Followed *followed = data;
    track_free(followed->track);
    g_free(followed);
}

static void walk_clear(Walk *walk) {
    g_clear_pointer(&walk->acceptances, acceptances_free);
    g_ptr_array_unref(walk->followed);
    g_hash_table_unref(walk->by_key);
    g_hash_table_unref(walk->machines);
    g_free(walk->nearest);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_clear)

static void follow_head_series(Walk *walk) {
    const GPtrArray *all = walk->head->evidence;
    for (guint i = 0; i < all->len; i++) {
        Evidence *evidence = all->pdata[i];
        const Measurement *head = evidence->head;
        char *machine = evidence->run->machine->name;
        Followed *followed = NULL;
        if (!evidence->unselected && !isnan(evidence->comparison.head) &&
            judge_needs_base(walk->request->judge, head)) {
            followed = g_new(Followed, 1);
            *followed = (Followed){.track = track_new(evidence),
                                   .gates = judge_gates_on_base(walk->request->judge, head),
                                   .open = true};
            g_ptr_array_add(walk->followed, followed);
        }
        if (!evidence->unselected) {
            g_hash_table_add(walk->machines, machine);
        }
        g_hash_table_insert(walk->by_key,
                            series_machine_key(machine, head->series.benchmark, &head->series),
                            followed);
    }
    walk->open = walk->followed->len;
}

// An old name that the head still uses keeps its own history.
static void follow_aliases(Walk *walk) {
    for (guint i = 0; i < walk->head->evidence->len; i++) {
        const Evidence *evidence = walk->head->evidence->pdata[i];
        const Series *series = &evidence->head->series;
        const char *machine = evidence->run->machine->name;
        g_autofree char *own = series_machine_key(machine, series->benchmark, series);
        const char *const *alias =
            config_judging(walk->request->config, series->benchmark, NULL, NULL).aliases;
        for (; *alias != NULL; alias++) {
            g_autofree char *key = series_machine_key(machine, *alias, series);
            if (!g_hash_table_contains(walk->by_key, key)) {
                g_hash_table_insert(walk->by_key, g_steal_pointer(&key),
                                    g_hash_table_lookup(walk->by_key, own));
            }
        }
    }
}

static Followed *find_followed(const Walk *walk, const char *machine, const Series *series) {
    g_autofree char *key = series_machine_key(machine, series->benchmark, series);
    return g_hash_table_lookup(walk->by_key, key);
}

static void add_unseen(Walk *walk, const char *machine, Followed *followed, int64_t count) {
    walk->unseen += g_hash_table_contains(walk->machines, machine) ? count : 0;
    if (followed != NULL) {
        followed->unseen += count;
    }
}

static bool count_stored(Walk *walk, GError **error) {
    g_autoptr(GPtrArray) all = store_series(walk->request->store, error);
    for (guint i = 0; all != NULL && i < all->len; i++) {
        const StoredSeries *stored = all->pdata[i];
        add_unseen(walk, stored->machine, find_followed(walk, stored->machine, &stored->series),
                   stored->measurement_count);
    }
    return all != NULL;
}

// If these are the first earlier runs on the head's machines, names their commit and what is gone.
static void note_nearest(Walk *walk, const GPtrArray *runs) {
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        if (run->dirty || !g_hash_table_contains(walk->machines, run->machine->name)) {
            continue;
        }
        record_set_text(&walk->nearest, run->commit->id);
        check_head_add_gone(walk->head, walk->request, run, walk->by_key, walk->summary->gone);
    }
    if (walk->nearest == NULL) {
        return;
    }
    g_autofree char *commit = commit_short_id(walk->nearest);
    g_ptr_array_add(walk->summary->notes,
                    walk->steps <= 1
                        ? g_strdup_printf("judged against the runs up to %s", commit)
                        : g_strdup_printf("judged against the runs up to %s, the nearest measured "
                                          "ancestor, %d commits back",
                                          commit, walk->steps));
}

// Hands the runs of one commit to the series' tracks, newest first.
static void offer_runs(Walk *walk, const GPtrArray *runs) {
    for (guint i = runs->len; i-- > 0;) {
        const Run *run = runs->pdata[i];
        bool is_head = walk->steps == 0 && run->dirty == walk->head->dirty;
        for (guint j = 0; j < run->measurements->len; j++) {
            const Measurement *measurement = run->measurements->pdata[j];
            Followed *followed = find_followed(walk, run->machine->name, &measurement->series);
            add_unseen(walk, run->machine->name, followed, -1);
            if (followed != NULL && is_head) {
                track_offer_head_run(followed->track, run, measurement);
            } else if (followed != NULL && followed->open && !run->dirty) {
                track_offer_earlier_run(followed->track, run, measurement);
            }
        }
    }
}

// An acceptance lets the head's own step through, and ends the baseline at an earlier commit.
static void apply_acceptances(Walk *walk, const Ancestry *ancestry, bool is_baseline) {
    if (!acceptances_move_to(walk->acceptances, ancestry->commit->id, ancestry->in_git)) {
        return;
    }
    if (!is_baseline) {
        excuses_apply(walk->acceptances, walk->head->evidence);
        excuses_warn_of_unused(walk->acceptances, walk->head->evidence, walk->summary->warnings);
        return;
    }
    for (guint i = 0; i < walk->followed->len; i++) {
        const Followed *followed = walk->followed->pdata[i];
        const Series *series = &track_evidence(followed->track)->head->series;
        const char *acceptance =
            followed->open ? acceptances_find(walk->acceptances, series) : NULL;
        if (acceptance != NULL) {
            track_cut(followed->track, acceptance);
        }
    }
}

static void close_finished(Walk *walk) {
    for (guint i = 0; i < walk->followed->len; i++) {
        Followed *followed = walk->followed->pdata[i];
        if (followed->open && (followed->unseen <= 0 || track_is_complete(followed->track))) {
            followed->open = false;
            walk->open--;
        }
    }
}

static void visit(Walk *walk, const Ancestry *ancestry, const GPtrArray *runs) {
    bool is_baseline = walk->steps > 0 || walk->head->dirty;
    if (is_baseline && walk->nearest == NULL) {
        note_nearest(walk, runs);
    }
    offer_runs(walk, runs);
    if (walk->open > 0) {
        apply_acceptances(walk, ancestry, is_baseline);
    }
    close_finished(walk);
}

static bool wants_more(const Walk *walk) {
    return walk->open > 0 || (walk->nearest == NULL && walk->unseen > 0);
}

static bool walk_back(Walk *walk, Ancestry *ancestry, GError **error) {
    visit(walk, ancestry, walk->head->stored);
    // Stored parents come from anywhere, and could lead in a circle.
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_hash_table_add(visited, g_strdup(ancestry->commit->id));
    for (int with_runs = 0;
         wants_more(walk) && with_runs < MOST_COMMITS_WITH_RUNS && walk->steps < MOST_COMMITS;) {
        if (!ancestry_step(ancestry, error)) {
            return false;
        }
        if (ancestry->commit == NULL ||
            !g_hash_table_add(visited, g_strdup(ancestry->commit->id))) {
            break;
        }
        g_autoptr(GPtrArray) runs = store_runs_at(ancestry->store, ancestry->commit->id, error);
        if (runs == NULL) {
            return false;
        }
        walk->steps++;
        with_runs += runs->len > 0;
        visit(walk, ancestry, runs);
    }
    if (walk->open > 0 && walk->nearest == NULL && ancestry->repo &&
        repo_is_shallow(ancestry->repo)) {
        g_ptr_array_add(walk->summary->notes,
                        g_strdup("this clone is shallow, so earlier runs may be out of reach; "
                                 "deepen it with 'git fetch --deepen=100'"));
    }
    return true;
}

// Only the series that can fail the command share the false-alarm rate.
static void compare_with_baselines(const Walk *walk) {
    guint gating = 0;
    for (guint i = 0; i < walk->followed->len; i++) {
        gating += ((const Followed *)walk->followed->pdata[i])->gates;
    }
    g_autofree Baseline *baselines = g_new(Baseline, walk->followed->len);
    g_autoptr(GArray) sharing = g_array_sized_new(FALSE, FALSE, sizeof(Baseline), gating);
    for (guint i = 0; i < walk->followed->len; i++) {
        const Followed *followed = walk->followed->pdata[i];
        baselines[i] = track_fit(followed->track, FALSE_ALARM_RATE / MAX(gating, 1));
        if (followed->gates) {
            g_array_append_val(sharing, baselines[i]);
        }
    }
    SharedErrorRate shared_error_rate =
        baseline_shared_error_rate((Baseline *)sharing->data, sharing->len, FALSE_ALARM_RATE);
    for (guint i = 0; i < walk->followed->len; i++) {
        const Followed *followed = walk->followed->pdata[i];
        track_conclude(followed->track, &baselines[i], &shared_error_rate, walk->nearest);
        track_note_old_step(
            followed->track, &baselines[i],
            judge_threshold(walk->request->judge, track_evidence(followed->track)->head));
    }
}

static void explain_method(Summary *summary, const char *method, const char *explanation) {
    for (guint i = 0; i < summary->rows->len; i++) {
        if (strcmp(((const VerdictRow *)summary->rows->pdata[i])->method, method) == 0) {
            g_ptr_array_add(summary->notes,
                            g_strdup_printf("method '%s': %s", method, explanation));
            return;
        }
    }
}

Summary *check_loaded(CheckHead *head, const CheckRequest *request, GError **error) {
    g_auto(Ancestry) ancestry = {0};
    if (!ancestry_start(&ancestry, request->store, request->repo, request->commit, error)) {
        return NULL;
    }
    g_autoptr(Summary) summary = summary_new(ancestry.commit, head->dirty, NULL);
    if (head->caveat != NULL) {
        g_ptr_array_add(summary->notes, g_strdup(head->caveat));
    }
    g_auto(Walk) walk = {
        .request = request,
        .head = head,
        .summary = summary,
        .acceptances =
            acceptances_new(request->store, request->repo, request->config, summary->notes, error),
        .followed = g_ptr_array_new_with_free_func(followed_free),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .machines = g_hash_table_new(g_str_hash, g_str_equal),
    };
    follow_head_series(&walk);
    follow_aliases(&walk);
    if (walk.acceptances == NULL || !count_stored(&walk, error) ||
        !walk_back(&walk, &ancestry, error)) {
        return NULL;
    }
    compare_with_baselines(&walk);
    judge_apply(request->judge, head->evidence, false, summary);
    explain_method(summary, "samples",
                   "too few earlier runs to show the noise between runs, so "
                   "it rests on the spread of the samples alone");
    explain_method(summary, "single",
                   "too few earlier runs and samples to show any noise, so it "
                   "rests on single values and the threshold");
    return g_steal_pointer(&summary);
}

Summary *check_commit(const CheckRequest *request, GError **error) {
    g_auto(CheckHead) head = {0};
    return check_head_load(&head, request, error) ? check_loaded(&head, request, error) : NULL;
}
