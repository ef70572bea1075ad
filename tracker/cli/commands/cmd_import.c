#include "base/text/text_order.h"
#include "tracker/cli/output/messages.h"
#include "tracker/cli/steps/log_options.h"
#include "tracker/cli/steps/workspace.h"
#include "tracker/formats/import/earlier_imports.h"
#include "tracker/history/named_commit.h"
#include "tracker/report/import_view.h"
#include "tracker/rules/verdict/evidence.h"

#include <limits.h>

static const Option import_options[] = {
    {"format", "FORMAT", "Read the files as this format, and do not detect it", NULL},
    {"commit", "REV", "The commit, or any label, for results that name none; by default HEAD",
     NULL},
    {"machine", "NAME", "The machine to store under, in place of those in the files", NULL},
    {"benchmark", "NAME", "The benchmark for results that name none, as a profiler's", NULL},
    {"into", "BENCHMARK", "Name the series as this benchmark's `format` key does", NULL},
    {"variant", "NAME", "The variant that the results belong to", NULL},
    {"dry-run", NULL, "Show what would be read, and store nothing", NULL},
    {"list-formats", NULL, "List the formats that can be read", NULL},
    {0},
};

static void list_formats(bool as_json) {
    if (as_json) {
        g_autoptr(json_object) object = json_object_new_object();
        import_view_put_formats(object);
        print_json(object);
        return;
    }
    Terminal terminal = terminal_detect(stdout);
    g_autoptr(GString) text = g_string_new(NULL);
    import_view_render_formats(&terminal, text);
    print_rendered(text);
}

static bool check_usage(const Arguments *arguments, GError **error) {
    static const char *const names[] = {"commit", "machine", "benchmark", "into", "variant"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        // As from a variable that was not set.
        if (g_strcmp0(arguments_value(arguments, names[i]), "") == 0) {
            g_set_error(error, USAGE_ERROR, 0, "--%s is empty; give a name or leave it out",
                        names[i]);
            return false;
        }
    }
    if (arguments_has(arguments, "into") && arguments_has(arguments, "benchmark")) {
        g_set_error_literal(error, USAGE_ERROR, 0, "give --into or --benchmark, not both");
        return false;
    }
    if (arguments_operand(arguments, 0) == NULL) {
        g_set_error_literal(error, USAGE_ERROR, 0,
                            "too few arguments; usage: paceline import FILE...");
        return false;
    }
    return true;
}

static bool any_went_to(const GPtrArray *imports, const Commit *commit) {
    bool found = false;
    for (guint i = 0; i < imports->len; i++) {
        found |= g_hash_table_contains(((const Import *)imports->pdata[i])->commits, commit->id);
    }
    return found;
}

static void warn_of_commit(const char *revision, bool is_used, bool is_label) {
    if (!is_used && revision != NULL) {
        print_warning("--commit had no effect, since the results name their own commits");
    } else if (is_used && is_label && revision == NULL) {
        print_warning("there is no commit here, so the label is '" UNVERSIONED "'; name each "
                      "import with --commit to build a history");
    } else if (is_used && is_label) {
        print_warning("git knows no commit '%s', so it is kept as a label", revision);
    }
}

static void warn_of_placing(const GPtrArray *imports, const ImportRequest *request) {
    bool named = false;
    guint at_head = 0;
    for (guint i = 0; i < imports->len; i++) {
        const Import *import = imports->pdata[i];
        const Import *first = imports->pdata[0];
        for (guint j = 0; j < import->series->len; j++) {
            const ImportedSeries *imported = import->series->pdata[j];
            named |= g_strcmp0(imported->series.benchmark, request->benchmark) == 0;
        }
        at_head += g_hash_table_contains(import->commits, request->commit->id) &&
                   import->series->len > 0 && first->series->len > 0 &&
                   series_equal(&((ImportedSeries *)import->series->pdata[0])->series,
                                &((ImportedSeries *)first->series->pdata[0])->series) &&
                   g_str_equal(import->machines->pdata[0], first->machines->pdata[0]);
    }
    if (request->benchmark != NULL && !named) {
        print_warning("--benchmark had no effect, since the results name their own; --into makes "
                      "them cases of one benchmark, as its `format` key does");
    }
    if (at_head > 1 && !request->commit_is_given) {
        print_warning("%u files with the same series count as runs of one commit; for a history, "
                      "import each with its --commit",
                      at_head);
    }
}

