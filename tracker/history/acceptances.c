#include "tracker/history/acceptances.h"

#include "base/text/nearest.h"

#include <string.h>

#define BLANKS " \t"

typedef struct {
    GRegex *series;
    char *sentence;
    char *trailer_commit; // NULL if it is from the store
} InForce;

struct Acceptances {
    Store *store;
    Repo *repo;
    const Config *config;
    GPtrArray *stored;   // Acceptance
    GPtrArray *in_force; // InForce
    GPtrArray *warnings;
    bool git_failed; // it is said once
};

static void in_force_free(gpointer data) {
    InForce *acceptance = data;
    g_regex_unref(acceptance->series);
    g_free(acceptance->sentence);
    g_free(acceptance->trailer_commit);
    g_free(acceptance);
}

Acceptances *acceptances_new(Store *store, Repo *repo, const Config *config, GPtrArray *warnings,
                             GError **error) {
    GPtrArray *stored = store_acceptances(store, error);
    if (stored == NULL) {
        return NULL;
    }
    Acceptances *acceptances = g_new(Acceptances, 1);
    *acceptances = (Acceptances){.store = store,
                                 .repo = repo,
                                 .config = config,
                                 .stored = stored,
                                 .in_force = g_ptr_array_new_with_free_func(in_force_free),
                                 .warnings = warnings};
    return acceptances;
}

void acceptances_free(Acceptances *acceptances) {
    g_ptr_array_unref(acceptances->stored);
    g_ptr_array_unref(acceptances->in_force);
    g_free(acceptances);
}

static void put_in_force(Acceptances *acceptances, const char *commit_id, const char *pattern,
                         const char *reason, bool is_trailer) {
    g_autofree char *commit = commit_short_id(commit_id);
    GRegex *series = g_regex_new(pattern, 0, 0, NULL);
    if (series == NULL) {
        g_ptr_array_add(acceptances->warnings,
                        g_strdup_printf("%s: the acceptance of '%s' is ignored, since that is not "
                                        "a valid regex; write .* for every series",
                                        commit, pattern));
        return;
    }
    InForce *acceptance = g_new(InForce, 1);
    *acceptance = (InForce){
        series, g_strdup_printf("accepted at %s%s%s", commit, *reason != '\0' ? ": " : "", reason),
        is_trailer ? g_strdup(commit) : NULL};
    g_ptr_array_add(acceptances->in_force, acceptance);
}

// On any line, not only in the last paragraph: a squashed merge leaves them in the middle, and
// may indent them.
static void read_trailers(Acceptances *acceptances, const RepoCommit *commit) {
    static const char key[] = ACCEPT_TRAILER ":";
    g_auto(GStrv) lines = g_strsplit(commit->message, "\n", -1);
    for (char **line = lines; *line != NULL; line++) {
        if (g_ascii_strncasecmp(g_strchug(*line), key, strlen(key)) != 0) {
            continue;
        }
        const char *value = g_strstrip(*line + strlen(key));
        g_autofree char *pattern = g_strndup(value, strcspn(value, BLANKS));
        const char *reason = value + strlen(pattern);
        if (*pattern != '\0') {
            put_in_force(acceptances, commit->id, pattern, reason + strspn(reason, BLANKS), true);
        }
    }
}

static void enter_one(Acceptances *acceptances, const char *commit_id, const RepoCommit *commit) {
    for (guint i = acceptances->stored->len; i-- > 0;) {
        const Acceptance *stored = acceptances->stored->pdata[i];
        if (strcmp(stored->commit, commit_id) == 0) {
            put_in_force(acceptances, commit_id, stored->series_pattern, stored->reason, false);
        }
    }
    if (commit != NULL) {
        read_trailers(acceptances, commit);
    }
}

// Git itself lists the range: it is exact where dates are out of order or history is shallow.
void acceptances_enter_range(Acceptances *acceptances, const char *base_id, const char *head_id) {
    if (acceptances->repo == NULL || acceptances->git_failed) {
        return;
    }
    g_autoptr(GError) error = NULL;
    GitCall call = {.arguments = GIT_ARGUMENTS("rev-list", head_id, "--not", base_id, "--")};
    g_autofree char *listing = repo_git_output(acceptances->repo, &call, &error);
    if (listing == NULL) {
        acceptances->git_failed = true;
        g_ptr_array_add(acceptances->warnings,
                        g_strdup_printf("some acceptances could not be read: %s", error->message));
        return;
    }
    g_auto(GStrv) ids = g_strsplit(listing, "\n", -1);
    for (char **id = ids; *id != NULL; id++) {
        g_autoptr(RepoCommit) commit = repo_commit(acceptances->repo, *id, NULL);
        enter_one(acceptances, *id, commit);
    }
}

