// From a source and a recipe to a built checkout.
//
// The sources and what is known of the recipe beforehand choose an entry of the cache. Whether the
// build in it still holds is then checked against all that it was seen to use.
#include "base/files/file_tree.h"
#include "variants/builds/build_environment.h"
#include "variants/builds/building.h"
#include "variants/builds/dataset_links.h"
#include "variants/git/repo_private.h"

#include <string.h>

static void build_task_clear(BuildTask *task) {

    g_clear_pointer(&task->build, build_free);
    g_free(task->recipe_key);
    g_free(task->setup_digest);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BuildTask, build_task_clear)

static bool place_build(BuildTask *task, const char *path, GError **error) {
    Build *build = task->build;
    const char *directory = task->recipe->directory ? task->recipe->directory : ".";
    g_free(build->path);
    g_free(build->directory);
    build->path = g_strdup(path);
    build->directory = g_canonicalize_filename(directory, path);
    if (file_tree_relative(path, build->directory) == NULL) {
        g_set_error(error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                    "directory '%s' is outside the checkout; give a path from the project's top",
                    directory);
        return false;
    }
    return true;
}

static char *recipe_key(const BuildTask *task) {
    const BuildRecipe *recipe = task->recipe;
    g_autofree char *variables = build_environment_key(recipe);
    const char *parts[] = {task->builder->cpu_model, recipe->command, recipe->directory,
                           recipe->setup, variables};
    GString *key = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        g_string_append_printf(key, "%zu %s\n", parts[i] ? strlen(parts[i]) : 0,
                               parts[i] ? parts[i] : "");
    }
    // These make the checkout differ from that of a recipe without them.
    for (guint i = 0; i < task->sources.overlays->len; i++) {
        const Overlay *overlay = task->sources.overlays->pdata[i];
        if (overlay->kind == OVERLAY_SOURCE ||
            (overlay->kind == OVERLAY_DATASET && task->sources.commit != NULL &&
             repo_has_path(task->builder->repo, task->sources.commit, overlay->path))) {
            g_string_append_printf(key, "%s %s\n",
                                   overlay->kind == OVERLAY_SOURCE ? "source" : "dataset",
                                   overlay->path);
        }
    }
    for (const char *const *path = recipe->skipped_submodules; path != NULL && *path != NULL;
         path++) {
        g_string_append_printf(key, "without %s\n", *path);
    }
    return g_string_free(key, false);
}

static void add_text(GChecksum *sum, const char *text) {
    g_checksum_update(sum, (const guchar *)(text ? text : ""), text ? (gssize)strlen(text) + 1 : 1);
}

static bool hides_files(const BuildTask *task) {
    bool hides = false;
    for (guint i = 0; task->sources.commit != NULL && i < task->sources.overlays->len; i++) {
        const Overlay *overlay = task->sources.overlays->pdata[i];
        g_autofree char *own = g_build_filename(task->builder->top, overlay->path, NULL);
        hides |= overlay->kind == OVERLAY_SOURCE && g_file_test(own, G_FILE_TEST_EXISTS);
    }
    return hides;
}

// What sources replace must not tell one tree from another, or each edit of a driver that lies in
// the project would build the library again.
static char *visible_tree(const BuildTask *task) {
    const TreeSources *sources = &task->sources;
    g_autoptr(GPtrArray) entries =
        hides_files(task)
            ? repo_query_records(sources->repo,
                                 GIT_ARGUMENTS("ls-tree", "-rz", "--full-tree", sources->commit),
                                 NULL)
            : NULL;
    if (entries == NULL) {
        return g_strdup(task->build->tree);
    }
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < entries->len; i++) {
        if (!overlays_covering(sources->overlays, OVERLAY_SOURCE,
                               strchr(entries->pdata[i], '\t') + 1)) {
            add_text(sum, entries->pdata[i]);
        }
    }
    const WorkTree *edits = sources->edits;
    for (guint i = 0; edits != NULL && i < edits->files->len; i++) {
        const WorkFile *file = edits->files->pdata[i];
        if (file->counts && !overlays_covering(sources->overlays, OVERLAY_SOURCE, file->path)) {
            add_text(sum, file->path);
            add_text(sum, file->signature);
        }
    }
    for (guint i = 0; edits != NULL && i < edits->submodules->len; i++) {
        add_text(sum, ((const WorkSubmodule *)edits->submodules->pdata[i])->commit);
    }
    return g_strdup(g_checksum_get_string(sum));
}

