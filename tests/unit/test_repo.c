#include "tests/unit/support/git_project.h"

#include "variants/git/submodule.h"
#include "variants/git/worktree.h"

#include <string.h>
#include <unistd.h>

static Repo *open_at(const char *directory) {
    g_autoptr(GError) error = NULL;
    Repo *repo = repo_open(directory, &error);
    if (repo == NULL) {
        fail_msg("%s", error->message);
    }
    return repo;
}

static void assert_range(Repo *repo, const char *from, const char *to, const char *expected) {
    g_autoptr(GPtrArray) commits = repo_range(repo, from, to, NULL);
    assert_non_null(commits);
    g_autoptr(GString) subjects = g_string_new(NULL);
    for (guint i = 0; i < commits->len; i++) {
        g_string_append(subjects, ((RepoCommit *)commits->pdata[i])->subject);
    }
    assert_string_equal(subjects->str, expected);
}

static void assert_refused(Repo *repo, const char *revision, int code, const char *part) {
    g_autoptr(GError) error = NULL;
    assert_null(repo_resolve(repo, revision, &error));
    assert_true(g_error_matches(error, REPO_ERROR, code));
    assert_contains(error->message, part);
}

static void assert_file(Repo *repo, const char *path, const char *expected) {
    g_autofree char *head = repo_resolve(repo, "HEAD", NULL);
    g_autoptr(GBytes) content = NULL;
    assert_true(repo_read_file(repo, head, path, &content, NULL));
    g_autoptr(GBytes) wanted = expected ? g_bytes_new(expected, strlen(expected)) : NULL;
    assert_true(content && wanted ? g_bytes_equal(content, wanted) : content == wanted);
}

static WorkTree *scan(const char *directory) {
    g_autoptr(Repo) repo = open_at(directory);
    WorkTree *tree = worktree_scan(repo, NULL, NULL);
    assert_non_null(tree);
    return tree;
}

static bool is_dirty(const char *directory) {
    g_autoptr(WorkTree) tree = scan(directory);
    return tree->dirty;
}

static void test_outside_a_repository(void **state) {
    g_autoptr(GError) error = NULL;
    assert_null(repo_open(*state, &error));
    assert_true(g_error_matches(error, REPO_ERROR, REPO_ERROR_NOT_FOUND));
}

static void test_before_the_first_commit(G_GNUC_UNUSED void **state) {
    sh("mkdir deep; echo 1 > main.c");
    g_autoptr(Repo) repo = open_at("deep");
    assert_output(repo_top(repo), "pwd -P");
    assert_refused(repo, "HEAD", REPO_ERROR_NO_COMMIT, "git commit");
    g_autoptr(WorkTree) tree = scan(".");
    assert_true(tree->dirty && tree->head == NULL && tree->files->len == 1);
}

static void check_history(void) {
    sh("mkdir d; echo text > d/f; ln -s d/f link; commit a\n"
       "git checkout -qb side; commit x; git checkout -q main\n"
       "GIT_COMMITTER_DATE='1000000000 +0200' commit b; git merge -q --no-ff -m c side\n"
       "commit \"$(printf 'd\\n\\n    indented\\n\\nPaceline-Accept: . why')\"; git tag -am t v1");
    g_autoptr(Repo) repo = open_at(".");
    assert_range(repo, NULL, "HEAD", "abcd");
    assert_range(repo, "HEAD~3", "v1", "bcd");
    assert_range(repo, "side", "main", "bcd");
    assert_range(repo, "HEAD", "HEAD~1", "");
    g_autofree char *base = repo_merge_base(repo, "side", "HEAD~2", NULL);
    assert_output(base, "git rev-parse HEAD~3");

    g_autofree char *id = repo_resolve(repo, "v1", NULL);
    g_autoptr(RepoCommit) last = repo_commit(repo, id, NULL);
    assert_output(last->tree, "git rev-parse HEAD^{tree}");
    assert_string_equal(last->message, "d\n\n    indented\n\nPaceline-Accept: . why");
    assert_string_equal(last->author, "Test");
    g_autoptr(RepoCommit) merge = repo_first_parent(repo, last);
    g_autoptr(RepoCommit) early = repo_first_parent(repo, merge);
    assert_int_equal(g_strv_length(merge->parents), 2);
    assert_int_equal(early->date_s, 1000000000);
    assert_null(repo_commit(repo, last->tree, NULL));
    assert_null(repo_commit(repo, "a label", NULL));

    assert_file(repo, "d/f", "text\n");
    assert_file(repo, "link", "text\n");
    assert_file(repo, "d", NULL);
    assert_file(repo, "absent", NULL);
    assert_refused(repo, "mian", REPO_ERROR_REVISION, "'mian'");
    assert_refused(repo, "--all", REPO_ERROR_REVISION, "'--all'");
    assert_false(is_dirty("."));
}

