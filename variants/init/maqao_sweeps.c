#include "variants/init/maqao_sweeps.h"

#include "base/text/variable_text.h"

#include <string.h>

// One run in paceline's terms.
typedef struct {
    const MaqaoRun *source;
    char *run;
    char *launcher;
    int threads;
    int ranks;
} Point;

static void point_clear(gpointer data) {
    g_free(((Point *)data)->run);
    g_free(((Point *)data)->launcher);
}

static char *shell_word(const char *text) {
    static const char *const none[] = {NULL};
    return variable_quote_words((const char *const[]){text, NULL}, none);
}

// Stops at the limit, so that many tags for one long value stay small.
static void replace_tag(GString *text, const char *tag, const char *value) {
    g_string_replace(text, tag, value, MAQAO_TEXT_LIMIT_BYTES / MAX(strlen(value), 1) + 1);
}

static void replace_counts(GString *text, const MaqaoRun *run) {
    g_autofree char *nodes = g_strdup_printf("%d", run->nodes);
    g_autofree char *per_node = run->processes_per_node == run->processes && run->nodes == 1
                                    ? g_strdup("$RANKS")
                                    : g_strdup_printf("%d", run->processes_per_node);
    replace_tag(text, "<number_processes>", "$RANKS");
    replace_tag(text, "<number_nodes>", nodes);
    replace_tag(text, "<number_processes_per_node>", per_node);
    replace_tag(text, "<number_tasks_nodes>", per_node);
    replace_tag(text, "<omp_num_threads>", "$THREADS");
}

static char *translate_command(const MaqaoRun *run, const DraftRequest *request, Draft *draft) {
    g_autofree char *dataset = draft_localise_path(request, run->dataset);
    g_autoptr(GString) folder = g_string_new(run->run_directory);
    replace_tag(folder, "<dataset>", dataset);
    g_autofree char *directory = draft_localise_path(request, folder->str);
    // `directory` would move the build too, and .. does not lead back out of a linked dataset.
    bool moves = strcmp(directory, ".") != 0;
    g_autofree char *path = draft_localise_program(draft, request, run->executable);
    g_autofree char *quoted_path = shell_word(path);
    g_autofree char *quoted_dataset = shell_word(dataset);
    g_autofree char *program =
        g_strconcat(moves && *path != '/' ? "\"$OLDPWD\"/" : "", quoted_path, NULL);
    g_autofree char *data =
        g_strconcat(moves && *dataset != '/' ? "\"$OLDPWD\"/" : "", quoted_dataset, NULL);

    GString *command = g_string_new(*run->run_command != '\0' ? run->run_command : "<executable>");
    g_string_replace(command, "<binary>", "<executable>", 0);
    replace_counts(command, run);
    replace_tag(command, "<dataset>", data);
    replace_tag(command, "<executable>", program);
    if (moves) {
        g_autofree char *quoted = shell_word(directory);
        g_autofree char *change = g_strconcat("cd ", quoted, " && ", NULL);
        g_string_prepend(command, change);
    }
    return g_string_free(command, FALSE);
}

// Returns the count of a launcher such as "mpirun -n 4", which becomes $RANKS; else 0.
static int lift_rank_count(GString *launcher) {
    g_autoptr(GRegex) option = g_regex_new(
        "(?:^|\\s)(?:-n|--?np|--ntasks)[ =]*([1-9]\\d{0,6})(?=\\s|$)", G_REGEX_RAW, 0, NULL);
    g_autofree char *text = g_strdup(launcher->str);
    g_autoptr(GMatchInfo) match = NULL;
    int start = 0;
    int end = 0;
    if (!g_regex_match(option, text, 0, &match) ||
        !g_match_info_fetch_pos(match, 1, &start, &end)) {
        return 0;
    }
    g_string_insert(g_string_erase(launcher, start, end - start), start, "$RANKS");
    return (int)g_ascii_strtoll(text + start, NULL, 10);
}

