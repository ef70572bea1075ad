#include "variants/builds/building.h"

#include "base/files/file_tree.h"
#include "variants/builds/build_environment.h"
#include "variants/builds/compile_calls.h"
#include "variants/builds/dataset_links.h"
#include "variants/builds/incremental.h"
#include "variants/git/git_folder.h"

#include <string.h>
#include <unistd.h>

#define STAMP_CONDITIONS "conditions"

typedef enum {
    ATTEMPT_DONE,  // whether the build failed or not
    ATTEMPT_VOID,  // it says nothing about a build from nothing, or one that is not watched
    ATTEMPT_AGAIN, // watched, and from nothing
    ATTEMPT_ERROR,
} Attempt;

static GStrv command_environment(const BuildTask *task) {
    return build_environment_for_command(task->recipe, task->build->shell->variables,
                                         task->build->path);
}

static bool is_git_file(const char *path) {
    return g_str_has_prefix(path, ".git/") || strstr(path, "/.git/") != NULL;
}

static bool reads_in(const BuildRecord *record, const char *folder) {
    bool reads = false;
    for (guint i = 0; !reads && i < record->steps->len; i++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, ((const BuildStep *)record->steps->pdata[i])->reads);
        for (gpointer path; !reads && g_hash_table_iter_next(&each, &path, NULL);) {
            reads = file_tree_relative(folder, path) != NULL;
        }
    }
    return reads;
}

// All that a build depends on besides the content of files: which sources there are, what `setup`
// did, the variables that its scripts name, and if it asked git, the commit and the tags.
static char *conditions(const BuildTask *task, const BuildRecord *record, GStrv env) {
    const BuildTree *tree = task->build->built->tree;
    g_autoptr(GHashTable) scripts = build_record_scripts(record, tree->sources, tree->path);
    bool asks_git = false;
    // A source with a build of its own may gain and lose files, if this build never looked there.
    g_autoptr(GPtrArray) unseen = g_ptr_array_new();
    for (guint i = 0; i < task->sources.overlays->len; i++) {
        Overlay *overlay = task->sources.overlays->pdata[i];
        if (overlay->build != NULL && !reads_in(record, overlay->path)) {
            g_ptr_array_add(unseen, overlay);
        }
    }
    for (guint i = 0; i < record->steps->len; i++) {
        const BuildStep *step = record->steps->pdata[i];
        GHashTableIter each;
        g_hash_table_iter_init(&each, step->reads);
        for (gpointer path; !step->compiles && g_hash_table_iter_next(&each, &path, NULL);) {
            asks_git |= is_git_file(path);
        }
    }
    const TreeSources *sources = &task->sources;
    asks_git &= sources->commit != NULL;
    const char *refs = asks_git ? repo_packed_refs(sources->repo, NULL) : NULL;
    g_autofree char *names = build_tree_names_digest(tree, unseen);
    g_autofree char *variables = build_environment_named_in(env, scripts, tree->path);
    g_autofree char *all =
        g_strjoin("\n", names, task->setup_digest, variables, asks_git ? task->build->tree : NULL,
                  sources->commit, refs, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

// Why it no longer holds, apart from the content of its sources; NULL if it does.
static char *staleness(const BuildTask *task, const SavedBuild *saved) {
    if (!saved_build_fits(saved, task->build->built->tree)) {
        return g_strdup("its cached files were changed, or name another checkout");
    }
    g_auto(GStrv) env = command_environment(task);
    g_autofree char *now = conditions(task, saved->record, env);
    if (g_strcmp0(saved_build_value(saved, STAMP_CONDITIONS), now) != 0) {
        return g_strdup("a variable, a tag or a file's name that it depends on has changed");
    }
    Surroundings around = builder_surroundings(task->builder, (const char *const *)env);
    const char *changed = outside_files_changed(saved->stamp, &around);
    return changed ? g_strdup_printf("%s has changed", changed) : NULL;
}

bool building_can_reuse(const BuildTask *task, const SavedBuild *saved, char **why_not) {
    if (saved->stamp == NULL) {
        return false;
    }
    const char *only_for = saved_build_value(saved, STAMP_ONLY_FOR);
    if (only_for != NULL && !g_str_equal(only_for, task->builder->id)) {
        bool was_watched = saved->record->steps->len > 0;
        *why_not = was_watched ? g_strdup("it used the network, or was only partly seen") : NULL;
        return false;
    }
    g_autoptr(GHashTable) changed = incremental_changed_sources(saved, task->build->built->tree);
    GHashTableIter each;
    g_hash_table_iter_init(&each, changed);
    gpointer path = NULL;
    *why_not = g_hash_table_iter_next(&each, &path, NULL)
                   ? g_strdup_printf("%s has changed", (const char *)path)
                   : staleness(task, saved);
    return *why_not == NULL;
}

static void stamp_sources(SavedBuild *saved, const BuildTree *tree, const TreeChanges *changes) {
    g_autoptr(GHashTable) made = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < changes->written->len; i++) {
        g_hash_table_add(made, changes->written->pdata[i]);
    }
    for (guint i = 0; i < saved->record->steps->len; i++) {
        GHashTableIter each;
        g_hash_table_iter_init(&each, ((const BuildStep *)saved->record->steps->pdata[i])->reads);
        for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);) {
            // One that was looked for in vain counts too.
            if (g_hash_table_contains(tree->sources, path) || !g_hash_table_contains(made, path)) {
                g_hash_table_insert(saved->stamp, g_strconcat(STAMP_SOURCE, path, NULL),
                                    g_strdup(build_tree_source_id(tree, path)));
            }
        }
    }
}