// Of the project's own build.
static char *build_key(const BuildTask *task) {
    g_autoptr(GChecksum) untracked = g_checksum_new(G_CHECKSUM_SHA256);
    const WorkTree *edits = task->sources.edits;
    for (guint i = 0; edits != NULL && i < edits->files->len; i++) {
        const WorkFile *file = edits->files->pdata[i];
        if (!file->counts && source_name_matters(file->path, true) &&
            !overlays_covering(task->sources.overlays, OVERLAY_WITH_PLACE, file->path)) {
            add_text(untracked, file->path);
        }
    }
    g_autofree char *tree = visible_tree(task);
    g_autofree char *laid =
        overlays_key(task->sources.overlays, OVERLAY_SOURCE | OVERLAY_PATCH, false);
    return g_strconcat(tree, "\n", g_checksum_get_string(untracked), "\n", task->recipe_key, laid,
                       NULL);
}

// The same, with the builds of the first `count` overlays on top.
static char *stacked_key(const BuildTask *task, const char *key, guint count) {
    g_autofree char *laid = overlays_key(task->sources.overlays, OVERLAY_SOURCE, true);
    GString *stacked = g_string_new(key);
    g_string_append(stacked, laid);
    for (guint i = 0; i < count; i++) {
        BuildRecipe recipe = *task->recipe;
        recipe.command = ((const Overlay *)task->sources.overlays->pdata[i])->build;
        g_autofree char *variables = recipe.command ? build_environment_key(&recipe) : NULL;
        if (recipe.command != NULL) {
            g_string_append_printf(stacked, "%zu %s\n%s", strlen(recipe.command), recipe.command,
                                   variables);
        }
    }
    return g_string_free(stacked, FALSE);
}

// Takes a tree, if possible the one that the saved build was made in, and prepares it.
static bool take_tree(BuildTask *task, GError **error) {
    BuiltTree *built = task->build->built;
    g_autofree char *pool = g_strdup_printf("%s\n%d\n%s", task->builder->top,
                                            task->sources.shares_files, task->recipe_key);
    const char *home = built->saved ? saved_build_value(built->saved, STAMP_HOME) : NULL;
    // One of another pool may share its files, where these runs must not.
    bool is_safe = home != NULL && (task->sources.shares_files || g_str_has_prefix(home, pool));
    built->tree = build_tree_acquire(task->builder->cache, pool, is_safe ? home : NULL, error);
    return built->tree != NULL && place_build(task, built->tree->path, error) &&
           build_task_prepare(task, error);
}

// An entry that somebody is using cannot be replaced, so the key has further entries.
static bool reuse_or_build(BuildTask *task, const char *key, GError **error) {
    Build *build = task->build;
    Builder *builder = task->builder;
    BuiltTree *built = build->built;
    for (int spare = 0;; spare++) {
        g_autofree char *name = g_strdup_printf("%sspare %d", key, spare);
        g_clear_pointer(&built->saved, saved_build_free);
        built->saved = saved_build_new(
            cache_entry_open(builder->cache, CACHE_BUILDS, name, &builder->watcher, error));
        if (built->saved == NULL || (built->tree == NULL && !take_tree(task, error))) {
            return false;
        }
        if (!build->ok) {
            return true;
        }
        g_free(build->log_path);
        build->log_path = cache_entry_file(built->saved->entry, "build.log");
        g_autofree char *why_not = NULL;
        build->cached = building_can_reuse(task, built->saved, &why_not);
        if (!build->cached && cache_entry_has_other_users(built->saved->entry)) {
            continue;
        }
        if (!(build->cached ? saved_build_restore(built->saved, built->tree, error)
                            : building_run(task, why_not, error))) {
            return false;
        }
        cache_entry_end_writing(built->saved->entry);
        if (task->source != NULL) {
            return true;
        }
        if (build->ok) {
            g_hash_table_insert(builder->latest, g_strdup(task->recipe_key), g_strdup(name));
        }
        return build_tree_note(built->tree, build->ok ? name : built->tree->last_build, error);
    }
}