static Point translate(const MaqaoRun *run, const DraftRequest *request, Draft *draft) {
    Point point = {
        .source = run, .run = translate_command(run, request, draft), .threads = run->threads};
    GString *launcher = g_string_new(run->mpi_command);
    replace_counts(launcher, run);
    bool counted =
        variable_is_mentioned(launcher->str, "RANKS") || variable_is_mentioned(point.run, "RANKS");
    point.ranks = counted ? run->processes : lift_rank_count(launcher);
    if (point.ranks == 0 && run->processes > 1) {
        point.ranks = run->processes;
        draft_warn(draft, "number_processes is set, but mpi_command does not use it; put $RANKS in "
                          "'launcher', as in 'mpiexec -n $RANKS'");
    }
    g_string_prepend(g_string_prepend_c(launcher, ' '), run->pinning_command);
    point.launcher = g_strstrip(g_string_free(launcher, FALSE));
    return point;
}

// What stands before the count at the end of `word`, or NULL if it does not end in that count.
static char *before_count(const char *word, int count) {
    g_autofree char *digits = g_strdup_printf("%d", count);
    return count > 0 && g_str_has_suffix(word, digits)
               ? g_strndup(word, strlen(word) - strlen(digits))
               : NULL;
}

// One word that stands for word `index` of every command, or NULL if there is none.
static char *common_word(const GArray *points, const GPtrArray *commands, guint index) {
    const char *first = ((GStrv)commands->pdata[0])[index];
    g_autofree char *threads_stem = before_count(first, g_array_index(points, Point, 0).threads);
    g_autofree char *ranks_stem = before_count(first, g_array_index(points, Point, 0).ranks);
    bool same = true;
    bool threads = threads_stem != NULL;
    bool ranks = ranks_stem != NULL;
    for (guint i = 1; i < points->len; i++) {
        const char *word = ((GStrv)commands->pdata[i])[index];
        g_autofree char *by_threads = before_count(word, g_array_index(points, Point, i).threads);
        g_autofree char *by_ranks = before_count(word, g_array_index(points, Point, i).ranks);
        same = same && strcmp(word, first) == 0;
        threads = threads && g_strcmp0(by_threads, threads_stem) == 0;
        ranks = ranks && g_strcmp0(by_ranks, ranks_stem) == 0;
    }
    if (same || !(threads || ranks)) {
        return same ? g_strdup(first) : NULL;
    }
    return g_strconcat(threads ? threads_stem : ranks_stem, threads ? "$THREADS" : "$RANKS", NULL);
}

// Commands that differ only by repeating their own count, as in "-t 4", become one.
static void unify_commands(GArray *points) {
    g_autoptr(GPtrArray) commands = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 0; i < points->len; i++) {
        const char *run = g_array_index(points, Point, i).run;
        g_ptr_array_add(commands, g_strsplit(run, " ", -1));
        if (g_strv_length(commands->pdata[i]) != g_strv_length(commands->pdata[0])) {
            return;
        }
    }
    guint count = g_strv_length(commands->pdata[0]);
    g_auto(GStrv) words = g_new0(char *, count + 1);
    bool quoted = false;
    for (guint i = 0; i < count; i++) {
        const char *first = ((GStrv)commands->pdata[0])[i];
        for (const char *letter = first; *letter != '\0'; letter++) {
            quoted ^= *letter == '\'';
        }
        words[i] = common_word(points, commands, i);
        // Between single quotes a variable would not expand.
        if (words[i] == NULL || (quoted && strcmp(words[i], first) != 0)) {
            return;
        }
    }
    for (guint i = 0; i < points->len; i++) {
        g_free(g_array_index(points, Point, i).run);
        g_array_index(points, Point, i).run = g_strjoinv(" ", words);
    }
}

// MAQAO leaves such a run to the user's shell, but a sweep needs a count for each of its points.
static void assume_one_thread(GArray *points, Draft *draft) {
    bool any = false;
    for (guint i = 0; i < points->len; i++) {
        any = any || g_array_index(points, Point, i).threads > 0;
    }
    for (guint i = 0; any && i < points->len; i++) {
        Point *point = &g_array_index(points, Point, i);
        if (point->threads == 0 &&
            g_environ_getenv(point->source->env, "OMP_NUM_THREADS") == NULL) {
            point->threads = 1;
            draft_warn(draft, "a run that sets no OMP_NUM_THREADS is taken to have one thread");
        }
    }
}

