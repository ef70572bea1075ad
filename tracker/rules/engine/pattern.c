#include "tracker/rules/engine/pattern.h"

#include "base/text/nearest.h"
#include "tracker/formats/superbench/superbench_metric.h"

#include <string.h>

enum {
    NEAREST_SHOWN = 3
};

static void pattern_free(gpointer data) {
    Pattern *pattern = data;
    g_free(pattern->text);
    g_free(pattern->where);
    g_regex_unref(pattern->regex);
    g_free(pattern);
}

static bool add_pattern(GPtrArray *patterns, const YamlNode *node, Dialect dialect,
                        GError **error) {
    if (node->kind != YAML_KIND_SCALAR) {
        g_autofree char *found = yaml_node_describe(node);
        return yaml_node_fail(node, error, "'metrics' holds %s; give a regex or a list of them",
                              found);
    }
    g_autoptr(GError) cause = NULL;
    GRegex *regex = g_regex_new(node->text, 0, 0, &cause);
    if (regex == NULL) {
        return yaml_node_fail(node, error,
                              "a pattern is not a valid regex (%s); write .* for any text",
                              cause->message);
    }
    Pattern *pattern = g_new(Pattern, 1);
    *pattern = (Pattern){.text = g_strdup(node->text),
                         .where = g_strdup_printf("%s:%d", node->file, node->line),
                         .regex = regex,
                         .dialect = dialect};
    g_ptr_array_add(patterns, pattern);
    return true;
}

GPtrArray *patterns_parse(const YamlNode *metrics, Dialect dialect, GError **error) {
    g_autoptr(GPtrArray) patterns = g_ptr_array_new_with_free_func(pattern_free);
    bool listed = metrics->kind == YAML_KIND_LIST;
    for (guint i = 0; i < (listed ? metrics->count : 1); i++) {
        if (!add_pattern(patterns, listed ? metrics->items[i] : metrics, dialect, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&patterns);
}

// SuperBench's benchmark is the text before the first `/`, cut again at its first `:`.
static bool same_benchmark(const char *left, const char *right) {
    size_t length = strcspn(left, "/:");
    return length == strcspn(right, "/:") && strncmp(left, right, length) == 0 &&
           strchr(left, '/') != NULL && strchr(right, '/') != NULL;
}

bool pattern_found_in(const Pattern *pattern, const char *name) {
    return g_regex_match(pattern->regex, name, 0, NULL);
}

bool pattern_selects(const Pattern *pattern, const char *name) {
    if (pattern->dialect == DIALECT_SUPERBENCH && !same_benchmark(pattern->text, name)) {
        return false;
    }
    return strcmp(pattern->text, name) == 0 || pattern_found_in(pattern, name);
}

bool patterns_select(const GPtrArray *patterns, const char *name) {
    for (guint i = 0; i < patterns->len; i++) {
        if (pattern_selects(patterns->pdata[i], name)) {
            return true;
        }
    }
    return false;
}

typedef struct {
    const char *name;
    size_t distance;
} Neighbour;

static gint compare_neighbours(gconstpointer left, gconstpointer right) {
    size_t left_distance = ((const Neighbour *)left)->distance;
    size_t right_distance = ((const Neighbour *)right)->distance;
    return (left_distance > right_distance) - (left_distance < right_distance);
}

// A pattern may stand for only the end of a name, such as its metric.
static size_t distance_to_name(const char *pattern, const char *name) {
    size_t distance = nearest_distance(pattern, name);
    for (const char *slash = strchr(name, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        size_t to_end = nearest_distance(pattern, slash + 1);
        distance = MIN(distance, to_end + 1);
    }
    return distance;
}

// A name of the benchmark that is most like the pattern's, or NULL if no name has a benchmark.
static const char *nearest_benchmark(const char *pattern, const char *const *names, guint count) {
    g_autofree char *wanted = g_strndup(pattern, strcspn(pattern, "/:"));
    const char *best = NULL;
    size_t best_distance = SIZE_MAX;
    for (guint i = 0; i < count; i++) {
        if (strchr(names[i], '/') == NULL || (i > 0 && same_benchmark(names[i - 1], names[i]))) {
            continue;
        }
        g_autofree char *benchmark = g_strndup(names[i], strcspn(names[i], "/:"));
        size_t distance =
            strcmp(wanted, benchmark) == 0 ? 0 : 1 + nearest_distance(wanted, benchmark);
        best = distance < best_distance ? names[i] : best;
        best_distance = MIN(distance, best_distance);
    }
    return best;
}

// Nearest first, with one name for all the ranks of a metric. `kin`, unless it is NULL, keeps them
// to its benchmark.
static GArray *find_neighbours(const Pattern *pattern, const char *kin, const char *const *names,
                               guint count) {
    GArray *neighbours = g_array_new(FALSE, FALSE, sizeof(Neighbour));
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < count; i++) {
        const char *name = names[i];
        if ((kin == NULL || same_benchmark(kin, name)) &&
            g_hash_table_add(seen, g_strndup(name, superbench_unranked_length(name)))) {
            Neighbour neighbour = {name, pattern->dialect == DIALECT_PACELINE
                                             ? distance_to_name(pattern->text, name)
                                             : nearest_distance(pattern->text, name)};
            g_array_append_val(neighbours, neighbour);
        }
    }
    g_array_sort(neighbours, compare_neighbours);
    return neighbours;
}

char *pattern_unmatched_warning(const Pattern *pattern, const char *rule, const char *const *names,
                                guint name_count) {
    const char *text = pattern->text;
    const char *kin =
        pattern->dialect == DIALECT_SUPERBENCH ? nearest_benchmark(text, names, name_count) : NULL;
    GString *warning = g_string_new(NULL);
    g_string_printf(warning, "%s: pattern '%s' of rule '%s' matches nothing", pattern->where, text,
                    rule);
    if (kin != NULL && strchr(text, '/') == NULL) {
        g_string_append(warning, ", as it is not of the form benchmark/metric");
    } else if (kin != NULL && !same_benchmark(text, kin)) {
        g_string_append_printf(warning, ", as no benchmark is named exactly '%.*s'",
                               (int)strcspn(text, "/:"), text);
    }
    g_autoptr(GArray) neighbours = find_neighbours(pattern, kin, names, name_count);
    for (guint i = 0; i < MIN(neighbours->len, NEAREST_SHOWN); i++) {
        g_string_append(warning, i == 0 ? "; nearest: " : ", ");
        g_string_append(warning, g_array_index(neighbours, Neighbour, i).name);
    }
    return g_string_free(warning, FALSE);
}