static void test_history_follows_first_parents(G_GNUC_UNUSED void **state) {
    check_history();
}

static void test_sha256_repository(G_GNUC_UNUSED void **state) {
    sh("rm -rf .git; git init -q -b main --object-format=sha256");
    check_history();
}

static void test_text_in_another_encoding(G_GNUC_UNUSED void **state) {
    sh("git config i18n.commitEncoding ISO-8859-1; commit \"$(printf 'caf\\351')\"");
    g_autoptr(Repo) repo = open_at(".");
    assert_range(repo, NULL, "HEAD", "café");
}

static void test_shallow_and_detached(G_GNUC_UNUSED void **state) {
    sh("commit a; commit b; commit c; git clone -q --depth 2 file://$PWD ../clone\n"
       "cd ../clone; git checkout -q --detach; git branch -qD main");
    g_autoptr(Repo) repo = open_at("../clone");
    assert_true(repo_is_shallow(repo));
    assert_range(repo, NULL, "HEAD", "bc");
    g_autofree char *id = repo_merge_base(repo, "HEAD", "HEAD~1", NULL);
    g_autoptr(RepoCommit) oldest = repo_commit(repo, id, NULL);
    assert_output(oldest->parents[0], "git rev-parse HEAD~2");
    assert_null(repo_first_parent(repo, oldest));
    assert_refused(repo, "HEAD~2", REPO_ERROR_REVISION, "git fetch --unshallow");
    assert_refused(repo, "main", REPO_ERROR_REVISION, "did you mean 'origin/main'");

    GitCall deepen = {.arguments = GIT_ARGUMENTS("fetch", "--unshallow")};
    g_free(repo_git_output(repo, &deepen, NULL));
    assert_false(repo_is_shallow(repo));
    assert_range(repo, NULL, "HEAD", "abc");
}

static void test_git_program(G_GNUC_UNUSED void **state) {
    sh("echo text > ../input");
    g_autoptr(Repo) repo = open_at(".");
    // As in a hook of some other repository.
    g_setenv("GIT_DIR", "/nowhere", true);
    GitCall call = {.arguments = GIT_ARGUMENTS("hash-object", "-w", "--stdin"),
                    .stdin_path = "../input"};
    g_autofree char *id = repo_git_output(repo, &call, NULL);
    g_unsetenv("GIT_DIR");
    assert_output(id, "git hash-object ../input");
    g_autoptr(GError) error = NULL;
    call = (GitCall){.arguments = GIT_ARGUMENTS("fetch", "nowhere")};
    assert_null(repo_git_output(repo, &call, &error));
    assert_contains(error->message, "'nowhere' does not appear to be a git repository");
}

static void test_another_owner(G_GNUC_UNUSED void **state) {
    if (geteuid() != 0) {
        print_message("only root can give a repository away\n");
        skip();
    }
    sh("echo 1 > f; commit a; chown -R 12345 .");
    g_autoptr(GError) error = NULL;
    assert_null(repo_open(".", &error));
    assert_true(g_error_matches(error, REPO_ERROR, REPO_ERROR_OWNER));
    sh(strstr(error->message, "git config"));
    assert_false(is_dirty("."));
    sh("git config --global --replace-all safe.directory '*'");
    assert_false(is_dirty("."));
}

