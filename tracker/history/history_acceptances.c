#include "tracker/history/history_acceptances.h"

#include <string.h>

// The part of git's history that the line's measured commits span.
typedef struct {
    const char *newest; // NULL if git has none of them
    char *before_oldest;
} Span;

static Span span_of(const Timeline *timeline) {
    Span span = {0};
    for (guint i = 0; i < timeline->commits->len; i++) {
        const TimelineCommit *at = timeline_at(timeline, i);
        if (at->on_line && at->in_git) {
            span.before_oldest =
                span.newest ? span.before_oldest : g_strconcat(at->commit->id, "^", NULL);
            span.newest = at->commit->id;
        }
    }
    return span;
}

// Takes out of `parents` the commit `id` and all that it descends from, and gives them `landing`.
static void land_ancestry(GHashTable *parents, const char *id, Landing landing,
                          GHashTable *landings) {
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (g_ptr_array_add(pending, (char *)id); pending->len > 0;) {
        char *key = NULL;
        char *rest = NULL;
        if (g_hash_table_steal_extended(parents, g_ptr_array_steal_index(pending, pending->len - 1),
                                        (void **)&key, (void **)&rest)) {
            g_hash_table_insert(landings, g_strdup(key), g_memdup2(&landing, sizeof landing));
        }
        while (rest != NULL) {
            g_ptr_array_add(pending, strsep(&rest, " "));
        }
    }
}

// From the id of each commit in the span to its Landing.
static GHashTable *find_landings(const Timeline *timeline, Repo *repo, const Span *span) {
    g_auto(GStrv) lines =
        span->newest
            ? repo_list_commits(
                  repo, GIT_ARGUMENTS("--parents", span->newest, "--not", span->before_oldest),
                  NULL)
            : NULL;
    g_autoptr(GHashTable) parents = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; line && *line; line++) {
        char *rest = *line;
        char *id = strsep(&rest, " ");
        g_hash_table_insert(parents, id, rest);
    }
    GHashTable *landings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (guint i = 0; i < timeline->commits->len; i++) {
        const TimelineCommit *at = timeline_at(timeline, i);
        if (at->on_line && at->commit->parents[0] != NULL) {
            land_ancestry(parents, at->commit->parents[0], (Landing){.at = at}, landings);
        }
        if (at->on_line) {
            land_ancestry(parents, at->commit->id, (Landing){.at = at, .is_own = true}, landings);
        }
    }
    return landings;
}

static void mark_points(HistorySeries *series, const Landing *landing) {
    for (guint i = series->points->len; i-- > 0;) {
        HistoryPoint *point = &g_array_index(series->points, HistoryPoint, i);
        const TimelineCommit *at = point->typical->run->at;
        if (at->position < landing->at->position) {
            break;
        }
        bool spans_it = point->previous
                            ? point->previous->typical->run->at->position < landing->at->position
                            : at == landing->at;
        if (!point->accepted &&
            (landing->at->aside ? at == landing->at : spans_it && history_point_counts(point))) {
            point->accepted = landing->step->sentence;
        }
    }
}

static void add_landing(History *history, Landing landing, const AcceptedStep *step) {
    landing.step = step;
    g_array_append_val(history->landings, landing);
    for (guint i = 0; i < history->series->len; i++) {
        HistorySeries *series = history->series->pdata[i];
        if (accepted_step_covers(step, &series->series)) {
            mark_points(series, &landing);
        }
    }
}

static int compare_newest_first(const void *left_entry, const void *right_entry) {
    const Landing *left = left_entry;
    const Landing *right = right_entry;
    int order =
        (left->at->position < right->at->position) - (left->at->position > right->at->position);
    return order != 0 ? order : right->is_own - left->is_own;
}

bool history_lay_acceptances(History *history, const HistoryQuery *query, GError **error) {
    history->acceptances =
        acceptances_new(query->store, query->repo, query->config, query->warnings, error);
    if (!history->acceptances) {
        return false;
    }
    const Timeline *timeline = history->timeline;
    Span span = span_of(timeline);
    g_autoptr(GPtrArray) steps =
        acceptances_list(history->acceptances, span.newest, span.before_oldest);
    g_autoptr(GHashTable) landings =
        steps->len > 0 ? find_landings(timeline, query->repo, &span) : NULL;
    for (guint i = 0; i < steps->len; i++) {
        const AcceptedStep *step = steps->pdata[i];
        const Landing *landing = g_hash_table_lookup(landings, step->commit);
        guint position = 0;
        if (landing != NULL) {
            add_landing(history, *landing, step);
        }
        if (timeline_position(timeline, step->commit, &position) &&
            (landing == NULL || landing->at->position != position)) {
            add_landing(history, (Landing){.at = timeline_at(timeline, position), .is_own = true},
                        step);
        }
    }
    g_array_sort(history->landings, compare_newest_first);
    g_free(span.before_oldest);
    return true;
}