// Each is saved in an entry of its own, together with all that was built before it.
static bool build_sources(BuildTask *task, const char *key, GError **error) {
    Build *build = task->build;
    const BuildRecipe *project = task->recipe;
    bool made = true;
    for (guint i = 0; made && build->ok && i < build->overlays->len; i++) {
        const Overlay *source = build->overlays->pdata[i];
        if (source->build == NULL) {
            continue;
        }
        g_autofree char *stacked = stacked_key(task, key, i + 1);
        SavedBuild *below = g_steal_pointer(&build->built->saved);
        if (below != NULL) {
            g_ptr_array_add(build->built->lower, below);
        }
        BuildRecipe recipe = *project;
        recipe.command = source->build;
        bool was_cached = build->cached;
        task->recipe = &recipe;
        task->source = source;
        task->below = below;
        made = reuse_or_build(task, stacked, error);
        task->recipe = project;
        task->source = NULL;
        task->below = NULL;
        build->cached &= was_cached;
    }
    return made;
}

// Variants and cases that are built alike use one checkout, if `setup` does the same for them.
static bool share_tree(BuildTask *task, const char *use_key, GError **error) {
    Build *build = task->build;
    BuiltTree *built = g_hash_table_lookup(task->builder->in_use, use_key);
    if (built == NULL || !dataset_links_fit(built->tree, build->overlays)) {
        return true;
    }
    if (!place_build(task, built->tree->path, error) ||
        !dataset_links_make(built->tree, build->overlays, error) ||
        !build_task_enter(task, error)) {
        return false;
    }
    if (build->ok && g_str_equal(task->setup_digest, built->setup_digest)) {
        build->built = built;
        build->cached = true;
        built->users++;
    }
    return true;
}

static bool make_tree(BuildTask *task, const char *key, const char *use_key, GError **error) {
    Builder *builder = task->builder;
    Build *build = task->build;
    BuiltTree *built = build->built = g_new(BuiltTree, 1);
    *built = (BuiltTree){.in_use = g_hash_table_ref(builder->in_use),
                         .key = g_strdup(use_key),
                         .users = 1,
                         .lower = g_ptr_array_new_with_free_func((GDestroyNotify)saved_build_free),
                         .is_of_commit = task->sources.edits == NULL};
    build->cached = task->recipe->command == NULL;
    bool made = build->cached ? take_tree(task, error) && build_tree_note(built->tree, NULL, error)
                              : reuse_or_build(task, key, error);
    made = made && build_sources(task, key, error);
    if (!build->cached || !builder->has_evicted) {
        cache_evict(builder->cache, builder->cache_size_bytes);
        builder->has_evicted = true;
    }
    if (made && build->ok) {
        built->setup_digest = g_strdup(task->setup_digest);
        g_hash_table_replace(builder->in_use, built->key, built);
    } else {
        g_clear_pointer(&build->built, built_tree_release);
    }
    return made;
}

static void describe_build(Build *build) {
    const SavedBuild *saved = build->built->saved;
    if (saved == NULL) {
        return;
    }
    const char *flags = saved_build_value(saved, STAMP_FLAGS);
    g_autofree char *recipe = build->flags;
    build->flags = g_strconcat(recipe, *flags ? BUILD_FLAGS_SEEN : NULL, flags, NULL);
    g_free(build->compiler);
    build->compiler = g_strdup(saved_build_value(saved, STAMP_COMPILER));
    build->unwatched = saved->record->steps->len == 0;
}

