#include "variants/builds/run_record.h"

#include <string.h>
#include <sys/stat.h>

#include "base/files/file_kind.h"
#include "base/files/file_text.h"
#include "base/files/file_tree.h"
#include "variants/builds/builder_private.h"
#include "variants/builds/datasets.h"
#include "variants/builds/outside_files.h"
#include "variants/builds/own_libraries.h"
#include "variants/cache/digests.h"

#define CONFIG_VARIABLE "PACELINE_CONFIG_DIR"

// They are stored with every run.
enum {
    MOST_INPUTS = 64
};

typedef struct {
    const RunFacts *facts;
    const BuiltTree *built; // NULL for the working tree in place
    GHashTable *stamp;      // of the build; NULL if there is none

    GHashTable *own; // the set of the checkout's files that the build or the run read
    RunRecord *record;
} Review;

static void add_use(gpointer path, gpointer use, gpointer uses) {
    g_hash_table_insert(uses, path,
                        GUINT_TO_POINTER(GPOINTER_TO_UINT(use) |
                                         GPOINTER_TO_UINT(g_hash_table_lookup(uses, path))));
}

static GHashTable *all_uses(const RunFacts *facts) {
    GHashTable *all = g_hash_table_new(g_str_hash, g_str_equal);
    const Trace *traces[] = {facts->preparation, facts->trace};
    for (size_t i = 0; i < G_N_ELEMENTS(traces); i++) {
        if (traces[i] != NULL) {
            g_autoptr(GHashTable) uses = trace_uses(traces[i]);
            g_hash_table_foreach(uses, add_use, all);
        }
    }
    return all;
}

// In order, the rest of each key of the stamp that has this prefix.
static GList *stamped_paths(GHashTable *stamp, const char *prefix) {
    GList *paths = NULL;
    g_autoptr(GList) keys = stamp ? g_hash_table_get_keys(stamp) : NULL;
    for (GList *key = keys; key != NULL; key = key->next) {
        paths = g_str_has_prefix(key->data, prefix)
                    ? g_list_prepend(paths, (char *)key->data + strlen(prefix))
                    : paths;
    }
    return g_list_sort(paths, (GCompareFunc)strcmp);
}

static bool is_of_another_build(const Review *review, const char *path) {
    const Builder *builder = review->facts->builder;
    const char *own = outside_files_made(review->stamp, path);
    if (own != NULL) {
        return !outside_file_unchanged(builder->cache, path, own);
    }
    bool is_foreign = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, builder->in_use);
    for (gpointer built; !is_foreign && g_hash_table_iter_next(&each, NULL, &built);) {
        const SavedBuild *saved = ((const BuiltTree *)built)->saved;
        is_foreign = saved != NULL && outside_files_made(saved->stamp, path) != NULL;
    }
    return is_foreign;
}

static bool refuse_shared(const char *path, GError **error) {
    g_set_error(error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                "two builds would share %s, which lies outside their checkouts, so one would be "
                "timed for the other; "
                "install inside the checkout, as with a prefix of $PWD/install",
                path);
    return false;
}

static bool has_own_file(const Review *review) {
    bool found = false;
    GHashTableIter each;
    g_hash_table_iter_init(&each, review->own);
    for (gpointer path; !found && g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *absolute = g_build_filename(review->facts->build->path, path, NULL);
        found = g_file_test(absolute, G_FILE_TEST_IS_REGULAR);
    }
    return found;
}

// Whoever names the config's folder asks for today's driver at every commit.
static bool asks_for_todays_files(const Review *review) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, review->own);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);) {
        g_autofree char *absolute = g_build_filename(review->facts->build->path, path, NULL);
        g_strv_builder_add(builder, absolute);
    }
    g_auto(GStrv) scripts = g_strv_builder_end(builder);
    g_autoptr(GHashTable) words = strstr(review->facts->commands, CONFIG_VARIABLE)
                                      ? NULL
                                      : file_text_words((const char *const *)scripts);
    return words == NULL || g_hash_table_contains(words, CONFIG_VARIABLE);
}

