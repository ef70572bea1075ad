#include "tracker/history/acceptances.h"

#include "base/text/nearest.h"
#include "base/text/quantity.h"

#include <math.h>
#include <string.h>

#define BLANKS " \t"

struct Acceptances {
    Store *store;
    Repo *repo;
    const Config *config;
    GPtrArray *stored;      // Acceptance
    GPtrArray *steps;       // AcceptedStep: all that were handed out
    GHashTable *benchmarks; // the names in the store, once they are needed
    GPtrArray *warnings;
};

static void accepted_step_free(gpointer data) {
    AcceptedStep *step = data;
    g_free(step->commit);
    g_regex_unref(step->series);
    g_free(step->sentence);
    g_free(step);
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
                                 .steps = g_ptr_array_new_with_free_func(accepted_step_free),
                                 .warnings = warnings};
    return acceptances;
}

void acceptances_free(Acceptances *acceptances) {
    g_ptr_array_unref(acceptances->stored);
    g_ptr_array_unref(acceptances->steps);
    g_clear_pointer(&acceptances->benchmarks, g_hash_table_unref);
    g_free(acceptances);
}

static bool is_benchmark(Acceptances *acceptances, const char *name) {
    const Config *config = acceptances->config;
    if (config != NULL &&
        (config_benchmark(config, name) || config_benchmark_by_alias(config, name))) {
        return true;
    }
    if (acceptances->benchmarks == NULL) {
        acceptances->benchmarks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_autoptr(GPtrArray) all = store_series(acceptances->store, NULL);
        for (guint i = 0; all != NULL && i < all->len; i++) {
            g_hash_table_add(acceptances->benchmarks,
                             g_strdup(((StoredSeries *)all->pdata[i])->series.benchmark));
        }
    }
    return g_hash_table_contains(acceptances->benchmarks, name);
}

static void warn_ignored(const Acceptances *acceptances, const Acceptance *written,
                         const char *why) {
    g_autofree char *commit = commit_short_id(written->commit);
    g_ptr_array_add(acceptances->warnings,
                    g_strdup_printf("%s: the acceptance of '%s' is ignored, since %s", commit,
                                    written->series_pattern, why));
}

static void add_step(Acceptances *acceptances, const Acceptance *written, bool is_trailer,
                     GPtrArray *steps) {
    bool names_a_benchmark = is_benchmark(acceptances, written->series_pattern);
    g_autofree char *pattern = names_a_benchmark
                                   ? g_regex_escape_string(written->series_pattern, -1)
                                   : g_strdup(written->series_pattern);
    GRegex *series = g_regex_new(pattern, 0, 0, NULL);
    if (series == NULL) {
        warn_ignored(acceptances, written, "that is not a valid regex; write .* for every series");
        return;
    }
    g_autofree char *commit = commit_short_id(written->commit);
    g_autofree char *size =
        written->up_to > 0 ? g_strdup_printf(" up to %g%%", 100 * written->up_to) : g_strdup("");
    AcceptedStep *step = g_new(AcceptedStep, 1);
    *step = (AcceptedStep){.commit = g_strdup(written->commit),
                           .series = series,
                           .names_a_benchmark = names_a_benchmark,
                           .up_to = written->up_to > 0 ? written->up_to : INFINITY,
                           .sentence = g_strdup_printf("accepted%s at %s%s%s", size, commit,
                                                       *written->reason != '\0' ? ": " : "",
                                                       written->reason),
                           .is_trailer = is_trailer,
                           .config = acceptances->config};
    g_ptr_array_add(acceptances->steps, step);
    g_ptr_array_add(steps, step);
}

// Ends the word at `*rest`, and moves on to the next.
static char *take_word(char **rest) {
    char *word = *rest;
    char *end = word + strcspn(word, BLANKS);
    *rest = end + strspn(end, BLANKS);
    *end = '\0';
    return word;
}

static void read_trailer(Acceptances *acceptances, char *commit_id, char *value, GPtrArray *steps) {
    Acceptance written = {.commit = commit_id, .series_pattern = take_word(&value)};
    if (g_ascii_strncasecmp(value, ACCEPT_SIZE, strlen(ACCEPT_SIZE)) == 0 &&
        !(quantity_parse_percentage(take_word(&value) + strlen(ACCEPT_SIZE), &written.up_to,
                                    NULL) &&
          written.up_to > 0)) {
        warn_ignored(acceptances, &written,
                     "its size cannot be read; write it as " ACCEPT_SIZE "10%");
        return;
    }
    written.reason = value;
    if (*written.series_pattern != '\0') {
        add_step(acceptances, &written, true, steps);
    }
}