static bool identify_source(BuildTask *task, const char *commit_id, GError **error) {
    Builder *builder = task->builder;
    TreeSources *sources = &task->sources;
    *sources = (TreeSources){builder->repo,
                             commit_id,
                             .top = builder->top,
                             .overlays = task->build->overlays,
                             .skipped_submodules = task->recipe->skipped_submodules,
                             .cache = builder->cache};
    if (commit_id == NULL) {
        sources->edits = builder_worktree(builder, error);
        sources->commit = sources->edits ? sources->edits->head : NULL;
        task->build->tree = sources->edits ? g_strdup(sources->edits->id) : NULL;
    } else if (builder->repo != NULL) {
        g_autoptr(RepoCommit) commit = repo_commit(builder->repo, commit_id, error);
        task->build->tree = commit ? g_strdup(commit->tree) : NULL;
    } else {
        g_set_error(error, REPO_ERROR, REPO_ERROR_NOT_FOUND,
                    "%s: not in a git repository, so no commit can be built", builder->top);
    }
    return task->build->tree != NULL;
}

Build *builder_build(Builder *builder, const char *commit, const BuildRecipe *recipe,
                     GError **error) {
    g_auto(BuildTask) task = {builder, recipe, .build = g_new(Build, 1)};
    *task.build =
        (Build){.ok = true,
                .compiler = g_strdup(""),
                .flags = build_environment_flags(recipe),
                .overlays = recipe->overlays ? g_ptr_array_ref(recipe->overlays) : overlays_new(),
                .env = g_strdupv((char **)recipe->env)};
    if (!identify_source(&task, commit, error)) {
        return NULL;
    }
    if (!commit && !recipe->command && overlays_are_in(task.build->overlays, builder->top)) {
        task.build->cached = true;
        bool entered = place_build(&task, builder->top, error) && build_task_enter(&task, error);
        return entered ? g_steal_pointer(&task.build) : NULL;
    }
    if (task.sources.edits != NULL && task.sources.edits->too_large) {
        g_set_error(error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                    "%s: over %d files outside git are too many to copy for a build; run `git "
                    "init` and ignore what the build does not need",
                    builder->top, WORKTREE_LOOSE_FILE_LIMIT);
        return NULL;
    }
    // `setup` is not watched, since it may need rights that a watched program does not get.
    task.sources.shares_files =
        recipe->runs_are_watched && recipe->setup == NULL && builder_can_watch(builder);
    task.recipe_key = recipe_key(&task);
    g_autofree char *key = build_key(&task);
    g_autofree char *whole_key = stacked_key(&task, key, task.build->overlays->len);
    const Build *failure = g_hash_table_lookup(builder->failures, whole_key);
    if (failure != NULL) {
        return build_copy_failure(failure);
    }
    g_autofree char *use_key =
        g_strdup_printf("%s %d %s", commit ? commit : "", task.sources.shares_files, whole_key);
    if (!share_tree(&task, use_key, error) ||
        (task.build->ok && !task.build->built && !make_tree(&task, key, use_key, error))) {
        return NULL;
    }
    if (task.build->ok) {
        describe_build(task.build);
    } else {
        g_hash_table_insert(builder->failures, g_steal_pointer(&whole_key),
                            build_copy_failure(task.build));
    }
    return g_steal_pointer(&task.build);
}

bool build_flags_differ(const char *one, const char *other) {
    size_t shared = MIN(strlen(one), strlen(other));
    const char *rest = one[shared] != '\0' ? one + shared : other + shared;
    return strncmp(one, other, shared) != 0 ||
           (*rest != '\0' && !g_str_has_prefix(rest, BUILD_FLAGS_SEEN));
}