// A folder stands for all the files below it, in the order of their names, but for hidden ones.
static void add_files(GPtrArray *paths, const char *path) {
    g_autoptr(GDir) folder = g_str_equal(path, "-") ? NULL : g_dir_open(path, 0, NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    for (const char *name = NULL; folder != NULL && (name = g_dir_read_name(folder)) != NULL;) {
        g_autofree char *entry = g_build_filename(path, name, NULL);
        // A link to a folder may lead back up.
        if (*name != '.' && !(g_file_test(entry, G_FILE_TEST_IS_SYMLINK) &&
                              g_file_test(entry, G_FILE_TEST_IS_DIR))) {
            g_ptr_array_add(entries, g_steal_pointer(&entry));
        }
    }
    g_ptr_array_sort(entries, text_order);
    for (guint i = 0; i < entries->len; i++) {
        add_files(paths, entries->pdata[i]);
    }
    if (folder == NULL) {
        g_ptr_array_add(paths, g_strdup(path));
    }
}

// All the files or none.
static GPtrArray *import_all(const Arguments *arguments, const ImportRequest *request,
                             GError **error) {
    Store *store = request->dry_run ? NULL : request->store;
    g_autoptr(GPtrArray) imports = g_ptr_array_new_with_free_func((GDestroyNotify)import_free);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; arguments_operand(arguments, i) != NULL; i++) {
        guint before = paths->len;
        add_files(paths, arguments_operand(arguments, i));
        if (paths->len == before) {
            g_set_error(error, INPUT_ERROR, 0, "%s: the folder has no files; check its name",
                        arguments_operand(arguments, i));
            return NULL;
        }
    }
    g_autoptr(ConditionSurvey) survey = import_survey(paths, request);
    ImportRequest surveyed = *request;
    g_autoptr(EarlierImports) earlier = earlier_imports_new();
    surveyed.survey = survey;
    surveyed.earlier = earlier;
    if (store != NULL && !store_begin(store, error)) {
        return NULL;
    }
    for (guint i = 0; i < paths->len; i++) {
        Import *import = import_file(paths->pdata[i], &surveyed, error);
        if (import == NULL) {
            return NULL;
        }
        g_ptr_array_add(imports, import);
    }
    bool stored =
        store == NULL || (import_store_held(imports, store, error) && store_commit(store, error));
    return stored ? g_steal_pointer(&imports) : NULL;
}

static void report(const GPtrArray *imports, const ImportRequest *request, bool as_json) {
    bool dry_run = request->dry_run;
    Terminal terminal = terminal_detect(stdout);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_object) object = json_object_new_object();
    json_object *rows = json_put_array(object, "imports");
    int64_t added = 0;
    for (guint i = 0; i < imports->len; i++) {
        const Import *import = imports->pdata[i];
        print_warnings(import->warnings);
        import_view_render(import, dry_run, &terminal, text);
        import_view_put_json(import, dry_run, json_add_row(rows));
        added += import->added_count;
    }
    if (as_json) {
        json_put_text(object, "commit", request->commit->id);
        json_put_bool(object, "dry_run", dry_run);
        json_put_integer(object, "added_count", added);
        print_json(object);
        return;
    }
    g_autofree char *commit = import_view_describe_commits(imports);
    print_rendered(text);
    if (dry_run) {
        print_line("Stored nothing; without --dry-run this goes to %s", commit);
    } else {
        print_line("Stored %" G_GINT64_FORMAT " new run%s at %s", added, added == 1 ? "" : "s",
                   commit);
    }
}

static ExitCode run_import(const Arguments *arguments, GError **error) {
    if (arguments_has(arguments, "list-formats")) {
        list_formats(arguments_has(arguments, "json"));
        return EXIT_PASS;
    }
    g_autoptr(Workspace) workspace = workspace_new(arguments);
    const char *format = arguments_value(arguments, "format");
    ImportRequest request = {.importer = format != NULL ? importer_named(format, error) : NULL,
                             .machine = arguments_value(arguments, "machine"),
                             .benchmark = arguments_value(arguments, "benchmark"),
                             .into = arguments_value(arguments, "into"),
                             .variant = arguments_value(arguments, "variant"),
                             .dry_run = arguments_has(arguments, "dry-run")};
    Repo *repo = NULL;
    g_autoptr(LogPatterns) patterns = NULL;
    if ((format != NULL && request.importer == NULL) || !check_usage(arguments, error) ||
        !log_options_read(arguments, &patterns, &request.renaming, error) ||
        !workspace_optional_repo(workspace, &repo, error)) {
        return EXIT_BAD_INPUT;
    }
    const char *revision = arguments_value(arguments, "commit");
    bool is_label = false;
    g_autoptr(Commit) commit = named_commit_choose(repo, revision, &is_label, error);
    request.patterns = patterns;
    request.importer = patterns != NULL ? &log_importer : request.importer;
    request.commit = commit;
    request.commit_is_given = revision != NULL;
    request.renaming.variant = request.into == NULL ? request.variant : NULL;
    request.find_commit = repo != NULL ? named_commit_find : NULL;
    request.find_data = repo;
    StoreMode mode = request.dry_run ? STORE_READ : STORE_WRITE;
    request.store = commit != NULL ? workspace_store(workspace, mode, error) : NULL;
    if (request.store == NULL) {
        return EXIT_BAD_INPUT;
    }
    // After a failure, closing the store rolls the transaction back.
    g_autoptr(GPtrArray) imports = import_all(arguments, &request, error);
    if (imports == NULL) {
        return EXIT_BAD_INPUT;
    }
    warn_of_commit(revision, any_went_to(imports, commit), is_label);
    warn_of_placing(imports, &request);
    report(imports, &request, arguments_has(arguments, "json"));
    return EXIT_PASS;
}

const Command import_command = {
    .name = "import",
    .operands = "FILE...",
    .summary = "Store results that another tool wrote",
    .description =
        "Detects each file's format; - is stdin, and a folder is every file in it. It stores\n"
        "all the files or none, and importing the same results again adds nothing.",
    .option_groups = {import_options, log_options},
    .max_operands = INT_MAX,
    .run = run_import,
};
