#include "tracker/measure/target/recipe.h"

#include "base/text/text_list.h"
#include "base/text/variable_text.h"
#include "tracker/measure/target/eras.h"
#include "tracker/measure/target/provenance.h"
#include "variants/builds/sources.h"
#include "variants/git/repo_private.h"
#include "variants/plan/case_hash.h"

#include <string.h>

const char *recipe_config_directory(const Session *session) {
    const char *directory = session->setup.config->directory;
    return directory ? directory : session->setup.top;
}

Workload *recipe_workload(const Session *session, const Case *item, GError **error) {
    return workload_of_case(item, session->setup.config, session->setup.top, error);
}

char *recipe_changed_dataset(Session *session, const Case *item, const Source *source) {
    g_autoptr(GPtrArray) overlays =
        source->built_commit && *item->dataset
            ? overlays_of_case(item, session->setup.config, session->setup.top, NULL)
            : NULL;
    g_autofree char *head = overlays ? repo_resolve(session->setup.repo, "HEAD", NULL) : NULL;
    for (guint i = 0; head != NULL && i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        if (overlay->kind == OVERLAY_DATASET &&
            repo_path_differs(session->setup.repo, source->built_commit, head, overlay->path)) {
            return g_strdup(overlay->path);
        }
    }
    return NULL;
}

Source *recipe_built_source(Session *session, const Case *item, const Source *source,
                            GError **error) {
    if (item->rev == NULL) {
        Source copy = {g_strdup(source->built_commit), commit_copy(source->commit), source->dirty,
                       NULL};
        return g_memdup2(&copy, sizeof copy);
    }
    g_autofree char *commit =
        sources_pinned_commit(item, session->setup.config, session->setup.top, error);
    return commit ? source_resolve(session, commit, error) : NULL;
}

static const Case *case_in_era_of(Session *session, const Case *item, const Source *built,
                                  GError **error) {
    const Era *era = NULL;
    if (item->era == NULL && !eras_find(session, built, &era, error)) {
        return NULL;
    }
    return era ? eras_case(session, item, era, error) : item;
}

const Case *recipe_case_at(Session *session, const Case *item, const Source *source,
                           GError **error) {
    if (item->era != NULL || session->setup.config->eras == NULL) {
        return item;
    }
    g_autoptr(Source) built = recipe_built_source(session, item, source, error);
    return built ? case_in_era_of(session, item, built, error) : NULL;
}

// The case's own, and the config's folder, where the script that generates may lie.
static GStrv generate_changes(const Session *session, const Case *item) {
    g_autoptr(GString) folder = g_string_new(recipe_config_directory(session));
    g_string_replace(folder, "$", "$$", 0);
    return g_environ_setenv(g_strdupv(item->run_env), "PACELINE_CONFIG_DIR", folder->str, TRUE);
}

static DataRecipe data_recipe(const Case *item, GStrv changes) {
    return (DataRecipe){.command = item->generate,
                        .directory = item->directory,
                        .variables = (const char *const *)changes,
                        .timeout_s = item->build_timeout_s};
}

// A base's case has the build of its own config.
static const Case *as_planned(const Session *session, const Case *item) {
    for (guint i = 0; i < session->plan->cases->len; i++) {
        const Case *planned = session->plan->cases->pdata[i];
        if (g_str_equal(planned->benchmark, item->benchmark) &&
            g_str_equal(planned->variant, item->variant) &&
            g_strv_equal((const char *const *)planned->params, (const char *const *)item->params)) {
            return planned;
        }
    }
    return item;
}

static char *data_path(const Session *session, const Case *item) {
    item = as_planned(session, item);
    g_auto(GStrv) changes = generate_changes(session, item);
    DataRecipe recipe = data_recipe(item, changes);
    return builder_data_path(session->builder, &recipe);
}

GStrv recipe_variables(const Session *session, const Case *item, const Source *source) {
    GStrv variables = g_environ_setenv(NULL, "PACELINE_VARIANT", item->variant, TRUE);
    const char *commit = source->built_commit ? source->built_commit : source->commit->id;
    variables = g_environ_setenv(variables, "PACELINE_COMMIT", commit, TRUE);
    if (item->generate != NULL) {
        g_autofree char *data = data_path(session, item);
        variables = g_environ_setenv(variables, "PACELINE_DATA", data, TRUE);
    }
    return g_environ_setenv(variables, "PACELINE_CONFIG_DIR", recipe_config_directory(session),
                            TRUE);
}