static bool check_working_tree_file(const Review *review, const char *path, GError **error) {
    g_autofree char *real =
        review->built && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? realpath(path, NULL) : NULL;
    const char *relative = real ? file_tree_relative(review->facts->builder->top, real) : NULL;
    g_autofree char *own =
        relative ? g_build_filename(review->facts->build->path, relative, NULL) : NULL;
    g_autofree char *cache = realpath(review->facts->builder->cache, NULL);
    if (own == NULL || file_tree_same(real, own) || g_str_has_prefix(relative, ".git/") ||
        (cache && file_tree_relative(cache, real))) {
        return true;
    }
    bool is_source = g_hash_table_contains(review->built->tree->sources, relative);
    bool is_sound = is_source ? has_own_file(review) && asks_for_todays_files(review)
                              : !g_file_test(own, G_FILE_TEST_EXISTS) &&
                                    (!file_kind_is_compiled(real) || has_own_file(review));
    if (!is_sound) {
        g_set_error(
            error, BUILD_ERROR, BUILD_ERROR_RECIPE,
            "every commit would use %s of the working tree in place of its own; "
            "reach it by a path from the checkout, or name it as a `dataset` if that is meant",
            path);
    }
    return is_sound;
}

// As it is on another clone.
static char *input_name(const char *top, const char *path) {
    g_autofree char *parent = g_path_get_dirname(top);
    const char *inside = file_tree_relative(top, path);
    const char *beside = g_str_equal(parent, "/") ? NULL : file_tree_relative(parent, path);
    return inside   ? g_strconcat("./", inside, NULL)
           : beside ? g_strconcat("../", beside, NULL)
                    : g_strdup(path);
}

static bool is_installed_code(const char *path) {
    return strstr(path, "-packages/") != NULL || strstr(path, "/lib/python") != NULL ||
           file_kind_is_compiled(path);
}

static bool predates_command(const Builder *builder, const char *path) {
    struct stat status;
    return stat(path, &status) == 0 &&
           status.st_ctim.tv_sec * INT64_C(1000000000) + status.st_ctim.tv_nsec <=
               builder->started_ns;
}

static void add_input(const Review *review, const char *path) {
    Builder *builder = review->facts->builder;
    Surroundings around = builder_surroundings(builder, review->facts->spec->envp);
    // What this command has written, as through `setup`, follows from the commit.
    if (g_hash_table_size(review->record->inputs) >= MOST_INPUTS ||
        !outside_file_may_be_input(path, &around) || !predates_command(builder, path) ||
        outside_files_made(review->stamp, path) != NULL) {
        return;
    }
    char *digest = digests_of_file(builder->cache, path);
    if (digest != NULL) {
        g_hash_table_insert(review->record->inputs, input_name(builder->top, path), digest);
    }
}

static bool review_own_file(const Review *review, const char *path, bool is_run, GError **error) {
    g_autofree char *absolute = g_build_filename(review->facts->build->path, path, NULL);
    if (is_run && file_kind_is_lfs_pointer(absolute)) {
        g_set_error(
            error, BUILD_ERROR, BUILD_ERROR_RECIPE,
            "%s is only a pointer to a file of Git LFS; install git-lfs, and run `git lfs pull`",
            absolute);
        return false;
    }
    if (review->built != NULL && review->record->untracked == NULL &&
        g_hash_table_contains(review->built->tree->untracked, path)) {
        review->record->untracked = g_strdup(path);
    }
    g_autofree char *todays = g_build_filename(review->facts->builder->top, path, NULL);
    if (is_run && review->built != NULL && review->record->absent == NULL &&
        !g_file_test(absolute, G_FILE_TEST_EXISTS) && g_file_test(todays, G_FILE_TEST_IS_REGULAR) &&
        !file_kind_is_compiled(todays)) {
        review->record->absent = g_strdup(path);
    }
    return true;
}

