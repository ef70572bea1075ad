// The recent history: commit by commit back from the tip, so that the cost is that of the steps.
#include "tracker/history/ancestry.h"
#include "tracker/history/history_aliases.h"
#include "tracker/history/loader.h"

#include <string.h>

// How far to look for a series whose stored runs may all lie on other branches.
enum {
    MOST_COMMITS_WITH_RUNS = 500,
    MOST_COMMITS = 20000
};
// A stretch of failures or of another workload is looked through, up to this many times as far.
enum {
    PATIENCE = 3
};

// A stored series that the walk looks out for.
typedef struct {
    const char *workload; // NULL if only its machine is of interest
    int64_t unseen;       // of its stored measurements: at 0 there is no more to find
    int commits;          // that had it, in any state
    int useful_commits;
    const TimelineCommit *last_at;
    const TimelineCommit *last_useful_at;
} Sought;

typedef struct {
    Loader loader;
    const RecentQuery *recent;
    GHashTable *sought; // series key to Sought
    guint open;         // how many want more
    int64_t unseen;     // of them all
    bool at_tip;
    bool lacks_earlier_run;
} Walk;

static bool wants_more(const Walk *walk, const Sought *sought) {
    int wanted = walk->recent->commit_count;
    return sought->workload != NULL && sought->unseen > 0 && sought->useful_commits < wanted &&
           sought->commits < PATIENCE * wanted;
}

static const char *wanted_workload(const Walk *walk, const StoredSeries *stored) {
    g_autofree char *key =
        series_machine_key(stored->machine, stored->series.benchmark, &stored->series);
    const char *workload = g_hash_table_lookup(walk->recent->workloads, key);
    Series renamed;
    if (workload != NULL ||
        !history_aliases_rename(walk->loader.query->config, &stored->series, &renamed)) {
        return workload;
    }
    g_autofree char *new_key = series_machine_key(stored->machine, renamed.benchmark, &renamed);
    return g_hash_table_lookup(walk->recent->workloads, new_key);
}

static void choose_series(Walk *walk) {
    GHashTable *machines = walk->recent->machines;
    for (guint i = 0; i < walk->loader.stored->len; i++) {
        StoredSeries *stored = walk->loader.stored->pdata[i];
        Sought sought = {wanted_workload(walk, stored), .unseen = stored->measurement_count};
        if (sought.workload != NULL) {
            loader_add_route(&walk->loader, stored);
        }
        if (sought.workload != NULL ||
            (machines && g_hash_table_contains(machines, stored->machine))) {
            g_hash_table_insert(walk->sought, &stored->key, g_memdup2(&sought, sizeof sought));
            walk->open += wants_more(walk, &sought);
            walk->unseen += sought.unseen;
        }
    }
}

static void take_point(const StoredPoint *point, void *data) {
    Walk *walk = data;
    Sought *sought = g_hash_table_lookup(walk->sought, &point->series_key);
    if (sought == NULL) {
        return;
    }
    bool was_open = wants_more(walk, sought);
    const TimelineCommit *at = walk->loader.at;
    if (was_open || walk->at_tip || sought->last_at == at) {
        loader_take_point(point, &walk->loader);
    }
    walk->unseen--;
    sought->unseen--;
    walk->lacks_earlier_run &= walk->at_tip || point->dirty;
    if (was_open && !walk->at_tip) {
        sought->commits += sought->last_at != at;
        sought->last_at = at;
        if (point->n > 0 && !point->dirty && sought->last_useful_at != at &&
            strcmp(point->workload, sought->workload) == 0 &&
            strstr(point->details, "\"" DETAIL_COPY_OF "\"") == NULL) {
            sought->useful_commits++;
            sought->last_useful_at = at;
        }
    }
    walk->open -= was_open && !wants_more(walk, sought);
}

static bool visit(Walk *walk, const Ancestry *ancestry, guint age, GError **error) {
    g_autoptr(Commit) stored = NULL;
    if (!store_find_commit(ancestry->store, ancestry->commit->id, &stored, error)) {
        return false;
    }
    walk->at_tip = age == 0;
    if (stored == NULL && !walk->at_tip) {
        return true;
    }
    walk->loader.at = timeline_add_older(walk->loader.history->timeline, ancestry->commit,
                                         ancestry->in_git != NULL, age);
    return store_each_point_at(ancestry->store, ancestry->commit->id, take_point, walk, error);
}

static bool walk_back(Walk *walk, GError **error) {
    const HistoryQuery *query = walk->loader.query;
    const GPtrArray *commits = walk->loader.history->timeline->commits;
    g_auto(Ancestry) ancestry = {0};
    // Stored parents come from anywhere, and could lead in a circle.
    g_autoptr(GHashTable) visited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool ok = ancestry_start(&ancestry, query->store, query->repo, query->tip, error);
    for (guint age = 0;
         ok && ancestry.commit != NULL && g_hash_table_add(visited, g_strdup(ancestry.commit->id));
         age++) {
        ok = visit(walk, &ancestry, age, error);
        bool is_done = walk->open == 0 && !(walk->lacks_earlier_run && walk->unseen > 0);
        if (!ok || is_done || age == MOST_COMMITS || commits->len > MOST_COMMITS_WITH_RUNS) {
            break;
        }
        ok = ancestry_step(&ancestry, error);
    }
    return ok;
}

History *history_load_recent(const HistoryQuery *query, const RecentQuery *recent, GError **error) {
    g_autoptr(GHashTable) sought = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    Walk walk = {.recent = recent, .sought = sought, .lacks_earlier_run = recent->machines != NULL};
    History *history = NULL;
    if (loader_start(&walk.loader, query, timeline_new(), error)) {
        walk.loader.keeps_samples = true;
        choose_series(&walk);
        if (walk_back(&walk, error)) {
            timeline_number(walk.loader.history->timeline);
            history = loader_finish(&walk.loader, error);
        }
    }
    loader_clear(&walk.loader);
    return history;
}