GStrv recipe_run_environment(const Session *session, const Case *item, const char *const *envp) {
    // What the build has applied is not applied again, lest PATH=x:$PATH grow or `setup` be undone.
    g_autoptr(GPtrArray) changes = g_ptr_array_new();
    for (char **change = item->run_env; *change != NULL; change++) {
        if (!g_strv_contains((const char *const *)item->build_env, *change)) {
            g_ptr_array_add(changes, *change);
        }
    }
    g_ptr_array_add(changes, NULL);
    g_auto(GStrv) with_data = g_strdupv((char **)envp);
    if (item->generate != NULL) {
        g_autofree char *data = data_path(session, item);
        with_data = g_environ_setenv(with_data, "PACELINE_DATA", data, TRUE);
    }
    return plan_environment_apply((const char *const *)with_data,
                                  (const char *const *)changes->pdata);
}

void recipe_describe(const Case *item, const Build *build, Run *run) {
    g_autofree char *sources = overlays_describe_sources(build->overlays);
    if (*sources != '\0') {
        run_take_detail(run, DETAIL_SOURCES, g_steal_pointer(&sources));
    }
    if (item->era != NULL) {
        run_take_detail(run, DETAIL_ERA, g_strdup(item->era->until));
    }
    run_take_detail(run, DETAIL_RECIPE, case_recipe_hash(item));
    if (item->rev != NULL) {
        run_take_detail(run, "rev", g_strdup(item->rev));
    }
    g_autoptr(GString) axes = g_string_new(NULL);
    for (const AxisValue *at = item->axes; at != NULL && at->axis != NULL; at++) {
        g_string_append_printf(axes, "%s%s\t%s", axes->len > 0 ? "\n" : "", at->axis, at->value);
    }
    if (axes->len > 0) {
        run_take_detail(run, "matrix", g_strdup(axes->str));
    }
}

char *recipe_label(Session *session, const Case *item, const Source *source) {
    g_autoptr(Source) pinned = item->rev ? recipe_built_source(session, item, source, NULL) : NULL;
    g_autofree char *label = source_label(pinned ? pinned : source);
    return pinned == NULL || g_str_has_prefix(pinned->built_commit, item->rev)
               ? g_steal_pointer(&label)
               : g_strdup_printf("%s (%s)", item->rev, label);
}

bool recipe_ended_well(const Case *item, const LaunchResult *result) {
    return result->end == LAUNCH_EXITED && case_exit_is_ok(item, result->code);
}

typedef struct {
    Session *session;
    const Case *item;
    const Source *source;
} Announcement;

static void announce_build(void *data, const char *source, const char *why) {
    g_autofree char *part = source ? g_strdup_printf("the source %s for ", source) : g_strdup("");
    const Announcement *build = data;
    g_autofree char *label = source_label(build->source);
    bool named = strcmp(build->item->variant, DEFAULT_VARIANT) != 0;
    session_set_activity(build->session, "building %s%s%s%s%s%s", part,
                         named ? build->item->variant : "", named ? " at " : "", label,
                         why ? " again: " : "", why ? why : "");
}

typedef bool UseTest(const Case *item, const Build *build, const char *variable);

static bool sources_mention(const Case *item, G_GNUC_UNUSED const Build *build,
                            const char *variable) {
    bool mentioned = false;
    for (guint i = 0; i < item->sources->len; i++) {
        mentioned |=
            variable_is_mentioned(g_array_index(item->sources, SourceSpec, i).build, variable);
    }
    return mentioned;
}

static bool scripts_use(const Case *item, const Build *build, const char *variable) {
    return g_environ_getenv(item->params, variable) != NULL && build_scripts_use(build, variable);
}

// `first`, and then those changes of `run_env` that `build_env` lacks, although they are used.
static GStrv with_used_parameters(GStrv first, const Case *item, const Build *build,
                                  UseTest *is_used) {
    g_autoptr(GStrvBuilder) changes = g_strv_builder_new();
    text_list_add_all(changes, (const char *const *)first);
    for (char **change = item->run_env; *change != NULL; change++) {
        g_autofree char *name = g_strndup(*change, strcspn(*change, "="));
        if (is_used(item, build, name) &&
            !g_strv_contains((const char *const *)item->build_env, *change)) {
            g_strv_builder_add(changes, *change);
        }
    }
    return g_strv_builder_end(changes);
}

static GPtrArray *find_overlays(Session *session, const Case *item, GError **error) {
    GPtrArray *overlays = overlays_of_case(item, session->setup.config, session->setup.top, error);
    for (guint i = 0; overlays != NULL && i < overlays->len; i++) {
        const Overlay *overlay = overlays->pdata[i];
        if (overlay->staleness != NULL) {
            session_warn(
                session,
                "cannot fetch the source %s, so %s is still %.8s, as when it was last fetched: %s",
                overlay->path, overlay->rev, overlay->commit, overlay->staleness);
        }
    }
    return overlays;
}