static bool review_build(const Review *review, GError **error) {
    g_autoptr(GList) sources = stamped_paths(review->stamp, STAMP_SOURCE);
    g_autoptr(GList) reads = stamped_paths(review->stamp, STAMP_READ);
    g_autoptr(GList) inputs = stamped_paths(review->stamp, STAMP_INPUT);
    g_autoptr(GList) made = review->facts->trace ? NULL : stamped_paths(review->stamp, STAMP_MADE);
    for (GList *path = sources; path != NULL; path = path->next) {
        g_hash_table_add(review->own, path->data);
        review_own_file(review, path->data, false, NULL);
    }
    for (GList *path = reads; path != NULL; path = path->next) {
        if (!g_str_has_prefix(path->data, "/usr/") &&
            !datasets_hold(review->facts->overlays, path->data) &&
            !check_working_tree_file(review, path->data, error)) {
            return false;
        }
    }
    for (GList *path = inputs; path != NULL; path = path->next) {
        if (!datasets_hold(review->facts->overlays, path->data)) {
            add_input(review, path->data);
        }
    }
    // Of a run that was not watched, any program may be the one.
    for (GList *path = made; path != NULL; path = path->next) {
        if ((file_kind_is_compiled(path->data) || file_kind_is_script(path->data)) &&
            is_of_another_build(review, path->data)) {
            return refuse_shared(path->data, error);
        }
    }
    return true;
}

static bool review_run(const Review *review, const GList *paths, GError **error) {
    g_autoptr(GPtrArray) installed = g_ptr_array_new();
    for (; paths != NULL; paths = paths->next) {
        const char *path = paths->data;
        if (*path != '/' && !review_own_file(review, path, true, error)) {
            return false;
        }
        if (*path != '/' || datasets_hold(review->facts->overlays, path)) {
            continue;
        }
        if (is_of_another_build(review, path)) {
            return refuse_shared(path, error);
        }
        if (!check_working_tree_file(review, path, error)) {
            return false;
        }
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && is_installed_code(path)) {
            g_ptr_array_add(installed, (char *)path);
        } else {
            add_input(review, path);
        }
    }
    // With no build, installed code is what the user has built from the commit.
    for (guint i = 0; review->stamp != NULL && i < installed->len; i++) {
        add_input(review, installed->pdata[i]);
    }
    return true;
}

RunRecord *run_record_new(const RunFacts *facts, GError **error) {
    g_autoptr(RunRecord) record = g_new0(RunRecord, 1);
    record->inputs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) uses = all_uses(facts);
    g_autoptr(GHashTable) own = g_hash_table_new(g_str_hash, g_str_equal);
    const BuiltTree *built = facts->build->built;
    Review review = {facts, built, built && built->saved ? built->saved->stamp : NULL, own, record};
    g_autoptr(GList) reads = NULL;
    GHashTableIter each;
    g_hash_table_iter_init(&each, uses);
    for (gpointer path, use; g_hash_table_iter_next(&each, &path, &use);) {
        if (trace_use_is_input(GPOINTER_TO_UINT(use))) {
            reads = g_list_prepend(reads, path);
        }
        if (*(char *)path != '/' && (GPOINTER_TO_UINT(use) & 1 << ACCESS_READ)) {
            g_hash_table_add(own, path);
        }
    }
    reads = g_list_sort(reads, (GCompareFunc)strcmp);
    return review_build(&review, error) && review_run(&review, reads, error) &&
                   (review.stamp == NULL || facts->trace == NULL ||
                    own_libraries_check(built->saved, facts->trace, facts->build->path, error))
               ? g_steal_pointer(&record)
               : NULL;
}

void run_record_free(RunRecord *record) {
    g_hash_table_unref(record->inputs);
    g_free(record->untracked);
    g_free(record->absent);
    g_free(record);
}