// On any line, not only in the last paragraph: a squashed merge leaves them in the middle, and
// may indent them.
static void read_trailers(Acceptances *acceptances, const char *commit_id, GPtrArray *steps) {
    static const char key[] = ACCEPT_TRAILER ":";
    g_autoptr(RepoCommit) commit = repo_commit(acceptances->repo, commit_id, NULL);
    g_auto(GStrv) lines = g_strsplit(commit ? commit->message : "", "\n", -1);
    for (char **line = lines; commit != NULL && *line != NULL; line++) {
        if (g_ascii_strncasecmp(g_strchug(*line), key, strlen(key)) == 0) {
            read_trailer(acceptances, commit->id, g_strstrip(*line + strlen(key)), steps);
        }
    }
}

// Git searches far faster than commits can be read one by one.
static GStrv list_commits(const Acceptances *acceptances, const char *head_id, const char *excluded,
                          const char *filter) {
    g_autoptr(GError) error = NULL;
    GStrv ids =
        acceptances->repo && head_id
            ? repo_list_commits(
                  acceptances->repo,
                  GIT_ARGUMENTS("--regexp-ignore-case", filter, head_id, "--not", excluded), &error)
            : NULL;
    if (error != NULL) {
        g_ptr_array_add(acceptances->warnings,
                        g_strdup_printf("some acceptances could not be read: %s", error->message));
    }
    return ids != NULL ? ids : g_new0(char *, 1);
}

// Of the stored ones, only those of `commits`, unless that is NULL.
static GPtrArray *list_steps(Acceptances *acceptances, const char *head_id, const char *excluded,
                             GStrv commits) {
    GPtrArray *steps = g_ptr_array_new();
    for (guint i = acceptances->stored->len; i-- > 0;) {
        const Acceptance *stored = acceptances->stored->pdata[i];
        if (commits == NULL || g_strv_contains((const char *const *)commits, stored->commit)) {
            add_step(acceptances, stored, false, steps);
        }
    }
    g_auto(GStrv) ids =
        list_commits(acceptances, head_id, excluded, "--grep=^[[:space:]]*" ACCEPT_TRAILER ":");
    for (char **id = ids; *id != NULL; id++) {
        read_trailers(acceptances, *id, steps);
    }
    return steps;
}

GPtrArray *acceptances_list(Acceptances *acceptances, const char *head_id, const char *excluded) {
    return list_steps(acceptances, head_id, excluded, NULL);
}

GPtrArray *acceptances_between(Acceptances *acceptances, const char *base_id, const char *head_id) {
    g_auto(GStrv) commits = list_commits(acceptances, acceptances->stored->len > 0 ? head_id : NULL,
                                         base_id, "--topo-order");
    return list_steps(acceptances, head_id, base_id, commits);
}

static bool covers_name(const AcceptedStep *step, const Series *series) {
    const char *pattern = g_regex_get_pattern(step->series);
    if (step->names_a_benchmark) {
        g_autofree char *benchmark = g_regex_escape_string(series->benchmark, -1);
        return strcmp(pattern, benchmark) == 0;
    }
    g_autofree char *name = series_name(series);
    return g_regex_match(step->series, name, 0, NULL) || strcmp(pattern, name) == 0;
}

bool accepted_step_covers(const AcceptedStep *step, const Series *series) {
    const ConfigEntry *benchmark =
        step->config ? config_benchmark(step->config, series->benchmark) : NULL;
    bool covers = covers_name(step, series);
    Series renamed = *series;
    for (const char *const *alias = benchmark ? benchmark->settings.aliases : NULL;
         !covers && alias != NULL && *alias != NULL; alias++) {
        renamed.benchmark = (char *)*alias;
        covers = covers_name(step, &renamed);
    }
    return covers;
}

// Another job may measure other benchmarks, so what the store holds counts as well.
static bool covers_any(const AcceptedStep *step, const GPtrArray *heads, Store *store) {
    for (guint i = 0; i < heads->len; i++) {
        const Measurement *head = heads->pdata[i];
        // A run that failed may lack the very series that is meant.
        if (head->status != STATUS_OK || accepted_step_covers(step, &head->series)) {
            return true;
        }
    }
    g_autoptr(GPtrArray) stored = store_series(store, NULL);
    for (guint i = 0; stored != NULL && i < stored->len; i++) {
        if (accepted_step_covers(step, &((const StoredSeries *)stored->pdata[i])->series)) {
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

void accepted_steps_warn_of_unused(const GPtrArray *steps, Store *store, const GPtrArray *heads,
                                   GPtrArray *warnings) {
    for (guint i = 0; heads->len > 0 && i < steps->len; i++) {
        const AcceptedStep *step = steps->pdata[i];
        if (!step->is_trailer || step->names_a_benchmark || covers_any(step, heads, store)) {
            continue;
        }
        const char *pattern = g_regex_get_pattern(step->series);
        g_autofree char *nearest = nearest_series(pattern, heads);
        g_autofree char *commit = commit_short_id(step->commit);
        g_ptr_array_add(warnings, g_strdup_printf("%s: `" ACCEPT_TRAILER
                                                  ": %s` matches no series; its first word must be "
                                                  "a regex for names such as %s, or .* for all",
                                                  commit, pattern, nearest));
    }
}