static bool save(BuildTask *task, const LaunchSpec *spec, const TreeChanges *changes,
                 GError **error) {
    BuiltTree *built = task->build->built;
    SavedBuild *saved = built->saved;
    g_autoptr(GPtrArray) calls = compile_calls_of(saved->record);
    char *version = NULL;
    if (!compile_calls_version(calls, built->tree->path, task->builder->launcher, *spec, &version,
                               error)) {
        return false;
    }
    g_hash_table_insert(saved->stamp, g_strdup(STAMP_COMPILER), version);
    g_hash_table_insert(saved->stamp, g_strdup(STAMP_FLAGS), compile_calls_flags(calls));
    g_hash_table_insert(saved->stamp, g_strdup(STAMP_CONDITIONS),
                        conditions(task, saved->record, (GStrv)spec->envp));
    stamp_sources(saved, built->tree, changes);
    return saved_build_store(saved, built->tree, changes, error);
}

// Makes the changed sources newer than all that was made from them, or puts their times back.
static void retime_sources(BuildTree *tree, GHashTable *changed, GHashTable *times) {
    GHashTableIter each;
    g_hash_table_iter_init(&each, changed);
    for (gpointer path; g_hash_table_iter_next(&each, &path, NULL);) {
        const CheckoutFile *source = g_hash_table_lookup(tree->sources, path);
        const int64_t *own = g_hash_table_lookup(times, path);
        if (source != NULL && own == NULL) {
            g_hash_table_insert(times, path, g_memdup2(&source->time_ns, sizeof source->time_ns));
        }
        build_tree_retime(tree, path, own != NULL ? *own : g_get_real_time() * 1000);
    }
}