static void test_what_makes_a_tree_dirty(G_GNUC_UNUSED void **state) {
    static const char *const harmless[] = {
        "touch main.c paceline.yaml input.dat run.log results.csv ignored.c",
        "mkdir -p .paceline build/x; touch .paceline/a.c build/CMakeCache.txt build/x/a.c",
        "git worktree add -qf --detach other$$",
    };
    static const char *const changes[] = {
        "echo 2 >> main.c", "echo 3 >> main.c; git add main.c", "rm main.c",
        "chmod +x main.c",  "mkdir -p a/b; touch a/b/new.F90",  "touch Makefile",
        "git mv main.c m",  "touch notes; git add notes",
    };
    sh("echo 1 > main.c; echo ignored.c > .gitignore; commit a");
    // The second time round, the git program does the work.
    for (int round = 0; round < 2; round++) {
        g_autoptr(GHashTable) ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(harmless); i++) {
            sh(harmless[i]);
            g_autoptr(WorkTree) tree = scan(".");
            assert_false(tree->dirty);
            assert_output(tree->id, "git rev-parse HEAD^{tree}");
        }
        for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
            sh(changes[i]);
            g_autoptr(WorkTree) tree = scan(".");
            assert_true(tree->dirty);
            assert_true(g_hash_table_add(ids, g_strdup(tree->id)));
            sh("git reset -q --hard; git clean -qfd");
        }
        sh("git config filter.any.clean cat");
    }
}

static void test_dirty_id_follows_content(G_GNUC_UNUSED void **state) {
    sh("echo 1 > main.c; commit a; echo 2 > main.c");
    g_autoptr(WorkTree) first = scan(".");
    sh("touch -d yesterday main.c; git add main.c; touch run.log");
    g_autoptr(WorkTree) second = scan(".");
    assert_string_equal(first->id, second->id);
    assert_string_equal(second->dirty_path, "main.c");
}

static void test_submodules_make_a_tree_dirty(G_GNUC_UNUSED void **state) {
    sh("git init -q ../lib; (cd ../lib; echo 1 > l.c; commit a; commit b)\n"
       "git submodule -q add ../lib lib; commit a; touch lib/run.log");
    assert_false(is_dirty("."));
    sh("echo 2 > lib/l.c");
    assert_true(is_dirty("."));
    sh("git -C lib checkout -qf HEAD~1");
    assert_true(is_dirty("."));
    sh("git add lib");
    assert_true(is_dirty("."));
    sh("git reset -q; git submodule -q deinit -f lib");
    assert_false(is_dirty("."));
}

static void test_sparse_split_and_linked_trees_are_clean(G_GNUC_UNUSED void **state) {
    sh("mkdir a b; echo 1 > a/1.c; echo 2 > b/2.c; commit a; git worktree add -q ../linked\n"
       "git clone -q . ../sparse; git -C ../sparse sparse-checkout set --sparse-index a\n"
       "git clone -q . ../split; git -C ../split update-index --split-index");
    assert_false(is_dirty("../linked") || is_dirty("../sparse") || is_dirty("../split"));
    sh("for d in linked sparse split; do echo 3 > ../$d/a/1.c; done");
    assert_true(is_dirty("../linked") && is_dirty("../sparse") && is_dirty("../split"));
}

static void test_relative_submodule_urls(G_GNUC_UNUSED void **state) {
    static const char *const cases[][3] = {
        {"https://example.invalid/a/b.git/", "../c.git", "https://example.invalid/a/c.git"},
        {"git@example.invalid:a/b.git", "../../c/d", "git@example.invalid:c/d"},
        {"/srv/a", "./b", "/srv/a/b"},
        {"/srv/a", "/srv/other", "/srv/other"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *url = submodule_resolve_url(cases[i][0], cases[i][1]);
        assert_string_equal(url, cases[i][2]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        git_project_test(test_outside_a_repository),
        git_project_test(test_before_the_first_commit),
        git_project_test(test_history_follows_first_parents),
        git_project_test(test_sha256_repository),
        git_project_test(test_text_in_another_encoding),
        git_project_test(test_shallow_and_detached),
        git_project_test(test_git_program),
        git_project_test(test_another_owner),
        git_project_test(test_what_makes_a_tree_dirty),
        git_project_test(test_dirty_id_follows_content),
        git_project_test(test_submodules_make_a_tree_dirty),
        git_project_test(test_sparse_split_and_linked_trees_are_clean),
        cmocka_unit_test(test_relative_submodule_urls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