static void add_count(GArray *counts, int count) {
    guint place = 0;
    while (place < counts->len && g_array_index(counts, int, place) < count) {
        place++;
    }
    if (count > 0 && (place == counts->len || g_array_index(counts, int, place) != count)) {
        g_array_insert_val(counts, place, count);
    }
}

static bool same_counts(const GArray *one, const GArray *other) {
    return one->len == other->len &&
           (one->len == 0 || memcmp(one->data, other->data, one->len * sizeof(int)) == 0);
}

static bool same_commands(const MaqaoSweep *one, const MaqaoSweep *other) {
    return strcmp(one->run, other->run) == 0 && strcmp(one->launcher, other->launcher) == 0 &&
           g_strv_equal(one->env, other->env) &&
           (one->threads->len > 0) == (other->threads->len > 0) &&
           (one->ranks->len > 0) == (other->ranks->len > 0);
}

static void sweep_free(gpointer data) {
    MaqaoSweep *sweep = data;
    g_free(sweep->name);
    g_free(sweep->run);
    g_free(sweep->launcher);
    g_array_unref(sweep->threads);
    g_array_unref(sweep->ranks);
    g_free(sweep);
}

static MaqaoSweep *sweep_new(const Point *point) {
    MaqaoSweep *sweep = g_new0(MaqaoSweep, 1);
    sweep->name = g_strdup(point->source->name);
    sweep->run = g_strdup(point->run);
    sweep->launcher = g_strdup(point->launcher);
    sweep->env = (const char *const *)point->source->env;
    sweep->threads = g_array_new(FALSE, FALSE, sizeof(int));
    sweep->ranks = g_array_new(FALSE, FALSE, sizeof(int));
    add_count(sweep->threads, point->threads);
    add_count(sweep->ranks, point->ranks);
    return sweep;
}

// Joins sweeps that differ along one axis only, so that no pair of counts is invented.
static void join_along(GPtrArray *sweeps, bool threads) {
    for (guint i = 0; i < sweeps->len; i++) {
        MaqaoSweep *kept = sweeps->pdata[i];
        for (guint j = i + 1; j < sweeps->len;) {
            const MaqaoSweep *other = sweeps->pdata[j];
            if (!same_counts(threads ? kept->ranks : kept->threads,
                             threads ? other->ranks : other->threads) ||
                !same_commands(kept, other)) {
                j++;
                continue;
            }
            const GArray *more = threads ? other->threads : other->ranks;
            for (guint k = 0; k < more->len; k++) {
                add_count(threads ? kept->threads : kept->ranks, g_array_index(more, int, k));
            }
            g_ptr_array_remove_index(sweeps, j);
        }
    }
}

GPtrArray *maqao_sweeps(const MaqaoConfig *config, const DraftRequest *request, Draft *draft) {
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(Point));
    g_array_set_clear_func(points, point_clear);
    for (guint i = 0; i < config->runs->len; i++) {
        Point point = translate(config->runs->pdata[i], request, draft);
        g_array_insert_val(points, (int)i == config->reference ? 0 : i, point);
    }
    assume_one_thread(points, draft);
    unify_commands(points);
    GPtrArray *sweeps = g_ptr_array_new_with_free_func(sweep_free);
    for (guint i = 0; i < points->len; i++) {
        g_ptr_array_add(sweeps, sweep_new(&g_array_index(points, Point, i)));
    }
    join_along(sweeps, true);
    join_along(sweeps, false);
    MaqaoSweep *first = sweeps->pdata[0];
    const Point *reference = &g_array_index(points, Point, 0);
    if (first->threads->len > 1 || first->ranks->len > 1) {
        // Where both vary, a point's count is their product.
        gint64 count = (gint64)(first->threads->len > 1 ? reference->threads : 1) *
                       (first->ranks->len > 1 ? reference->ranks : 1);
        first->reference = (int)MIN(count, G_MAXINT);
    }
    return sweeps;
}