static const Build *build_case(Session *session, const Case *item, const Source *built,
                               GPtrArray *overlays, GError **error) {
    g_autofree char *hash = case_build_hash(item);
    g_autofree char *laid = overlays_key(overlays, OVERLAY_WITH_PLACE | OVERLAY_PATCH, true);
    // These stay out of `build_env`, so that the project's own build is one for all their values.
    g_auto(GStrv) changes = with_used_parameters((char *[]){NULL}, item, NULL, sources_mention);
    g_auto(GStrv) parameters =
        plan_environment_apply((const char *const[]){NULL}, (const char *const *)changes);
    g_autofree char *assignments = g_strjoinv("\n", parameters);
    g_autofree char *key = g_strdup_printf("%s %d %s %s\n%s\n%s", hash, item->warmup > 0,
                                           built->built_commit ? built->built_commit : "",
                                           item->generate ? item->generate : "", laid, assignments);
    const Build *kept = g_hash_table_lookup(session->builds, key);
    if (kept != NULL) {
        return kept;
    }
    g_auto(GStrv) own = recipe_variables(session, item, built);
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    text_list_add_all(all, (const char *const *)own);
    text_list_add_all(all, (const char *const *)parameters);
    g_auto(GStrv) variables = g_strv_builder_end(all);
    BuildRecipe recipe = {
        .command = item->build,
        .directory = item->directory,
        .setup = item->setup,
        .env = (const char *const *)item->build_env,
        .variables = (const char *const *)variables,
        .overlays = overlays,
        .skipped_submodules = item->skip_submodules,
        .timeout_s = item->build_timeout_s,
        .runs_are_watched = item->warmup > 0,
        .starting = announce_build,
        .data = &(Announcement){session, item, built},
    };
    if (item->build != NULL && !builder_can_watch(session->builder) &&
        session_first_mention(session, "watching")) {
        session_warn(session, "this system forbids watching programs, so no build is reused and no "
                              "run is checked for the files that it reads; see `paceline doctor`");
    }
    Build *build = builder_build(session->builder, built->built_commit, &recipe, error);
    if (build != NULL) {
        g_hash_table_insert(session->builds, g_steal_pointer(&key), build);
    }
    return build;
}

const Build *recipe_build(Session *session, const Case *item, const Source *source,
                          GError **error) {
    g_autoptr(Source) built = recipe_built_source(session, item, source, error);
    item = built ? case_in_era_of(session, item, built, error) : NULL;
    g_autoptr(GPtrArray) overlays = item ? find_overlays(session, item, error) : NULL;
    const Build *build = overlays ? build_case(session, item, built, overlays, error) : NULL;
    if (build == NULL) {
        return NULL;
    }
    g_auto(GStrv) env = with_used_parameters(item->build_env, item, build, scripts_use);
    Case wider = *item;
    wider.build_env = env;
    return g_strv_length(env) == g_strv_length(item->build_env)
               ? build
               : build_case(session, &wider, built, overlays, error);
}

// For a commit whose own scripts would make other data than every other commit gets.
static const Build *build_todays_generator(Session *session, const Case *item, GError **error) {
    Case unpinned = *as_planned(session, item);
    unpinned.rev = NULL;
    g_autoptr(Source) today = source_resolve(session, NULL, error);
    const Build *build = today != NULL ? recipe_build(session, &unpinned, today, error) : NULL;
    if (build != NULL && !build->ok) {
        g_set_error(error, BUILD_ERROR, BUILD_ERROR_RECIPE,
                    "the data of %s is generated by the working tree's scripts, but there %s; mend "
                    "that first",
                    item->benchmark, build->reason);
        return NULL;
    }
    return build;
}

static void announce_data(void *data) {
    const Announcement *announcement = data;
    session_set_activity(announcement->session, "generating the data of %s",
                         announcement->item->benchmark);
}

const Data *recipe_generate(Session *session, const Case *item, const Build *build,
                            GError **error) {
    g_autofree char *path = data_path(session, item);
    const Data *kept = g_hash_table_lookup(session->data, path);
    if (kept != NULL && kept->outcome->ok) {
        return kept;
    }
    g_hash_table_remove(session->data, path);
    item = as_planned(session, item);
    g_auto(GStrv) changes = generate_changes(session, item);
    DataRecipe recipe = data_recipe(item, changes);
    Announcement announcement = {session, item, NULL};
    recipe.starting = announce_data;
    recipe.data = &announcement;
    Data *data = builder_generate(session->builder, build, &recipe, error);
    if (data != NULL && data->is_outdated) {
        data_free(data);
        build = build_todays_generator(session, item, error);
        data = build ? builder_generate(session->builder, build, &recipe, error) : NULL;
    }
    if (data != NULL) {
        g_hash_table_insert(session->data, g_steal_pointer(&path), data);
    }
    return data;
}
