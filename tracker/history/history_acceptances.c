#include "tracker/history/history_acceptances.h"

#include "tracker/history/acceptances.h"

#include <string.h>

// The part of git's history that the line's measured commits span.
typedef struct {
    Repo *repo;
    const Timeline *timeline;
    const char *newest; // NULL if git has none of them
    char *before_oldest;
    GPtrArray *warnings;
} Span;

static Span span_of(const Timeline *timeline, Repo *repo, GPtrArray *warnings) {
    Span span = {.repo = repo, .timeline = timeline, .warnings = warnings};
    for (guint i = 0; i < timeline->commits->len; i++) {
        const TimelineCommit *at = timeline_at(timeline, i);
        if (at->on_line && at->in_git) {
            span.before_oldest =
                span.newest ? span.before_oldest : g_strconcat(at->commit->id, "^@", NULL);
            span.newest = at->commit->id;
        }
    }
    return span;
}

// The lines that `git rev-list` prints for the span with this option. Git searches far faster than
// commits can be read one by one.
static GStrv list_span(const Span *span, const char *option) {
    g_autoptr(GError) error = NULL;
    GitCall call = {.arguments = GIT_ARGUMENTS("rev-list", "--regexp-ignore-case", option,
                                               span->newest, "--not", span->before_oldest, "--")};
    g_autofree char *listing = span->newest ? repo_git_output(span->repo, &call, &error) : NULL;
    if (error) {
        g_ptr_array_add(span->warnings,
                        g_strdup_printf("some acceptances could not be read: %s", error->message));
    }
    return g_strsplit(listing ? g_strchomp(listing) : "", "\n", -1);
}

// Maps the id of each commit in the span to the first measured one on the line that has it.
static GHashTable *find_landings(const Span *span) {
    g_auto(GStrv) lines = list_span(span, "--parents");
    g_autoptr(GHashTable) parents = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **line = lines; *line; line++) {
        char *rest = *line;
        char *id = strsep(&rest, " ");
        g_hash_table_insert(parents, id, rest);
    }
    GHashTable *landings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();
    for (guint i = 0; i < span->timeline->commits->len; i++) {
        const TimelineCommit *at = timeline_at(span->timeline, i);
        if (at->on_line) {
            g_ptr_array_add(pending, at->commit->id);
        }
        while (pending->len > 0) {
            const char *id = g_ptr_array_steal_index(pending, pending->len - 1);
            char *rest = NULL;
            if (g_hash_table_steal_extended(parents, id, NULL, (void **)&rest)) {
                g_hash_table_insert(landings, g_strdup(id), (void *)at);
            }
            while (rest) {
                g_ptr_array_add(pending, strsep(&rest, " "));
            }
        }
    }
    return landings;
}

// The series' first point that has the commit `at` in it, or NULL if the series began later.
static HistoryPoint *first_point_with(const HistorySeries *series, const TimelineCommit *at) {
    const HistoryResult *first_result = &g_array_index(series->results, HistoryResult, 0);
    guint low = 0;
    for (guint high = series->points->len; low < high;) {
        guint middle = low + (high - low) / 2;
        bool earlier = history_point(series, middle)->results->run->at < at;
        low = earlier ? middle + 1 : low;
        high = earlier ? high : middle;
    }
    for (guint i = low; i < series->points->len; i++) {
        HistoryPoint *point = &g_array_index(series->points, HistoryPoint, i);
        const HistoryRun *run = point->results->run;
        // A limit may have cut off the point that it belongs to.
        bool spans_it =
            low > 0 || (point->results > first_result && point->results[-1].run->at < at);
        if (at->aside ? run->at == at : history_point_counts(point)) {
            return run->at == at || spans_it ? point : NULL;
        }
    }
    return NULL;
}

static void mark_points(History *history, const Acceptances *in_force, const TimelineCommit *at) {
    for (guint i = 0; at && i < history->series->len; i++) {
        const HistorySeries *series = history->series->pdata[i];
        const char *sentence = acceptances_find(in_force, &series->series);
        HistoryPoint *point = sentence ? first_point_with(series, at) : NULL;
        if (point && !point->accepted) {
            point->accepted = g_string_chunk_insert_const(history->texts, sentence);
        }
    }
}

bool history_mark_acceptances(History *history, const Timeline *timeline, Store *store, Repo *repo,
                              const Config *config, GPtrArray *warnings, GError **error) {
    g_autoptr(GPtrArray) stored = store_acceptances(store, error);
    g_autoptr(Acceptances) acceptances =
        stored ? acceptances_new(store, repo, config, warnings, error) : NULL;
    if (!acceptances) {
        return false;
    }
    Span span = span_of(timeline, repo, warnings);
    g_auto(GStrv) with_trailer = list_span(&span, "--grep=^[[:space:]]*" ACCEPT_TRAILER ":");
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    for (guint i = stored->len; i-- > 0;) {
        g_ptr_array_add(ids, ((Acceptance *)stored->pdata[i])->commit);
    }
    for (char **id = with_trailer; *id; id++) {
        g_ptr_array_add(ids, *id);
    }
    g_autoptr(GHashTable) landings = ids->len > 0 ? find_landings(&span) : NULL;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];
        guint position = 0;
        const TimelineCommit *own =
            timeline_position(timeline, id, &position) ? timeline_at(timeline, position) : NULL;
        const TimelineCommit *landing = g_hash_table_lookup(landings, id);
        if ((own || landing) && g_hash_table_add(seen, (char *)id)) {
            g_autoptr(RepoCommit) commit = repo ? repo_commit(repo, id, NULL) : NULL;
            acceptances_move_to(acceptances, id, commit);
            mark_points(history, acceptances, own);
            mark_points(history, acceptances, landing != own ? landing : NULL);
        }
    }
    g_free(span.before_oldest);
    return true;
}