// `earlier` may be NULL, and then so is `changed`.
static Attempt attempt(BuildTask *task, SavedBuild *earlier, GHashTable *changed, bool watched,
                       GError **error) {
    Build *build = task->build;
    BuildTree *tree = build->built->tree;
    SavedBuild *saved = build->built->saved;
    if (!saved_build_clear(saved, error) ||
        (earlier && !saved_build_restore(earlier, tree, error))) {
        return ATTEMPT_ERROR;
    }
    g_auto(GStrv) env = command_environment(task);
    LaunchSpec spec = build_task_spec(task, env);
    spec.log_path = build->log_path;
    spec.directory = task->source ? tree->path : spec.directory;
    g_autofree char *name = task->source
                                ? g_strconcat("the build of the source ", task->source->path, NULL)
                                : g_strdup("the build");
    unlink(build->log_path);
    g_autofree char *kept = saved_build_path(saved, "kept", NULL);
    Step step = {.name = name,
                 .command = task->recipe->command,
                 .watched_in = watched ? build : NULL,
                 .keep = kept};
    int64_t started_ns = g_get_real_time() * 1000;
    g_autoptr(GHashTable) times = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    if (earlier != NULL) {
        retime_sources(tree, changed, times);
    }
    bool ran = build_run_step(task->builder, build, &step, &spec, error);
    g_autoptr(Trace) trace = step.trace;
    // `make clean` may have removed the links.
    if (!ran || !dataset_links_make(tree, task->sources.overlays, error)) {
        return ATTEMPT_ERROR;
    }
    if (trace != NULL && trace->was_stopped) {
        return ATTEMPT_AGAIN;
    }
    if (!build->ok) {
        return step.exited && (earlier || (trace && (trace->sensitive || !trace->whole)))
                   ? ATTEMPT_VOID
                   : ATTEMPT_DONE;
    }
    if (earlier != NULL) {
        retime_sources(tree, changed, times);
    }
    g_auto(TreeChanges) changes = build_tree_changes(tree, task->sources.overlays);
    g_autoptr(GHashTable) steps = g_hash_table_new(NULL, NULL);
    saved->stamp = cache_stamp_new();
    saved->record = trace ? build_record_of_trace(trace, tree->path, steps) : build_record_new();
    if (earlier != NULL &&
        (trace == NULL || !trace->whole || changes.touches_sources ||
         !incremental_is_sound(earlier, saved->record, tree, trace, steps, changed))) {
        return ATTEMPT_VOID;
    }
    if (trace != NULL) {
        Surroundings around = builder_surroundings(task->builder, spec.envp);
        outside_files_record(trace, steps, started_ns, &around, saved->stamp);
    }
    if (trace == NULL || !trace->whole || trace->network ||
        (task->below && saved_build_value(task->below, STAMP_ONLY_FOR))) {
        // What it did to the copy of a dataset is not saved, so nobody can restore it.
        bool has_copies = g_hash_table_size(tree->dataset_copies) > 0;
        g_hash_table_insert(saved->stamp, g_strdup(STAMP_ONLY_FOR),
                            g_strdup(has_copies ? "nobody" : task->builder->id));
    }
    // So a source's build stands for all that came before it.
    if (earlier != NULL || task->below != NULL) {
        incremental_inherit(saved, earlier ? earlier : task->below);
    }
    return save(task, &spec, &changes, error) ? ATTEMPT_DONE : ATTEMPT_ERROR;
}

// The tree's own last build, or else the recipe's, if building on top of it may do.
static SavedBuild *find_earlier(const BuildTask *task, GHashTable **changed) {
    const BuildTree *tree = task->build->built->tree;
    const char *keys[] = {tree->last_build,
                          g_hash_table_lookup(task->builder->latest, task->recipe_key)};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *cache = task->builder->cache;
        bool exists = keys[i] != NULL && cache_entry_used_ns(cache, CACHE_BUILDS, keys[i]) != 0;
        g_autoptr(SavedBuild) earlier =
            exists ? saved_build_new(cache_entry_try_open(cache, CACHE_BUILDS, keys[i], NULL))
                   : NULL;
        if (earlier == NULL || saved_build_value(earlier, STAMP_ONLY_FOR) ||
            saved_build_value(earlier, STAMP_TOUCHES_SOURCES)) {
            continue;
        }
        g_autofree char *stale = staleness(task, earlier);
        if (stale != NULL) {
            continue;
        }
        cache_entry_end_writing(earlier->entry);
        g_autoptr(GHashTable) sources = incremental_changed_sources(earlier, tree);
        if (!incremental_is_hopeless(earlier, sources)) {
            *changed = g_steal_pointer(&sources);
            return g_steal_pointer(&earlier);
        }
    }
    return NULL;
}

// A build that is not watched must not find files that another checkout shares.
static Attempt attempt_afresh(BuildTask *task, bool watched, GError **error) {
    build_forget_failure(task->build);
    task->sources.shares_files &= watched;
    if ((!watched && !file_tree_remove(task->build->path, error)) ||
        !build_task_prepare(task, error)) {
        return ATTEMPT_ERROR;
    }
    return task->build->ok ? attempt(task, NULL, NULL, watched, error) : ATTEMPT_DONE;
}

bool building_run(BuildTask *task, const char *why, GError **error) {
    if (task->recipe->starting != NULL) {
        task->recipe->starting(task->recipe->data, task->source ? task->source->path : NULL, why);
    }
    bool watched = builder_can_watch(task->builder);
    g_autoptr(GHashTable) changed = NULL;
    g_autoptr(SavedBuild) earlier =
        watched && task->source == NULL ? find_earlier(task, &changed) : NULL;
    Attempt outcome = attempt(task, earlier, changed, watched, error);
    outcome = outcome == ATTEMPT_VOID && earlier != NULL ? ATTEMPT_AGAIN : outcome;
    while (outcome == ATTEMPT_AGAIN) {
        outcome = attempt_afresh(task, true, error);
    }
    if (outcome == ATTEMPT_VOID) {
        outcome = attempt_afresh(task, false, error);
    }
    return outcome != ATTEMPT_ERROR;
}