bool acceptances_move_to(Acceptances *acceptances, const char *commit_id,
                         const RepoCommit *commit) {
    g_ptr_array_set_size(acceptances->in_force, 0);
    bool merges = commit != NULL && g_strv_length(commit->parents) > 1;
    g_autoptr(RepoCommit) parent = merges ? repo_first_parent(acceptances->repo, commit) : NULL;
    if (parent != NULL) {
        acceptances_enter_range(acceptances, parent->id, commit_id);
    }
    if (parent == NULL || acceptances->git_failed) {
        enter_one(acceptances, commit_id, commit);
    }
    return acceptances->in_force->len > 0;
}

void acceptances_move_to_own(Acceptances *acceptances, const RepoCommit *commit) {
    g_ptr_array_set_size(acceptances->in_force, 0);
    enter_one(acceptances, commit->id, commit);
}

static bool covers(const InForce *acceptance, const Series *series) {
    g_autofree char *name = series_name(series);
    return g_regex_match(acceptance->series, name, 0, NULL) ||
           strcmp(g_regex_get_pattern(acceptance->series), name) == 0;
}

static bool covers_an_alias(const InForce *acceptance, Series series, const char *const *aliases) {
    for (; aliases != NULL && *aliases != NULL; aliases++) {
        series.benchmark = (char *)*aliases;
        if (covers(acceptance, &series)) {
            return true;
        }
    }
    return false;
}

const char *acceptances_find(const Acceptances *acceptances, const Series *series) {
    const ConfigEntry *benchmark =
        acceptances->config ? config_benchmark(acceptances->config, series->benchmark) : NULL;
    for (guint i = 0; i < acceptances->in_force->len; i++) {
        const InForce *acceptance = acceptances->in_force->pdata[i];
        if (covers(acceptance, series) ||
            (benchmark != NULL &&
             covers_an_alias(acceptance, *series, benchmark->settings.aliases))) {
            return acceptance->sentence;
        }
    }
    return NULL;
}

// Another job may measure other benchmarks, so what the store holds counts as well.
static bool covers_any(const InForce *acceptance, const GPtrArray *heads, Store *store) {
    for (guint i = 0; i < heads->len; i++) {
        const Measurement *head = heads->pdata[i];
        // A run that failed may lack the very series that is meant.
        if (head->status != STATUS_OK || covers(acceptance, &head->series)) {
            return true;
        }
    }
    g_autoptr(GPtrArray) stored = store_series(store, NULL);
    for (guint i = 0; stored != NULL && i < stored->len; i++) {
        if (covers(acceptance, &((const StoredSeries *)stored->pdata[i])->series)) {
            return true;
        }
    }
    return false;
}

static char *nearest_series(const char *pattern, const GPtrArray *heads) {
    char *nearest = NULL;
    for (guint i = 0; i < heads->len; i++) {
        const Measurement *head = ((const Measurement *)heads->pdata[i]);
        g_autofree char *name = series_name(&head->series);
        if (nearest == NULL ||
            (head->gates && nearest_distance(pattern, name) < nearest_distance(pattern, nearest))) {
            record_set_text(&nearest, name);
        }
    }
    return nearest;
}

void acceptances_warn_of_unused(const Acceptances *acceptances, const GPtrArray *heads,
                                GPtrArray *warnings) {
    for (guint i = 0; heads->len > 0 && i < acceptances->in_force->len; i++) {
        const InForce *acceptance = acceptances->in_force->pdata[i];
        if (acceptance->trailer_commit == NULL ||
            covers_any(acceptance, heads, acceptances->store)) {
            continue;
        }
        const char *pattern = g_regex_get_pattern(acceptance->series);
        g_autofree char *nearest = nearest_series(pattern, heads);
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s: `" ACCEPT_TRAILER ": %s` matches no series; its first "
                                        "word must be a regex for names such as %s, or .* for all",
                                        acceptance->trailer_commit, pattern, nearest));
    }
}
